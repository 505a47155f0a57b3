"""Locations written in one cell: a pair such as "51.46, -1.71", or a British grid reference."""

import re
from collections.abc import Hashable
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data.cells import MissingValues, distinct_cells, holds_numbers
from archclust.data.columns import id_rank
from archclust.data.coordinates.axes import named_order
from archclust.data.coordinates.parsing import signed_degrees
from archclust.data.coordinates.plausibility import OddCoordinates
from archclust.data.coordinates.shapes import refuse_unread, some_cells
from archclust.data.numerals import NOT_MEASURED
from archclust.data.spelling import folded, words
from archclust.notes import note

Form = Literal["pair", "grid reference"]

PLACE_WORDS = {"coordinates", "coordinate", "coords", "coord", "gps", "location", "position"}
PLACE_WORDS |= {"coordenadas", "coordonnees", "koordinaten", "geolocation", "wgs", "grid", "map"}
BRITISH_WORDS = {"ngr", "ngref", "bng", "osgb", "osgr", "osgrid", "gridref"}
BRITISH_GRID = "EPSG:27700"
# These patterns are matched against folded text.
GRID_REFERENCE = re.compile(r"[hjnost][a-hj-z] ?(\d+)(?: (\d+))?(?: ?[ns][ew])?")
_NUMBER = r"[-+−]?\d+(?:\.\d+)?°?"
_EITHER_MARK = r"[-+−]?\d+(?:[.,]\d+)?°?"
_ANGLE = r"\d[\d.,°o'′’\"”: \u030a]*?"
#: A bare comma parts two numbers only beside a point or a sign: 51,46 is one number.
PAIRS = [
    re.compile(rf"({_EITHER_MARK})(?: ?[;/|] ?|, | )({_EITHER_MARK})"),
    re.compile(rf"(?=.*[-.])({_NUMBER}) ?,({_NUMBER})"),
    re.compile(rf"({_ANGLE}[nsew])[ ,;/]*({_ANGLE}[nsew])"),
    re.compile(rf"([nsew] ?{_ANGLE})[ ,;/]*([nsew] ?{_ANGLE})"),
]


class Written(NamedTuple):
    """Each row's x and y, NaN where it has none, and the CRS that the column implies."""

    points: Floats
    crs: str | None


def written_columns(table: pd.DataFrame) -> list[Any]:
    """The columns whose names and cells show that they hold whole locations."""
    return [label for label, column in table.items() if written_form(column)]


def written_form(column: pd.Series, *, is_named: bool = False) -> Form | None:
    """How most of a column's cells give a location. With `is_named`, the user says that they do."""
    if holds_numbers(column):
        return None
    cells = [text for cell in some_cells(column) if (text := folded(cell)) not in NOT_MEASURED]
    name = set(words(column.name))
    is_place = is_named or bool(name & PLACE_WORDS)
    is_british = is_named or bool(name & BRITISH_WORDS or ("grid" in name and len(name) > 1))

    def is_reference(text: str) -> bool:
        """SF1234 is a small find and SU 1001 a layer, unless the column's name says otherwise."""
        if not (match := GRID_REFERENCE.fullmatch(text)):
            return False
        east, north = match[1], match[2] or ""
        if is_british or is_place:
            return len(east + north) >= (4 if is_british else 6)
        return len(east) == len(north) >= 3 and not id_rank(column.name)

    def is_pair(text: str) -> bool:
        if not (halves := _halves(text)):
            return False
        is_precise = all(re.search(r"[.,]\d{3}", half) for half in halves)
        is_told = is_named or named_order(column.name) is not None
        return is_told or _first_axis(halves) is not None or (is_place and is_precise)

    if 2 * sum(map(is_pair, cells)) > len(cells):
        return "pair"
    references = [text for text in cells if is_reference(text)]
    # In "SF 2019 0012", "SF 2019 0013" and so on, the first number is a year.
    is_series = len({text.rpartition(" ")[0] for text in references}) == 1
    if 2 * len(references) > len(cells) and (is_british or is_place or not is_series):
        return "grid reference"
    return None


def written_points(
    table: pd.DataFrame, label: Hashable, first: int | None, missing_values: MissingValues
) -> Written:
    """Read such a column. `first` is the axis that a pair starts with, if the user has said."""
    cells = distinct_cells(table[label], missing_values)
    form = written_form(table[label], is_named=True)
    if form == "pair":
        points, crs = _pairs(label, cells.texts, first)
    else:
        points, crs = np.array([_square_middle(text) for text in cells.texts]), BRITISH_GRID
        note("grid_references", name=label)
    points = points[cells.codes]
    unread = np.flatnonzero(np.isnan(points).any(axis=1))
    what = "a pair of coordinates" if form == "pair" else "a British grid reference"
    refuse_unread(table, label, unread, what, missing_values)
    return Written(points, crs)


def _square_middle(text: str) -> tuple[float, float]:
    import osbng

    match = GRID_REFERENCE.fullmatch(text)
    # Bare letters, or halves of unequal length, would be read as some other square.
    if not match or (match[2] and len(match[1]) != len(match[2])):
        return np.nan, np.nan
    try:
        return osbng.BNGReference(text.replace(" ", "").upper()).bng_to_xy(position="centre")
    except osbng.errors.BNGReferenceError:
        return np.nan, np.nan


def _halves(text: str) -> tuple[str, ...] | None:
    bare = text.strip("()[] ")
    return next((match.groups() for form in PAIRS if (match := form.fullmatch(bare))), None)


def _first_axis(halves: tuple[str, ...]) -> int | None:
    """0 where the hemispheres of two angles put the longitude first, and 1 the latitude."""
    sides = "".join(re.findall("[nsew]", "".join(halves)))
    # "10N 4E" is a square of an excavation.
    if not all(re.search(r"[°o:\u030a]|[.,]\d{3}", half) for half in halves):
        return None
    return 0 if re.fullmatch("[ew][ns]", sides) else 1 if re.fullmatch("[ns][ew]", sides) else None


def _number(half: str) -> float:
    if re.fullmatch(_EITHER_MARK, half):
        return float(half.rstrip("°").replace(",", ".").replace("−", "-"))
    return signed_degrees(half.strip())


def _pairs(label: Hashable, texts: list[str], first: int | None) -> Written:
    halves = [_halves(text) for text in texts]
    points = np.array([[*map(_number, pair)] if pair else [np.nan] * 2 for pair in halves])
    starts = np.array([_first_axis(pair) if pair else None for pair in halves], float)
    order = named_order(label)
    first = order.axis if order else first
    if (unsaid := np.isnan(starts) & ~np.isnan(points[:, 0])).any():
        starts[unsaid] = _proven_order(label, points[unsaid]) if first is None else first
    points = np.where(starts[:, None] == 1, points[:, ::-1], points)
    note("coordinates", sources=f"x and y from {label!r}")
    says_degrees = order.family == "degrees" if order else first is None
    return Written(points, "EPSG:4326" if says_degrees or not unsaid.any() else None)


def _proven_order(label: Hashable, points: Floats) -> int:
    """The axis that degrees start with, where most of one half are too large for latitudes."""
    sizes = np.median(np.abs(points), axis=0)
    if set(words(label)) & {"gps", "wgs", "geolocation"} and sizes.min() <= 90 < sizes.max() <= 180:
        return int(sizes.argmax())
    raise OddCoordinates(
        f"Column {label!r} holds pairs of coordinates, but does not show their order. Give "
        f"x={label!r} if the longitude or easting comes first, or else y={label!r}. For degrees, "
        "give crs='EPSG:4326' too."
    )
