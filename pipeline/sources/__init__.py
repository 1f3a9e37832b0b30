"""Icons from folders, archives and single files. `kinds` lists the formats."""

from pipeline.sources.icon import Icon
from pipeline.sources.reader import read_sources

__all__ = ["Icon", "read_sources"]
