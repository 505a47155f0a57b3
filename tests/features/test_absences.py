import numpy as np
import pandas as pd
import pytest

import archclust as ac

RANDOM = np.random.default_rng(0)
COUNTS = pd.DataFrame(RANDOM.poisson([[1, 5, 7, 2], [7, 2, 1, 6]] * 15), columns=list("abcd"))
MEANS = np.repeat([[120, 30, 200, 12], [60, 55, 150, 9]], 20, axis=0)
GLASS = pd.DataFrame(MEANS * RANDOM.lognormal(0, 0.06, (40, 4)), columns=["Rb", "Sr", "Zr", "Ni"])
HALF = {"by": "Rb:Ni", "kind": "composition", "below_detection": "half"}


def undetected(rows, cell=0.0):
    return GLASS.assign(Ni=[cell if row in rows else ni for row, ni in enumerate(GLASS["Ni"])])


def codes(result):
    return [one.code for one in result.notes]


@pytest.mark.parametrize(
    ("table", "keywords", "kind"),
    [
        (COUNTS.where(COUNTS > 0), {}, "counts"),
        (COUNTS.astype(str).replace("0", " "), {}, "counts"),
        (COUNTS.where(COUNTS > 0), {"metric": "braycurtis"}, "counts"),
        (COUNTS.where(COUNTS > 0).assign(a=COUNTS["a"]), {"kind": "counts"}, "counts"),
        (COUNTS.where(COUNTS > 1) * 0 + 1, {}, "presence"),
    ],
)
def test_blanks_among_counts_or_presences_are_asked_about(table, keywords, kind):
    with pytest.raises(ac.InputError, match="Does a blank mean none"):
        ac.cluster(table, by="a:d", k=2, **keywords)
    result = ac.cluster(table, by="a:d", k=2, missing="zero", **keywords)
    assert (result.settings.kind, result.labels.count()) == (kind, 30)


def test_omit_answers_the_question_too():
    table = COUNTS.where(COUNTS > 0)
    result = ac.cluster(table, by="a:d", k=2, missing="omit")
    assert result.labels.count() == len(table.dropna())
    assert ac.cluster(table, **result.settings).labels.equals(result.labels)


@pytest.mark.parametrize(
    ("table", "cell", "kind"),
    [(COUNTS + 30, None, None), (COUNTS, None, "counts"), (COUNTS + 1, "n.d.", "counts")],
)
def test_a_missing_measurement_or_a_rare_blank_among_zeros_leaves_its_row_out(table, cell, kind):
    table = table.astype(object)
    table.loc[3, "b"] = cell
    assert ac.cluster(table, by="a:d", kind=kind, k=2).status[3] == "missing b"


def test_blanks_in_rows_that_add_up_are_none():
    table = COUNTS.where(COUNTS > 0).div(COUNTS.sum(axis=1), axis=0) * 100
    result = ac.cluster(table, by="a:d", k=2)
    assert (result.settings.kind, result.labels.count()) == ("percentages", 30)
    assert ac.cluster(table, **result.settings).labels.equals(result.labels)


@pytest.mark.parametrize(("rule", "share"), [("half", 0.5), ("limit", 1)])
def test_zeros_are_below_detection_in_new_finds_too(rule, share):
    table = undetected([3])
    result = ac.cluster(table, k=2, **HALF | {"below_detection": rule})
    assert result.prepared.rows.values[3, 3] == share * table["Ni"].drop(3).min()
    np.testing.assert_allclose(result.recipe.apply(table[3:4]), result.prepared.space.points[3:4])


def test_zeros_take_a_stated_limit_and_other_zeros_stay():
    table = undetected([3], "<4")
    table.loc[4, "Ni"] = 0
    assert ac.cluster(table, k=2, **HALF).prepared.rows.values[3:5, 3].tolist() == [2, 2]
    plain = ac.cluster(table, by="Rb:Ni", below_detection="half", k=2)
    assert plain.prepared.rows.values[3:5, 3].tolist() == [2, 0]
    assert ac.cluster(table, k=2, **HALF | {"below_detection": "missing"}).status[4] == "missing Ni"


def test_without_a_rule_the_error_offers_one():
    with pytest.raises(ac.InputError, match=r"below_detection=\"half\".*without=\['Ni'\]"):
        ac.cluster(undetected([3]), by="Rb:Ni", kind="composition", k=2)


@pytest.mark.parametrize("cell", [0.0, "<LOD", "<8"])
def test_a_column_that_is_mostly_undetected_is_named_and_not_used(cell):
    table = undetected([row for row in range(40) if row % 4], cell)
    result = ac.cluster(table, k=2, **HALF)
    assert result.labels.tolist() == [1] * 20 + [2] * 20
    assert "without=['Ni']" in result.notes[0]
    assert result.settings.by == ["Rb", "Sr", "Zr"]
    kept = ac.cluster(table, k=2, without=[], **HALF)
    assert (kept.settings.by[-1], codes(kept)[0]) == ("Ni", "mostly_undetected")
    assert ac.cluster(table, **kept.settings).settings == kept.settings


def test_a_column_that_was_never_detected_is_not_used():
    assert ac.cluster(undetected(range(40)), k=2, **HALF).settings.by == ["Rb", "Sr", "Zr"]


def test_a_column_that_costs_most_rows_is_named():
    result = ac.cluster(undetected(range(5, 35), np.nan), by="Rb:Ni", k=2)
    assert codes(result)[0] == "costly_columns"
    assert "without=['Ni']" in result.notes[0]


@pytest.mark.filterwarnings("error")
def test_a_wide_table_gets_few_notes_and_no_warning():
    values = RANDOM.lognormal(size=(60, 120))
    values[RANDOM.random(values.shape) < 0.1] = 0
    values[:, :5] = np.nan
    values[10:, 5:15] = 0
    table = pd.DataFrame(values).add_prefix("e")
    result = ac.cluster(table, k=2, **HALF | {"by": "e0:e119"})
    assert codes(result) == ["undetected_dropped", "empty_column", "zeros_undetected"]
    assert result.centers.shape == (2, 105)
