"""Calendar dates in cells, as decimal years. Years BC are negative."""

import re
from calendar import isleap
from collections.abc import Sequence
from datetime import date

import numpy as np
import pandas as pd
from numpy.typing import NDArray

CLOCK = r"(?:[ t](\d{1,2}):(\d\d)(?::(\d\d))?(?:\.\d+)?(?:z|[+-]\d\d:?(?:\d\d)?)?)?"
YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)" + CLOCK)
YEAR_LAST = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.](\d{4})" + CLOCK)
ERA = re.compile(r"(?:cal )?ad ?(\d{1,4})|(\d{1,6}) ?(?:cal )?(bce?|ad|ce)")
MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
MONTH = rf"(?P<month>{'|'.join(MONTHS)})[a-z]*\.?"
NAMED_MONTH = [
    re.compile(rf"(?P<day>\d\d?)\.?[ -]{MONTH},?[ -](?P<year>\d{{4}})"),
    re.compile(rf"{MONTH} (?P<day>\d\d?),? (?P<year>\d{{4}})"),
]


def decimal_years(column: pd.Series) -> NDArray[np.float64]:
    """Turn a datetime column into years: noon on 2 July 2001 is 2001.5."""
    when = column.dt
    day = when.day_of_year - 1 + (when.hour + when.minute / 60 + when.second / 3600) / 24
    return (when.year + day / (365 + when.is_leap_year)).to_numpy(float, na_value=np.nan)


def read_dates(texts: Sequence[str]) -> tuple[NDArray[np.float64], bool]:
    """Read folded cells as decimal years, and say whether day and month could be swapped."""
    by_day = np.array([_decimal_year(text, day_first=True) for text in texts], dtype=float)
    by_month = np.array([_decimal_year(text, day_first=False) for text in texts], dtype=float)
    if np.isnan(by_day).sum() != np.isnan(by_month).sum():
        return min(by_day, by_month, key=lambda years: np.isnan(years).sum()), False
    dotted = any("." in text[:3] for text in texts)  # 1.2.2024 is day first wherever it is used
    return by_day, not (dotted or np.array_equal(by_day, by_month, equal_nan=True))


def _decimal_year(text: str, day_first: bool) -> float:
    if era := ERA.fullmatch(re.sub(r"(?<=[a-z])\.", "", text)):
        return -float(era[2]) if era[3] in ("bc", "bce") else float(era[1] or era[2])
    for pattern in NAMED_MONTH:
        if named := pattern.fullmatch(text):
            text = f"{named['year']}-{MONTHS.index(named['month']) + 1}-{named['day']}"
    if match := YEAR_FIRST.fullmatch(text):
        year, month, day = map(int, match.groups()[:3])
    elif match := YEAR_LAST.fullmatch(text):
        first, second, year = map(int, match.groups()[:3])
        day, month = (first, second) if day_first else (second, first)
    else:
        return np.nan
    try:
        days = date(year, month, day).timetuple().tm_yday - 1
    except ValueError:
        return np.nan
    hour, minute, seconds = (int(part or 0) for part in match.groups()[3:])
    return year + (days + (hour + minute / 60 + seconds / 3600) / 24) / (365 + isleap(year))
