"""Numbers as people type them: decimal commas, units and detection limits."""

import math
import re
from collections.abc import Iterable, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from archclust.core import Booleans, Floats

# All patterns and marks are matched against text that `spelling.folded` has reduced.
NOT_MEASURED = frozenset(
    {"", "-", "--", "---", "–", "—", "−", ".", "..", "...", "/", "?", "??", "???"}
    | {"na", "n/a", "n.a.", "n.a", "n. a.", "#n/a", "#na", "<na>", "nan", "null", "<null>", "\\n"}
    | {"nd", "n/d", "n.d.", "n.d", "n. d.", "nm", "n/m", "n.m.", "nr", "n.r.", "k.a.", "s/d"}
    | {"missing", "(missing)", "unknown", "no data", "nodata", "indet", "indet."}
    | {"not measured", "not recorded", "not available", "not determined", "not analyzed"}
    | {"not analysed", "unmeasured"}
)
UNDETECTED = re.compile(
    r"< ?(lod|loq|dl|mdl|lld|ld|d\.l\.)|lod|bdl?|b\.d\.(l\.?)?|not detected|below detection.*"
)
UNIT = re.compile(r"(.*\d) ?(%|‰|°|[mck]?m[23]?|[mk]?g|ha|ppm|ft|bp)")
PADDED = re.compile(r"0\d+|\d{16,}")  # ids, which a number would not keep
TWOFOLD = re.compile(r"[<+−-]? ?[1-9]\d{0,2}[.,]\d{3}")
WHOLE = re.compile(r"-?[0-9]+")
#: What databases and instruments write for a missing number: 99, 999.9, 9999 and so on.
NINES = frozenset(float("9" * n + end) for n in range(2, 10) for end in ("", ".9", ".99", ".999"))
PLAIN = re.compile(r"-?\d+\.?\d*", re.ASCII)


def _numeral(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+"
    return re.compile(
        rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:e[+-]?\d+)?", re.ASCII
    )


NUMERALS = {".": _numeral(".", ","), ",": _numeral(",", ".")}
TO_PYTHON = {".": str.maketrans("", "", ", '’"), ",": str.maketrans(",", ".", ". '’")}


class Cell(IntEnum):
    """What a cell of a number column turned out to hold."""

    NUMBER = 0
    MISSING = 1
    BELOW_LIMIT = 2
    AMBIGUOUS = 3
    ODD = 4


class Numerals(NamedTuple):
    """Texts read as numbers. The value of a below-detection cell is its limit, if it gives one."""

    values: Floats
    kinds: NDArray[np.int8]
    decimal: str
    unit: str


def as_number(text: str, decimal: str) -> float:
    """The value of a numeral that is written with this decimal mark, or NaN."""
    if decimal == "." and PLAIN.fullmatch(text):
        return float(text)
    text = text.replace("−", "-").replace("–", "-")
    return (
        float(text.translate(TO_PYTHON[decimal])) if NUMERALS[decimal].fullmatch(text) else np.nan
    )


def is_numeral(text: str) -> bool:
    """Whether the text is a number with either decimal mark."""
    return any(not math.isnan(as_number(text, decimal)) for decimal in NUMERALS)


def marks_shown(texts: Iterable[str]) -> set[str]:
    """The decimal marks of those numerals that can be read in only one way."""
    marks: set[str] = set()
    for text in texts:
        if "." in text or "," in text:
            fitting = [mark for mark in NUMERALS if not math.isnan(as_number(text, mark))]
            marks.update(fitting if len(fitting) == 1 else ())
    return marks


def suggests_thousands(texts: Iterable[str], *, strongly: bool = False) -> bool:
    """Whether numbers run like 276, 2.733, 766, 3.420: all whole, if the mark is for thousands.

    They do so `strongly` if one ends in 0: a program that writes 766 would not write 3.420.
    """
    whole, marked, padded = [], [], False
    for text in texts:
        if WHOLE.fullmatch(text):
            whole.append(abs(float(text)))
        elif not (text[-1:].isdigit() and is_numeral(text)):
            continue
        elif TWOFOLD.fullmatch(text):
            marked.append(abs(as_number(text.replace(",", "."), ".")))
            padded |= text.endswith("0")
        else:
            return False
    largest = max(whole, default=0)
    telling = padded or (not strongly and (largest >= 100 or len(whole) > 2 * len(marked)))
    return telling and largest > 10 * min(marked, default=np.inf)


