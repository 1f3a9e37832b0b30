"""Icons from folders, single files, archives and Iconify collections."""

from pipeline.sources.icon import Icon
from pipeline.sources.reader import read_sources

__all__ = ["Icon", "read_sources"]
