"""A coordinate column as numbers, with degrees, minutes and hemispheres as gazetteers give them."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from archclust.data.axes import angle_parts, named_axis
from archclust.data.cells import MissingValues, holds_numbers, numbers
from archclust.data.spelling import folded, words
from archclust.errors import listed

PART = r"(\d+(?:[.,]\d+)?)"
ANGLE = re.compile(
    rf"([nsew+−-]?) ?{PART}"
    rf"(?: ?[°od: ] ?(?:{PART}(?: ?['′’m: ] ?(?:{PART} ?[\"”'′’]*)?)?)?)? ?([nsew]?)"
)
# An angle that is no plain number: it has a degree sign, a hemisphere, or minutes.
ANGULAR = re.compile(r"\d ?[°º˚:'′]|\d ?[NSEW]$|^[NSEW] ?\d|\d \d\d? \d", re.IGNORECASE)
# For longitude and for latitude: the positive hemisphere, and the negative.
HEMISPHERES = [({"e", "east"}, {"w", "west"}), ({"n", "north"}, {"s", "south"})]
HEMISPHERE_IN_NAME = re.compile(r"(?<=[(\[° ])[sw]\b|south|west")
SAMPLE = 500


def coordinate_values(
    table: pd.DataFrame, label: Hashable, missing_values: MissingValues
) -> tuple[NDArray[np.float64], list[str]]:
    """Read a coordinate. Degrees take their minutes and hemisphere from wherever they are given."""
    source, notes = table, []
    if is_angular(table[label]):
        source = table.copy(deep=False)
        source[label] = _decimal_degrees(table[label])
        notes.append(f"In {label!r}, angles were turned into decimal degrees.")
    values, more = numbers(source, label, missing_values=missing_values)
    notes += more
    axis = named_axis(label)
    if axis is None or axis.family != "degrees":
        return values, notes
    parts = angle_parts(table.columns, label)
    if parts and not np.nansum(values % 1):
        for power, part in enumerate(parts, start=1):
            fraction = np.nan_to_num(numbers(table, part, missing_values=missing_values)[0])
            values += np.copysign(fraction / 60**power, values)
        notes.append(f"{label!r} was completed by {listed([repr(part) for part in parts])}.")
    negative, told_by = _negative_rows(table, label, *HEMISPHERES[axis.axis])
    if (negative := negative & (values > 0)).any() and (told_by != label or not (values < 0).any()):
        values[negative] *= -1
        side = ("west", "south")[axis.axis]
        notes.append(f"Where {told_by!r} says {side}, degrees were made negative.")
    return values, notes


def _negative_rows(
    table: pd.DataFrame, label: Hashable, positive: set[str], negative: set[str]
) -> tuple[NDArray[np.bool_], Hashable]:
    """The rows in the negative hemisphere, and the column whose cells or name say so."""
    labels = table.columns.tolist()
    at = labels.index(label) + len(angle_parts(labels, label)) + 1
    for other, column in table.iloc[:, at : at + 1].items():
        # "S" beside a latitude may also be a size, or a part of the site.
        name = set(words(other))
        if name & {"ns", "ew", "hem", "hemi", "hemisphere", "dir", "ref", *words(label)} or (
            name & positive and name & negative
        ):
            cells = {cell: folded(cell) for cell in column.dropna().unique()}
            if cells and set(cells.values()) <= positive | negative:
                return column.map(cells).isin(negative).to_numpy(), other
    # "lat_s" may be where a transect starts, and "lat_south" one edge of a box.
    marked = set(HEMISPHERE_IN_NAME.findall(folded(label))) & negative
    stem = set(words(label)) - negative
    opposed = any(positive & set(name) and stem <= set(name) for name in map(words, labels))
    return np.full(len(table), bool(marked) and not opposed), label


def is_angular(column: pd.Series) -> bool:
    """Whether a column writes angles otherwise than as plain numbers."""
    if holds_numbers(column):
        return False
    axis = named_axis(column.name)
    plausible = axis is not None and axis.family == "degrees"
    cells = column.dropna().iloc[:SAMPLE].astype(str)
    return any(ANGULAR.search(cell.strip()) and (plausible or "°" in cell) for cell in cells)


def _decimal_degrees(column: pd.Series) -> pd.Series:
    """Rewrite cells such as 35°24'19"N or 12.5 W as decimal degrees, and leave the others."""
    return column.map({cell: _degrees(cell) for cell in column.dropna().unique()})


def _degrees(cell: object) -> object:
    match = ANGLE.fullmatch(folded(cell).replace(" \u030a", "°"))  # a ring for a degree sign
    if not match or (match[1] and match[5]):
        return cell
    degrees, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in match.groups()[1:4]
    )
    if degrees > 360 or minutes > 60 or seconds > 60:
        return cell
    sign = -1 if match[1] + match[5] in ("s", "w", "-", "−") else 1
    return f"{sign * (degrees + minutes / 60 + seconds / 3600):.10f}"
