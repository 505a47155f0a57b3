"""Which way a grid's coordinates grow, so that it is drawn with north up and not mirrored."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from archclust.core import Floats
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.spelling import words
from archclust.result import Clustering

#: For each direction: the side of the map along which it runs, and its sign there.
DIRECTIONS = {"east": (0, 1), "west": (0, -1), "north": (1, 1), "south": (1, -1)}


@cache
def has_degrees(crs: CRS | None) -> bool:
    """Whether coordinates can be converted to WGS 84. PROJ has no formula for some old grids."""
    if crs is None or not (crs.is_geographic or crs.is_projected):
        return False
    try:
        Transformer.from_crs(crs, 4326)
    except ProjError:
        return False
    return True


@dataclass(frozen=True)
class Orientation:
    """The directions in which a layer's x and y grow."""

    x: str = "east"
    y: str = "north"

    @classmethod
    def of(cls, result: Clustering) -> Self:
        """As the CRS says, or without one, as the names of the coordinate columns do."""
        crs = result.table.crs
        directions = _from_names(result) if crs is None else _from_crs(crs)
        sides = {DIRECTIONS[one][0] for one in directions if one in DIRECTIONS}
        # Both axes of a polar grid point north, or both south. It is drawn as it is.
        return cls(*directions) if len(sides) == 2 else cls()

    @property
    def order(self) -> list[int]:
        """The coordinate that runs across the map, and the one that runs up it."""
        return [DIRECTIONS[self.x][0], DIRECTIONS[self.y][0]]

    @property
    def signs(self) -> Floats:
        """Across and up the map: 1 where the coordinate grows that way, and -1 where it falls."""
        return np.array([DIRECTIONS[self.x][1], DIRECTIONS[self.y][1]], float)[self.order]


def _from_crs(crs: CRS) -> list[str]:
    directions = [axis.direction for axis in crs.axis_info[:2]]
    # Layers hold easting first whatever the CRS says. Any other pair keeps the order of the CRS.
    return ["east", "north"] if directions == ["north", "east"] else directions


def _from_names(result: Clustering) -> list[str]:
    table = result.table
    if names := coordinate_columns(table)[:2]:
        return [_named(name, usual) for name, usual in zip(names, ("east", "north"), strict=True)]
    # Counting assemblages or grid cells drops the columns, but keeps the note about them.
    notes = [one.facts for one in result.notes if one.code == "mirrored"]
    sides = {facts.get("side") for facts in notes if facts.get("name") not in table}
    return ["west" if "west" in sides else "east", "south" if "south" in sides else "north"]


def _named(name: object, usual: str) -> str:
    stems = {word.removesuffix("s").removesuffix("ing") for word in words(name)}
    found = stems & DIRECTIONS.keys()
    return found.pop() if len(found) == 1 else usual
