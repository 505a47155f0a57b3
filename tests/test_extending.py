"""A new kind, null model or figure is one function and one entry, as the manual says."""

from functools import partial

import numpy as np
import pytest

import archclust as ac
from archclust.evaluation.randomization.null_models import NULLS, Null
from archclust.features.kinds import KINDS, Kind
from archclust.plot.figures import Figure


@pytest.fixture
def points(sample_sites):
    return ac.read(sample_sites / "projectile_points.csv")


def test_a_new_kind_is_recognized_tested_and_reported(points, monkeypatch, tmp_path):
    def recognize(variables, values, is_open):
        return "all are positive" if np.nanmin(values) > 0 else None

    kind = Kind("positive sizes", "log", recognize=recognize, is_continuous=True, on_logs=True)
    monkeypatch.setitem(KINDS, "sizes", kind)
    result = ac.cluster(points, by="Length:Weight", replicates=39)
    assert (result.settings.kind, result.settings.transform) == ("sizes", ["log"])
    assert "determinant_gap" in result.test.curve
    assert "taken as positive sizes" in ac.report(result, tmp_path / "r.html").read_text("utf-8")


def draw_box(values, generator, count):
    return generator.uniform(values.min(axis=0), values.max(axis=0), (count, *values.shape))


def test_a_new_null_model_brings_its_statistics_and_words(points, monkeypatch):
    null = Null(
        "a box", lambda sample: partial(draw_box, sample.rows.values), None, ("determinant",)
    )
    monkeypatch.setitem(NULLS, "box", null)
    test = ac.cluster(points, by="Length:Weight", null="box", replicates=39).test
    assert "39 randomized tables (a box)" in test.sentence
    assert "determinant_gap" in test.curve


def test_a_new_figure_is_in_the_report_and_masked(sample_sites, monkeypatch, tmp_path):
    eastings = []

    def draw(result, ax):
        eastings.extend(result.table.geometry.x)
        return ax

    figure = Figure(draw, lambda result: None, "evidence", "Eastings", "From west to east.")
    monkeypatch.setitem(ac.plot.FIGURES, "eastings", figure)
    result = ac.cluster(ac.read(sample_sites / "excavation_finds.csv"), k=2)
    page = ac.report(result, tmp_path / "r.html", mask=10, test=False).read_text("utf-8")
    assert "From west to east." in page
    assert set(eastings) == {105, 115, 125}
