"""The ways in which a place is written within text."""

import re
from functools import partial

from archclust.core import Floats

WRITTEN_LOCATION = re.compile(
    r"(?:POINT|LINESTRING|POLYGON) ?Z?M? ?\([^a-z]*\)"  # WKT
    r"|\b(?:https?://|www\.|geo:)[^\s'\"]+"  # a link, which may lead to a map or a gazetteer
    r"|///\w+\.\w+\.\w+"  # what3words
    r"|\b(?-i:[2-9CFGHJMPQRVWX]{4,8}\+[2-9CFGHJMPQRVWX]{2,7})\b"  # a plus code
    r"|\(-?\d[\d.e+-]*, -?\d[\d.e+-]*\)"  # a pair, as notes write it
    r"|\b0[01]0[0-7][0-9a-f]{38,}"  # WKB
    r"|\d+ ?[°º] ?\d[\d.,]* ?['′’](?: ?\d[\d.,]* ?(?:[\"″”]|''))?"  # degrees and minutes
    r"|\b\d{1,3}[ :d]\d\d?[ :m]\d[\d.,]*s? ?(?-i:[NSEW])\b"  # the same without signs
    r"|\d+[.,]\d+ ?°? ?(?-i:[NS])[ ,;/]*\d+[.,]\d+ ?°? ?(?-i:[EW])\b"  # short decimal degrees
    r"|\b\d\d? ?(?-i:[C-X] ?[A-Z]{2}) ?\d{3,5} ?\d{3,5}\b"  # MGRS
    r"|\b(?-i:[HNOST][A-HJ-Z]) ?(?:\d{3,5} \d{3,5}|\d{6}|\d{8}|\d{10})\b"  # British grid
    r"|\b(?-i:[A-HJ-Z]) ?(?:\d{3} \d{3}|\d{4} \d{4}|\d{5} \d{5})\b"  # Irish grid
    r"|\b\d?['’]?\d{3}['’]\d{3} ?[/,] ?\d?['’]?\d{2,3}['’]\d{3}\b",  # Swiss grid
    re.IGNORECASE,
)
#: The easting and northing of any grid.
GRID_PAIR = re.compile(
    r"(?<![\d.])\d{5,8}(?:\.\d+)? ?(?:m? ?[ENXY])?[ ,;/]+(?:[ENXY][ :=]*)?\d{5,8}(?:\.\d+)?(?!\d)"
)
NUMERAL = re.compile(r"\d{1,3}(?:,\d{3})+(?:\.\d+)?(?![\d,])|\d+(?:[.,]\d+)?")
#: Text that is worth a closer look. Digits after a letter are an id, unless it names an axis.
SUSPECT = rf"{WRITTEN_LOCATION.pattern}|\d[.,]\d|(?:^|[^a-z0-9]|[enxy])\d{{5}}"
HIDDEN = "…"


def without_places(text: str, coordinates: Floats) -> str:
    """Hide written places, and numbers that match one of `coordinates` (unsigned, ascending)."""
    text = NUMERAL.sub(partial(_numeral, coordinates), WRITTEN_LOCATION.sub(HIDDEN, text))
    return GRID_PAIR.sub(HIDDEN, text)


def _numeral(coordinates: Floats, match: re.Match[str]) -> str:
    numeral = match.group()
    if len(numeral.lstrip("0.,")) < 5:
        return numeral
    # In "35,123" the comma may mark thousands or decimals.
    for plain in {numeral.replace(",", ""), re.sub(r"^(\d+),(\d+)$", r"\1.\2", numeral)}:
        value, decimals = float(plain.replace(",", "")), len(plain.partition(".")[2])
        if decimals or value >= 10_000:
            reach = 10.0**-decimals
            low, high = coordinates.searchsorted([value - reach, value + reach])
            if high > low:
                return HIDDEN
    return numeral