def twin_spellings(texts: Iterable[str]) -> list[str]:
    """The first two numerals that differ only in their final zeros, as 1.1 and 1.10 do."""
    seen: dict[str, str] = {}
    for text in texts:
        short = text.rstrip("0")
        is_fraction = ("." in short or "," in short) and short[-1].isdigit()
        if is_fraction and seen.setdefault(short, text) != text:
            return [seen[short], text]
    return []


def far_off_nines(values: Floats) -> float | None:
    """A run of nines, such as -999 or 9999, that lies far from a column's other values."""
    ends = np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf)
    codes = [float(end) for end in ends if abs(end) in NINES]
    others = values[~np.isnan(values) & ~np.isin(values, codes)] if codes else values[:0]
    for code in codes if len(others) else ():
        distance = np.abs(others - code).min()
        if code < 0 and others.min() > code / 10:
            return code
        # A single 99 is too often a true count or percentage.
        is_rare = abs(code) > 100 or (code == 99 and (values == code).sum() > 1)
        if is_rare and len(others) > 2 and distance > max(np.ptp(others), abs(code) / 4):
            return code
    return None


def read_numerals(texts: Sequence[str], decimal: str | None = None) -> Numerals:
    """Read the distinct, folded cells of one column.

    "1,234" and "1.234" have two readings. `decimal` settles which is meant, or else the column's
    other cells do. Where there is no comma at all, a point is a decimal point, but for a "1.250"
    among whole numbers in the hundreds.
    """
    below = np.array([text.startswith(("<", "≤")) for text in texts], dtype=bool)
    bare, unit = _without_unit(
        [text.lstrip("<≤= ") if text[:1] in "<≤" else text for text in texts]
    )
    values = np.array([as_number(text, ".") for text in bare], dtype=float)
    ambiguous = np.zeros(len(texts), dtype=bool)
    if decimal == "," or any("," in text for text in bare):
        values, ambiguous, decimal = _settle_marks(bare, values, decimal)
    elif decimal is None and suggests_thousands(bare, strongly=True):
        ambiguous = np.array(["." in text and is_numeral(text) for text in bare])
        values[ambiguous] = np.nan
    kinds = np.where(below, Cell.BELOW_LIMIT, Cell.NUMBER).astype(np.int8)
    for position in np.flatnonzero(~np.isfinite(values)).tolist():
        kinds[position] = _word_kind(texts[position])
    kinds[ambiguous] = Cell.AMBIGUOUS
    return Numerals(np.where(np.isfinite(values), values, np.nan), kinds, decimal or ".", unit)


def _word_kind(text: str) -> Cell:
    if text in NOT_MEASURED:
        return Cell.MISSING
    return Cell.BELOW_LIMIT if UNDETECTED.fullmatch(text) else Cell.ODD


def _without_unit(texts: list[str]) -> tuple[list[str], str]:
    """Take off a unit that every number carries. One that only some carry may be another unit."""
    if any(is_numeral(text) for text in texts):
        return texts, ""
    matches = [UNIT.fullmatch(text) for text in texts]
    units = {match[2] for match in matches if match}
    if len(units) != 1:
        return texts, ""
    return [m[1] if m else text for m, text in zip(matches, texts, strict=True)], units.pop()


def _settle_marks(
    texts: list[str], by_point: Floats, decimal: str | None
) -> tuple[Floats, Booleans, str]:
    """Choose between the two readings of each cell; return values, open cases and the mark."""
    by_comma = np.array([as_number(text, ",") for text in texts], dtype=float)
    comma = np.array(["," in text for text in texts], dtype=bool)
    point = np.array(["." in text for text in texts], dtype=bool)
    only_point = ~np.isnan(by_point) & np.isnan(by_comma)
    only_comma = np.isnan(by_point) & ~np.isnan(by_comma)
    twofold = ~np.isnan(by_point) & ~np.isnan(by_comma) & (by_point != by_comma)
    if decimal is not None:
        ambiguous = np.zeros_like(twofold)
    elif only_point.any() != only_comma.any():
        decimal = "." if only_point.any() else ","
        # Among 99.8 and 99.75, "99,837" may be a slip, unless some 1,234.5 shows grouping.
        other_mark = comma if decimal == "." else point
        grouped = ((only_point | only_comma) & other_mark).any()
        ambiguous = twofold & other_mark & ~grouped
    elif only_point.any():
        decimal, ambiguous = ",", twofold
    else:
        decimal, ambiguous = ".", twofold & (twofold & comma).any()
    values = np.where(only_comma | (twofold & (decimal == ",")), by_comma, by_point)
    return np.where(ambiguous, np.nan, values), ambiguous, decimal
