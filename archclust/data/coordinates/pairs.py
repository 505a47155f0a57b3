"""Which pairs of columns with the usual names hold coordinates, going by their cells."""

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data.cells import MissingValues, cell_type, holds_numbers
from archclust.data.coordinates.axes import Pair, angle_parts, named_axis, usual_pairs
from archclust.data.coordinates.parsing import SAMPLE, is_angular
from archclust.data.numerals import is_numeral
from archclust.data.spelling import folded, words
from archclust.notes import note

#: In Romance languages these are also short for length, and "lat" for width.
LENGTH_WORDS = {"long", "longitud"}
THICKNESS_WORDS = {"esp", "espesor", "espessura", "ep", "epaisseur", "gros", "grosor", "spess"}
#: Sizes in millimetres and counts of finds stay below this, and national grids do not.
LARGEST_SIZE = 2000


def filled_pairs(
    table: pd.DataFrame, missing_values: MissingValues, *, has_crs: bool = False
) -> list[Pair]:
    """The pairs that could be coordinates. A user who gives a CRS vouches for doubtful ones."""

    def fits(column: pd.Series) -> bool:
        if holds_numbers(column):
            return column.dtype != bool and column.notna().any()
        cells = column.dropna().iloc[:SAMPLE].astype(object)
        padded = 2 * sum(is_numeral(folded(cell)) for cell in cells) > len(cells)  # 0512340
        return padded or is_angular(column) or cell_type(column, missing_values) == "number"

    pairs = [pair for pair in usual_pairs(table.columns) if not _numbers_the_rows(table, pair)]
    pairs = [pair for pair in pairs if fits(table[pair.x]) and fits(table[pair.y])]
    doubts = {pair: _doubt(table, pair, is_alone=len(pairs) == 1) for pair in pairs}
    if has_crs and all(doubts.values()):
        return pairs
    for pair, doubt in doubts.items():
        if doubt:
            note("not_coordinates", x=pair.x, y=pair.y, what=doubt)
    return [pair for pair in pairs if not doubts[pair]]


def _numbers_the_rows(table: pd.DataFrame, pair: Pair) -> bool:
    """Whether "X" is what R calls a first column without a name."""
    if pair.x != "X" or table.columns[0] != "X" or table.columns[1] == pair.y:
        return False
    column = table["X"]
    return column.dtype.kind == "i" and column.is_monotonic_increasing and column.is_unique


def _values(table: pd.DataFrame, pair: Pair) -> Floats:
    """Some of the numbers in both columns, with NaN for other cells."""
    step = len(table) // (10 * SAMPLE) + 1
    columns = [pd.to_numeric(table[label].iloc[::step], errors="coerce") for label in pair[:2]]
    return np.concatenate([column.to_numpy(np.float64, na_value=np.nan) for column in columns])


def _doubt(table: pd.DataFrame, pair: Pair, *, is_alone: bool) -> str | None:
    """What a pair with short names seems to hold instead of coordinates, if anything."""
    axis, name = named_axis(pair.x), words(pair.x)
    assert axis is not None
    is_length = bool(LENGTH_WORDS.intersection(name)) and not angle_parts(table.columns, pair.x)
    is_length &= not {"deg", "degrees", "dd", "wgs", "gps", "e", "w"}.intersection(name)
    if not (is_length or (axis.family in ("compass", "letters") and len(name) == 1)):
        return None
    first = table[pair.x].iloc[0]
    if not is_length and isinstance(first, float) and first % 1 > 0:
        return None  # The usual case, settled quickly.
    cells = _values(table, pair)
    values = cells[~np.isnan(cells)]
    if not len(values) or values.min() < 0 or values.max() > LARGEST_SIZE:
        return None
    are_whole = not (values % 1).any()
    if is_length:
        has_thickness = any(THICKNESS_WORDS.intersection(words(other)) for other in table.columns)
        is_coarse = np.allclose(values, values.round(2), rtol=0, atol=1e-9)
        is_size = (are_whole and 2 * len(values) > len(cells)) or (has_thickness and is_coarse)
        return "lengths and widths" if is_size else None
    if not are_whole:
        return None
    # x and y may be the corners of one square, if nothing else in the table is a flag.
    if values.max() <= 1 and (
        axis.family == "compass"
        or not is_alone
        or len(values) < len(cells)
        or sum(cell_type(column) == "flag" for _, column in table.items()) > 2
    ):
        return "flags"
    return "counts" if name == ["e"] and not is_alone else None
