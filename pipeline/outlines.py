"""From an icon's file to its outline."""

from dataclasses import dataclass

import shapely

from pipeline.svg import read_outline


@dataclass(frozen=True)
class Outline:
    area: shapely.MultiPolygon

    def note(self) -> dict[str, float]:
        return {"points": int(shapely.get_num_coordinates(self.area)), "valid": bool(self.area.is_valid)}


def parse_icon(data: bytes) -> Outline:
    return Outline(read_outline(data))
