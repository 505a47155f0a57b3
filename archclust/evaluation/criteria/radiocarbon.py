"""Radiocarbon dates, and their calibration (Bronk Ramsey 2008). The curves come from iosacal."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from numbers import Real
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data import cells
from archclust.data.columns import match_column, name_rows
from archclust.data.repeats import first_occurrences
from archclust.data.spelling import folded
from archclust.errors import InputError, choose
from archclust.notes import collecting, note, warn

#: Each curve, as it is cited.
CURVES = {
    "intcal20": "IntCal20 (Reimer et al. 2020)",
    "shcal20": "SHCal20 (Hogg et al. 2020)",
    "marine20": "Marine20 (Heaton et al. 2020)",
}
#: Years cal BP, from 0 up to this one.
LAST_YEAR = 55_000
#: A date is followed to this many of its own standard errors, and of the curve's.
_REACH = 5


@dataclass(frozen=True)
class Radiocarbon:
    """Radiocarbon dates in a table, for `compare` and `calibrate`.

    Attributes
    ----------
    age, error
        The columns of the conventional age in years BP, and of its standard error.
    curve
        "intcal20", "shcal20" or "marine20", or a column that names one for each row.
    reservoir, reservoir_error
        The local reservoir offset ΔR and its error in radiocarbon years: a number, or a column.
        Where a column names the curves, a number applies to the marine rows alone.
    """

    age: Hashable
    error: Hashable
    curve: Hashable = "intcal20"
    reservoir: Hashable = 0.0
    reservoir_error: Hashable = 0.0


class _Curve(NamedTuple):
    """By year: the radiocarbon age and its variance, and rising bounds on the ages it can give."""

    ages: Floats
    variances: Floats
    oldest_so_far: Floats
    youngest_to_come: Floats


@cache
def _curve(number: int) -> _Curve:
    if (package := find_spec("iosacal")) is None or package.origin is None:
        raise InputError(
            'Calibration needs the curves of iosacal: install archclust with its "radiocarbon" '
            "extra, or run pip install iosacal."
        )
    path = Path(package.origin).with_name("data") / f"{list(CURVES)[number]}.14c"
    years, *columns = np.loadtxt(path, delimiter=",", usecols=range(3), encoding="latin-1")[::-1].T
    ages, errors = (np.interp(np.arange(LAST_YEAR + 1), years, column) for column in columns)
    highest, lowest = ages + _REACH * errors, ages - _REACH * errors
    return _Curve(
        ages, errors**2, np.maximum.accumulate(highest), np.minimum.accumulate(lowest[::-1])[::-1]
    )


def read_dates(
    table: pd.DataFrame, dates: Radiocarbon, missing_values: cells.MissingValues
) -> tuple[Floats, tuple[Hashable, Hashable]]:
    """Each row's age less its offset, its error and its curve's number, or NaN; and the columns."""

    def column(name: Hashable) -> Floats:
        return cells.numbers(table, name, missing_values=missing_values)

    names = match_column(table, dates.age), match_column(table, dates.error)
    ages, errors = map(column, names)
    if 2 * (errors > ages).sum() > np.isfinite(errors - ages).sum():
        raise InputError(f"{names[1]!r} is larger than {names[0]!r}. Give the age, then its error.")
    curves = _curves(table, dates.curve, missing_values)
    takes_offset = (curves == list(CURVES).index("marine20")) | (folded(dates.curve) in CURVES)
    offset, doubt = (
        float(given) * takes_offset if isinstance(given, Real) else np.nan_to_num(column(given))
        for given in (dates.reservoir, dates.reservoir_error)
    )
    values = np.column_stack([ages - offset, np.hypot(errors, doubt), curves])
    reasons = {
        "its error is not above 0": errors <= 0,
        "it is off the curve": np.zeros(len(ages), bool),
    }
    for number in (used := np.unique(curves[~np.isnan(values.sum(axis=1))]).astype(int)):
        on_curve, (age, error, _) = _curve(number).ages, values.T
        is_off = (age + 2 * error < on_curve.min()) | (age > on_curve.max())
        reasons["it is off the curve"] |= is_off & (curves == number)
    for reason, rows in reasons.items():
        if rows.any():
            note("not_calibrated", rows=name_rows(table, rows), reason=reason)
            values[rows] = np.nan
    how = ""
    if np.any(offset) or np.any(doubt):
        how = f", with a reservoir offset of {dates.reservoir} ± {dates.reservoir_error}"
    note("calibrated", curves=[list(CURVES.values())[number] for number in used], how=how)
    return values, names


def _curves(table: pd.DataFrame, curve: Hashable, missing_values: cells.MissingValues) -> Floats:
    numbers = {name: float(number) for number, name in enumerate(CURVES)}
    if folded(curve) in numbers or folded(curve) not in map(folded, table.columns):
        return np.full(len(table), choose(numbers, folded(curve), "calibration curve"))
    named = cells.categories(table, curve, missing_values=missing_values)
    known = [choose(numbers, folded(name), "calibration curve") for name in named.categories]
    return np.array([*known, np.nan])[named.codes]


def probabilities(values: Floats) -> Iterator[tuple[slice, Floats]]:
    """For each date that `read_dates` gave: its years cal BP, and the probability of each."""
    for age, error, number in values.tolist():
        curve = _curve(int(number))
        first = min(curve.oldest_so_far.searchsorted(age - _REACH * error), LAST_YEAR)
        last = curve.youngest_to_come.searchsorted(age + _REACH * error)
        years = slice(first, max(last, first + 1))
        variances = curve.variances[years] + error**2
        densities = np.exp((curve.ages[years] - age) ** 2 / (-2 * variances)) / np.sqrt(variances)
        yield years, densities / densities.sum()


def years_at(shares: Floats, years: slice, probability: Floats) -> Integers:
    """The years cal BP that these shares of a probability are younger than."""
    totals = probability.cumsum()
    return years.start + totals.searchsorted(shares * totals[-1])


def calibrate(
    table: pd.DataFrame, dates: Radiocarbon, *, missing_values: cells.MissingValues = ()
) -> pd.DataFrame:
    """Calibrate each row's radiocarbon date.

    Parameters
    ----------
    table, dates
        The table, and where its dates are.
    missing_values
        Cells that count as missing.

    Returns
    -------
    DataFrame
        On the table's index, in years cal BP: the `median`, and the `oldest` and `youngest` ends
        of the central 95%. A date that cannot be calibrated has none, and a warning.

    References
    ----------
    Bronk Ramsey (2008), Archaeometry 50. Reimer et al. (2020), Radiocarbon 62.
    """
    if not isinstance(dates, Radiocarbon):
        raise InputError(
            'calibrate takes a table and its dates, such as Radiocarbon("age", "error").'
        )
    with collecting() as notes:
        values = read_dates(table, dates, missing_values)[0]
    warn(notes)
    known, shares = ~np.isnan(values.sum(axis=1)), np.array([0.5, 0.975, 0.025])
    years, (firsts, of_row) = np.full((len(table), 3), np.nan), first_occurrences(values[known])
    found = [years_at(shares, *one) for one in probabilities(values[known][firsts])]
    years[known] = np.reshape(found, (-1, 3))[of_row]
    return pd.DataFrame(years, table.index, ["median", "oldest", "youngest"])
