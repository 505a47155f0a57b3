"""Degrees, minutes and seconds, as gazetteers give them."""

import re

import pandas as pd

from archclust.data.spelling import folded

PART = r"(\d+(?:[.,]\d+)?)"
ANGLE = re.compile(
    rf"([nsew+−-]?) ?{PART}"
    rf"(?: ?[°od: ] ?(?:{PART}(?: ?['′’m: ] ?(?:{PART} ?[\"”'′’]*)?)?)?)? ?([nsew]?)"
)


def decimal_degrees(column: pd.Series) -> pd.Series:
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
