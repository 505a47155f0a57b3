import pickle
from concurrent.futures import ThreadPoolExecutor

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest

import archclust as ac
from archclust.evaluation import stability as module
from archclust.evaluation.stability import firmness, stability
from archclust.methods import METHODS


@pytest.fixture(scope="module")
def blobs():
    points = np.random.default_rng(0).normal(size=(90, 2))
    return points + np.repeat([[0, 0], [30, 0], [0, 30]], 30, axis=0)


class PicklingPool(ThreadPoolExecutor):
    def submit(self, function, *arguments):
        return super().submit(pickle.loads(pickle.dumps(function)), *arguments)


def test_a_match_worked_out():
    old, new = np.array([0, 0, 0, 1, 1, -1]), np.array([1, 1, 0, 0, -1, 0])
    match = module._match(old, new, 3, np.arange(6))
    assert match.jaccard == pytest.approx([2 / 3, 1 / 4, np.nan], nan_ok=True)
    assert match.stayed.tolist() == [0, 1, 3]


@pytest.mark.parametrize(
    "method", [name for name in METHODS if name not in ("mona", "concentrations")]
)
def test_real_groups_come_back_under_every_method(blobs, method):
    options = {"k": 3} if METHODS[method].sweep else {"k": None, "min_size": 10}
    found = stability(ac.cluster(blobs, method=method, **options), replicates=4)
    assert found.index.tolist() == [1, 2, 3]
    assert (found["jaccard"] > 0.8).all()
    assert not found["dissolved"].any()


def test_mona_ready_distances_and_zones(blobs):
    present = np.repeat(np.eye(3), 10, axis=0)
    levels = pd.DataFrame(blobs, columns=["a", "b"]).assign(depth=range(90))
    for result in (
        ac.cluster(present, kind="presence", method="mona", k=3),
        ac.cluster(ac.distances(blobs), k=3),
        ac.cluster(levels, by=["a", "b"], sequence="depth", k=3),
        ac.cluster(blobs, method="ward", height=5),
    ):
        assert stability(result, replicates=4)["jaccard"].tolist() == [1, 1, 1]


def test_one_group_too_many_gives_less_stable_halves(blobs):
    found = stability(ac.cluster(blobs, k=4), replicates=30)
    whole, halves = found[:2], found[2:]
    assert halves["jaccard"].max() < whole["jaccard"].min()
    assert halves["dissolved"].mean() > whole["dissolved"].mean()


def test_a_row_between_groups_is_not_firm():
    values = [*np.linspace(0, 4, 20), *np.linspace(10, 14, 20), 7, np.nan]
    result = ac.cluster(pd.Series(values, index=range(100, 142), name="a"), k=2)
    found = firmness(result)
    assert (found.iloc[:40] == 1).all()
    assert 0.2 < found[140] < 0.8
    assert np.isnan(found[141])
    assert np.allclose(stability(result)["firmness"], found.groupby(result.labels).mean())


def test_repeating_the_rows_of_each_place_adds_no_stability():
    places = np.random.default_rng(1).uniform(size=(15, 2))
    once, often = (
        ac.cluster(gpd.GeoSeries.from_xy(*np.repeat(places, times, axis=0).T), k=5)
        for times in (1, 20)
    )
    expected = stability(once, replicates=20)["jaccard"]
    assert np.allclose(stability(often, replicates=20)["jaccard"], expected, atol=0.03)
    assert stability(often, replicates=20, block=False)["jaccard"].mean() > expected.mean() + 0.05


def test_threads_and_executors_change_nothing(blobs):
    result = ac.cluster(blobs, transform=["zscore", "pca"], k=5)
    expected = stability(result, replicates=9, threads=1)
    assert stability(result, replicates=9, threads=3).equals(expected)
    with PicklingPool(2) as pool:
        assert stability(result, replicates=9, executor=pool).equals(expected)


def test_a_large_table_states_its_sample(monkeypatch, blobs):
    monkeypatch.setattr(module, "MOST_ROWS", 45)
    found = stability(ac.cluster(blobs, k=3), replicates=4)
    assert found["rows_resampled"].sum() == 45
    assert found["jaccard"].tolist() == [1, 1, 1]


def test_known_groups_are_refused():
    table = pd.DataFrame({"source": list("AABB"), "Rb": [1.5, 2, 8, 9]})
    with pytest.raises(ac.InputError, match="assign"):
        stability(ac.known_groups(table, "source", by="Rb"))
