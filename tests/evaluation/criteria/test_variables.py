"""What a column, or a pair of them, is taken to be."""

import numpy as np
import pandas as pd
import pytest

import archclust as ac

AGES, ERRORS = np.linspace(2500, 6000, 20), np.tile([30, 45, 60, 120], 5)


def compared(columns):
    table = pd.DataFrame({"length": np.arange(20.0), **columns})
    column = tuple(columns) if len(columns) > 1 else next(iter(columns))
    return ac.compare(ac.cluster(table, by="length", k=2), column)


@pytest.mark.parametrize(
    "columns",
    [
        {"C14Age": AGES, "C14SD": ERRORS},
        {"C14SD": ERRORS, "C14Age": AGES},
        {"a": AGES, "b": ERRORS},
        {"b": ERRORS, "a": AGES},
        {"edad": AGES / 4, "desviación": np.where(AGES > 5900, np.nan, ERRORS)},
        {"BP": AGES / 20, "±": ERRORS},
        {"year": -AGES, "1 sigma": ERRORS},
    ],
)
def test_an_age_and_its_error_are_no_range(columns):
    with pytest.raises(ac.InputError, match="radiocarbon age and its error"):
        compared(columns)


@pytest.mark.parametrize(
    "columns",
    [
        {"C14Age": AGES, "C14Young": AGES - 4 * ERRORS},
        {"from_BP": AGES, "to_BP": ERRORS},
        {"a": -AGES, "b": ERRORS},
        {"a": ERRORS, "b": AGES / 4},
        {"SD": AGES / 10, "ED": AGES / 10 + 10 * ERRORS},
    ],
)
def test_long_ranges_are_still_ranges(columns):
    assert compared(columns).kind == "date_range"


@pytest.mark.parametrize(
    ("name", "kind"), [("trench", "category"), ("fabric code", "category"), ("scars", "number")]
)
def test_numbered_units_and_codes_are_categories(name, kind):
    assert compared({name: [1, 2, 3, 4] * 5}).kind == kind
