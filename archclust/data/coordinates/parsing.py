"""Cells as coordinates: numbers, and degrees with minutes and hemispheres."""

import re
from collections.abc import Hashable

import numpy as np
import pandas as pd

from archclust.core import Booleans, Floats
from archclust.data.cells import MissingValues, holds_numbers, numbers
from archclust.data.columns import name_rows
from archclust.data.coordinates.axes import angle_parts, named_axis
from archclust.data.spelling import folded, words
from archclust.errors import InputError
from archclust.notes import note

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
#: An angle whose comma could mark thousands, if angles were that large.
COMMA_AND_THREE = r"^\s*([-+−]?(?:[12]?\d?\d|3[0-5]\d)),(\d{3})\s*$"
SAMPLE = 500


def coordinate_values(
    table: pd.DataFrame,
    label: Hashable,
    missing_values: MissingValues,
    in_degrees: bool | None = None,
) -> Floats:
    """Read a coordinate. Degrees take their minutes and hemisphere from wherever they are given.

    `in_degrees` is what the CRS says, if there is one. Otherwise the column's name decides.
    """
    axis, name = named_axis(label), words(label)
    is_named = axis is not None and axis.family == "degrees"
    if in_degrees is None:
        in_degrees = is_named or ("wgs" in name and "utm" not in name)
    source = table
    if is_angular(table[label]):
        source = table.copy(deep=False)
        source[label] = _decimal_degrees(table[label])
        note("angles", column=label)
    read = _angles if in_degrees else numbers
    values = read(source, label, missing_values=missing_values)
    if axis is None or not is_named:
        return values
    parts = angle_parts(table.columns, label)
    if parts and not np.nansum(values % 1):
        values = _with_minutes(table, values, parts, missing_values)
        note("minutes", column=label, parts=parts)
    negative, told_by = _negative_rows(table, label, *HEMISPHERES[axis.axis])
    if (negative := negative & (values > 0)).any() and (told_by != label or not (values < 0).any()):
        values[negative] *= -1
        note("hemisphere", name=told_by, side=("west", "south")[axis.axis])
    return values


def _angles(table: pd.DataFrame, label: Hashable, *, missing_values: MissingValues) -> Floats:
    """Numbers that are at most 360, so that 16,211 has only one reading."""
    if not holds_numbers(column := table[label]):
        texts = column.astype("string")
        if texts.str.contains(",", regex=False).any():
            pointed = texts.str.replace(COMMA_AND_THREE, r"\1.\2", regex=True)
            if not pointed.equals(texts):
                table = table.copy(deep=False)
                table[label] = pointed.str.replace(r"^(\W*\d+),(\d+\s*)$", r"\1.\2", regex=True)
                note("commas_in_degrees", column=label)
    return numbers(table, label, missing_values=missing_values)


def _with_minutes(
    table: pd.DataFrame, degrees: Floats, parts: list[Hashable], missing_values: MissingValues
) -> Floats:
    """Add minutes and seconds. Within a degree of zero, the sign is on -0 or on one of them."""
    size, negative = np.abs(degrees), np.signbit(degrees)
    for power, part in enumerate(parts, start=1):
        values = np.nan_to_num(_angles(table, part, missing_values=missing_values))
        odd = (np.abs(values) > 60) | ((values < 0) & (size > 0) & ~negative)
        if odd.any():
            raise InputError(
                f"Column {part!r} is past 60, or negative in a positive angle, in "
                f"{name_rows(table, odd)}. Correct the cells, or list them in missing_values."
            )
        negative |= np.signbit(values) & (size == 0)
        size += np.abs(values) / 60**power
    return np.where(negative, -size, size)


def _negative_rows(
    table: pd.DataFrame, label: Hashable, positive: set[str], negative: set[str]
) -> tuple[Booleans, Hashable]:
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
    degrees = signed_degrees(folded(cell))
    return cell if np.isnan(degrees) else f"{degrees:.10f}"


def signed_degrees(text: str) -> float:
    """The decimal degrees of a folded cell, or NaN if it is no angle."""
    match = ANGLE.fullmatch(text.replace(" \u030a", "°"))  # a ring for a degree sign
    if not match or (match[1] and match[5]):
        return np.nan
    degrees, minutes, seconds = (
        float((part or "0").replace(",", ".")) for part in match.groups()[1:4]
    )
    if degrees > 360 or minutes > 60 or seconds > 60:
        return np.nan
    sign = -1 if match[1] + match[5] in ("s", "w", "-", "−") else 1
    return sign * (degrees + minutes / 60 + seconds / 3600)
