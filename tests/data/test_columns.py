import numpy as np
import pandas as pd
import pytest

from archclust import InputError
from archclust.data.columns import id_column, match_column, match_columns, name_rows


def with_columns(*names):
    return pd.DataFrame(columns=list(names))


def test_names_match_exactly_first_and_then_loosely():
    table = with_columns("Type", "type", " Length ", "Co\u0302te", 7)
    assert match_column(table, "type") == "type"
    assert match_columns(table, ["LENGTH", "côte", "7"]) == [" Length ", "Co\u0302te", 7]
    with pytest.raises(InputError, match="2 columns answer to 'TYPE'"):
        match_column(table, "TYPE")


def test_a_wrong_name_gets_a_suggestion_and_the_list():
    with pytest.raises(InputError, match=r"Did you mean 'Length'\? The columns are: Length and W"):
        match_column(with_columns("Length", "W"), "Lenght")


def test_runs():
    table = with_columns("id", "a", "L:W", "b", "c")
    assert match_columns(table, "A:b") == ["a", "L:W", "b"]
    assert match_columns(table, "L:W") == ["L:W"]
    assert match_columns(table, ["L:W:c", "b"]) == ["L:W", "b", "c"]


def test_geometry_is_the_active_column(finds):
    assert match_column(finds.rename_geometry("shape"), "geometry") == "shape"


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"note": ["a", "b"], "FindID": [4, 5]}, "FindID"),
        ({"site_id": [1, 1], "x": [1, 2], "label": ["a", "b"]}, "label"),
        ({"length": ["1,5", "2,5"], "where": ["a", "b"]}, "where"),
        ({"x": [1, 2], "weight": [0.5, 0.7], "ware": ["a", "a"]}, None),
    ],
)
def test_id_column(columns, expected):
    assert id_column(pd.DataFrame(columns)) == expected


def test_rows_are_named_by_position_and_id():
    table = pd.DataFrame({"ID": list("abcdefgh")}, index=[0] * 8)
    assert str(name_rows(table, [2, 6])) == "rows 3 (ID c) and 7 (ID g)"
    assert str(name_rows(table[[]], np.ones(8, bool))) == "rows 1, 2, 3, 4, 5 and 3 more"
    assert str(name_rows(table[[]], [0])) == "row 1"


def test_matching_many_names_folds_each_a_few_times(monkeypatch):
    table = pd.DataFrame(columns=[f"Type {n}" for n in range(2000)])
    calls = []
    monkeypatch.setattr("archclust.data.columns.folded", lambda n: calls.append(n) or n.lower())
    assert match_columns(table, table.columns.str.upper()) == list(table)
    assert [match_column(table, name) for name in table] == list(table)
    assert len(calls) <= 4 * 2000
