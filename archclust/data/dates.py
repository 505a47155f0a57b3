"""Dates as people type them, and eras, as decimal years."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

import numpy as np
import pandas as pd

from archclust.core import Floats

ERA = re.compile(r"(?:cal )?ad ?(\d{1,4})|(\d{1,6}) ?(?:cal )?(bce?|ad|ce)")


DATE_AND_CLOCK = re.compile(r"(.*?\d{4}.*?)(?:[ t](\d\d?:\d\d(?::\d\d)?)[.z+-]?[\d:z+-]*)?")
#: The forms of a date, with spaces for its separators, that can be read in only one way.
DATE_FORMATS = ("%Y %m %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y")


def decimal_years(column: pd.Series) -> Floats:
    """Turn a datetime column into years: noon on 2 July 2001 is 2001.5."""
    when = column.dt
    day = when.day_of_year - 1 + (when.hour + when.minute / 60 + when.second / 3600) / 24
    return (when.year + day / (365 + when.is_leap_year)).to_numpy(float, na_value=np.nan)


def read_dates(texts: Sequence[str]) -> tuple[Floats, bool]:
    """Read folded cells as decimal years, and say whether day and month could be swapped."""
    if not any(re.search(r"\d", text) for text in texts):
        return np.full(len(texts), np.nan), False
    by_day, by_month = (_years(texts, (*DATE_FORMATS, last)) for last in ("%d %m %Y", "%m %d %Y"))
    if np.isnan(by_day).sum() != np.isnan(by_month).sum():
        return min(by_day, by_month, key=lambda years: np.isnan(years).sum()), False
    dotted = any("." in text[:3] for text in texts)  # 1.2.2024 is day first wherever it is used
    return by_day, not (dotted or np.array_equal(by_day, by_month, equal_nan=True))


def _years(texts: Sequence[str], formats: Sequence[str]) -> Floats:
    moments = np.array([_moment(text, formats) for text in texts], "datetime64[s]")
    years = decimal_years(pd.Series(moments)).copy()
    for at, text in enumerate(texts):
        if era := ERA.fullmatch(re.sub(r"(?<=[a-z])\.", "", text)):
            years[at] = -float(era[2]) if era[3] in ("bc", "bce") else float(era[1] or era[2])
    return years


def _moment(text: str, formats: Sequence[str]) -> datetime | None:
    if parts := DATE_AND_CLOCK.fullmatch(text):
        day = re.sub(r"[-/., ]+", " ", parts[1]).replace("sept ", "sep ")
        hour, minute, second, *_ = f"{parts[2] or 0}:0:0".split(":")
        for form in formats:
            with suppress(ValueError):
                return datetime.strptime(f"{day} {hour}:{minute}:{second}", f"{form} %H:%M:%S")
    return None
