from datetime import date
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from archclust import InputError
from archclust.data.cells import categories, cell_type, numbers
from archclust.notes import collecting

nan = np.nan


def table_of(cells):
    return pd.DataFrame({"a": cells}).set_axis([5] * len(cells))


@pytest.mark.parametrize(
    ("cells", "kind", "expected"),
    [
        (pd.array([1, None, 3], "Int64"), "number", [1, nan, 3]),
        ([1, "2.5", Decimal("3"), "n.d.", "?", None], "number", [1, 2.5, 3, nan, nan, nan]),
        (["1,5", "99,837", "-", "−2"], "number", [1.5, 99.837, nan, -2]),
        (["1.234,5", "2.500", "1 200"], "number", [1234.5, 2500, 1200]),
        (["1,234.5", "2,500", "1e-3", "１２"], "number", [1234.5, 2500, 0.001, 12]),
        (["1.5", "2,5"], "number", [1.5, 2.5]),
        (["12 %", "7.5%"], "number", [12, 7.5]),
        ([0.0, 1.0, nan], "flag", [0, 1, nan]),
        ([True, False, None], "flag", [1, 0, nan]),
        (["Yes", "no ", "?"], "flag", [1, 0, nan]),
        (["x", None, "X", "-"], "flag", [1, 0, 1, 0]),
        (["2001-01-01", "2001-07-02 12:00", date(2003, 1, 1)], "date", [2001, 2001.5, 2003]),
        (["01/01/2001", "15/03/2001", "1 Jan 2002"], "date", [2001, 2001.2, 2002]),
        (pd.to_datetime(["2001-03-15", None]), "date", [2001.2, nan]),
        (["500 BC", "A.D. 20", "75 CE"], "date", [-500, 20, 75]),
        ([None, "NA", " "], "empty", [nan] * 3),
    ],
)
def test_types_and_values(cells, kind, expected):
    table = table_of(cells)
    assert cell_type(table["a"]) == kind
    assert_allclose(numbers(table, "a"), expected, rtol=1e-12)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12"],
        ["F", "F"],
        ["1", "2a", "2b", "3c"],
        ["<5", "5-10", ">10", "<5"],
        ["None", "NA"],
        pd.Categorical([1, 2, 3]),
        [["a"], ["b"]],
    ],
)
def test_categories_are_not_numbers(cells):
    assert cell_type(table_of(cells)["a"]) == "category"


@pytest.mark.parametrize("odd", ["85+", "3 or 4", "12 cm", "inf", np.inf, "1_000", "(12)"])
def test_odd_cells_are_named_and_can_be_declared_missing(odd):
    table = table_of([1.5, odd, 3])
    assert cell_type(table["a"]) == "number"
    with pytest.raises(InputError, match=r"row 2.*missing_values"):
        numbers(table, "a")
    assert_allclose(numbers(table, "a", missing_values=[odd]), [1.5, nan, 3])


def test_mostly_incomplete_measurements_are_still_numbers():
    assert cell_type(pd.Series(["85+", "(60)", "c. 70", "12"])) == "number"


@pytest.mark.parametrize(
    "cells",
    [
        ["1,234", "56"],
        ["1.250", "980"],
        ["99.8", "99,837"],
        ["2,5", "1.234"],
        ["01/02/2024", "03/04/2024"],
    ],
)
def test_ambiguous_cells_are_refused(cells):
    with pytest.raises(InputError, match="two ways"):
        numbers(table_of(cells), "a")


@pytest.mark.parametrize(
    ("rule", "expected"),
    [("half", [0.2, 0.1]), ("limit", [0.4, 0.2]), ("zero", [0, 0]), ("missing", [nan, nan])],
)
def test_below_detection(rule, expected):
    table = table_of(["< 0,4", "<LOD", "0,2"])
    with pytest.raises(InputError, match="below_detection"):
        numbers(table, "a")
    with collecting() as notes:
        values = numbers(table, "a", below_detection=rule)
    assert_allclose(values, [*expected, 0.2])
    assert "2 cells" in notes[1]


@pytest.mark.parametrize("kind", [float, str])
@pytest.mark.parametrize(
    ("others", "code"),
    [
        ([3], -999),
        ([30, 52, 41], 9999),
        ([4800, 6100, 5200], 9999),
        ([500, 5000, 20], -99),
        ([1.5, 2, 3], 999.9),
        ([-2, 4, 9], -9999.99),
        ([512_000, 512_300, 512_100], 999),
    ],
)
def test_a_far_off_run_of_nines_is_refused(others, code, kind):
    table = table_of([kind(cell) for cell in (*others, code)])
    with pytest.raises(InputError, match=f"list {code} in missing_values"):
        numbers(table, "a")
    assert_allclose(numbers(table, "a", missing_values=str(code)), [*others, nan])
    assert table["a"].iloc[-1] == kind(code)


@pytest.mark.parametrize(
    "values",
    [
        [999, 1000, 1004, 1010],
        [120, 700, 950, 999],
        [0, 3, 8, 99],
        [-999, -800, -500, 20],
        [99.9, 1, 2, 3],
        [999, 999],
    ],
)
def test_nines_among_their_like_are_values(values):
    assert numbers(table_of(values), "a").tolist() == values


@pytest.mark.parametrize("prefix", ["C", "c", "C.", "C ", "CA"])
def test_contexts_are_not_circa(prefix):
    assert cell_type(pd.Series([f"{prefix}{n}" for n in (101, 102, 103)])) == "category"


def test_short_codes_stay_apart():
    codes = ["M1", "m1", "M¹", "M₁", "dP4", "dp4", "Bos M1", "Bos m1", "A", "a"]
    with collecting() as notes:
        values = categories(table_of([*codes, "M1 ", "bos M1", "No", "no"]), "a")
    assert list(values) == [*codes, "M1", "Bos M1", "No", "No"]
    assert [one.code for one in notes] == ["spellings_merged", "codes_apart"]


def test_spellings_merge_under_the_commonest():
    table = table_of(["flint ", "Flint", "Flint", "flint.", "Gre\u0300s", "Grès", "None", "", "?"])
    with collecting() as notes:
        values = categories(table, "a", missing_values=["?"])
    assert values.codes.tolist() == [0, 0, 0, 0, 1, 1, 2, -1, -1]
    assert values.categories[0] == "Flint"
    assert "merged" in notes[0]


def test_order_of_categories():
    assert list(categories(table_of([10.0, 2, "2", nan]), "a").categories) == ["2", "10"]
    assert list(categories(table_of(["L10", "L2"]), "a").categories) == ["L2", "L10"]
    wear = pd.Categorical(["high", "low"], ["low", "some", "high"], ordered=True)
    assert categories(table_of(wear), "a").dtype == wear.dtype
