"""The partitioning methods on real tables, against R's answers, for many seeds."""

import json

import numpy as np
import pandas as pd
import pytest

from archclust.core.distances import computed
from archclust.core.partitions.fuzzy import cmeans, collapsed, fanny
from archclust.core.partitions.kmeans import kmeans
from archclust.core.partitions.kmedoids import kmedoids


def euclidean_cases(shared, method):
    lines = (shared / "reference" / "clusterings.jsonl").read_text().splitlines()
    cases = [case for case in map(json.loads, lines) if case["method"] == method]
    assert cases
    for case in cases:
        if case["metric"] == "euclidean":
            table = pd.read_csv(shared / "reference" / "tables" / case["table"])[case["by"]]
            if case["transform"] == ["zscore"]:
                table = (table - table.mean()) / table.std()
            yield table.to_numpy(float), case


def test_half_the_default_starts_of_kmeans_reach_rs_best(shared):
    for points, case in euclidean_cases(shared, "kmeans"):
        starts = kmeans(points, case["k"]).starts // 2
        for seed in range(20):
            fit = kmeans(points, case["k"], seed=seed, starts=starts)
            assert fit.objective <= case["expected"]["objective"] * (1 + 1e-9)


def test_one_start_of_kmedoids_is_pam(shared):
    for points, case in euclidean_cases(shared, "kmedoids"):
        fit = kmedoids(computed(points), case["k"], starts=1)
        assert fit.objective == pytest.approx(case["expected"]["objective"], rel=1e-9)


@pytest.mark.parametrize("method", ["cmeans", "fanny"])
def test_memberships_are_rs(shared, method):
    for points, case in euclidean_cases(shared, method):
        run, data = (cmeans, points) if method == "cmeans" else (fanny, computed(points))
        for seed in range(5):
            fit = run(data, case["k"], exponent=case["fuzziness"], seed=seed)
            assert fit.objective == pytest.approx(case["expected"]["objective"], rel=1e-8)
            expected = np.sort(case["expected"]["membership"])
            np.testing.assert_allclose(np.sort(fit.membership), expected, atol=1e-5)
            assert not collapsed(fit)


def test_fanny_collapses_on_the_roman_pottery_at_exponent_two(shared):
    cases = {case["table"]: points for points, case in euclidean_cases(shared, "fanny")}
    fit = fanny(computed(cases["roman_pottery.csv"]), 3)
    np.testing.assert_allclose(fit.membership, 1 / 3, atol=1e-4)
    assert collapsed(fit)
