"""The other tools that speed.py times. Each is imported only in the process that times it."""

import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist, pdist

from archclust.core import Floats
from archclust.features.spatial.projection import EARTH_RADIUS

#: Matrices are compared on this many of their first entries, which span several rows.
GLIMPSE = 30_000
#: iosacal is timed on this many dates.
SOME_DATES = 300


class Timed(NamedTuple):
    """The answer of a run that keeps its own time: one in R, or one timed per iteration."""

    seconds: float
    answer: Any


class Peer(NamedTuple):
    name: str
    module: str  # what must be installed, or "R"
    run: Callable[[Any], Any]
    target: float

    def is_installed(self) -> bool:
        return _has_r() if self.module == "R" else bool(find_spec(self.module.split(".")[0]))


@cache
def _has_r() -> bool:
    command = ["Rscript", "-e", "for (one in c('mclust', 'spatstat', 'vegan')) find.package(one)"]
    return (
        bool(shutil.which("Rscript"))
        and not subprocess.run(command, capture_output=True).returncode
    )


def in_r(name: str, job: str, *settings: float, target: float, times: int = 1) -> Peer:
    """A job of speed_peers.R, scaled up so many `times`. Starting R and reading are not timed."""

    def run(table: Any) -> Timed:
        with tempfile.TemporaryDirectory() as folder:
            path, script = Path(folder) / "table.csv", Path(__file__).with_suffix(".R")
            pd.DataFrame(table).to_csv(path, index=False)
            printed = subprocess.check_output(["Rscript", script, path, job, *map(str, settings)])
        numbers = np.array(printed.split(), dtype=float)
        return Timed(times * numbers[0], numbers[1:])

    return Peer(f"R `{name}`", "R", run, target)


def kmeans(k: int, target: float, intel: bool = False) -> Peer:
    module = "sklearnex.cluster" if intel else "sklearn.cluster"

    def run(points: Floats) -> float:
        return import_module(module).KMeans(k, n_init=10, random_state=0).fit(points).inertia_

    return Peer("scikit-learn-intelex" if intel else "scikit-learn", module, run, target)


def fasterpam(k: int, target: float, ready: bool) -> Peer:
    def run(data: Floats) -> float:
        matrix = data if ready else cdist(data, data)
        # It reads columns, so the transpose is its quickest input.
        return import_module("kmedoids").fasterpam(matrix.T, k, random_state=0).loss

    return Peer(("" if ready else "`cdist` + ") + "`kmedoids.fasterpam`", "kmedoids", run, target)


def fastcluster(method: str, target: float, name: str = "") -> Peer:
    has_vectors = method in ("single", "ward", "centroid", "median")
    name = name or ("linkage_vector" if has_vectors else "linkage")

    def run(points: Floats) -> Floats:
        link = getattr(import_module("fastcluster"), name)
        return np.sort(link(points, "weighted" if method == "mcquitty" else method)[:, 2])

    return Peer(f"`fastcluster.{name}`", "fastcluster", run, target)


def spanning_tree(points: Floats) -> Floats:
    return np.sort(import_module("quitefastmst").mst_euclid(points)[0])


def cmeans(k: int, points: Floats) -> Timed:
    started = time.perf_counter()
    fit = import_module("skfuzzy").cmeans(points.T, k, 2.0, error=0.01, maxiter=300, seed=0)
    objectives, iterations = fit[4:6]
    return Timed((time.perf_counter() - started) / iterations, objectives[-1])


def euclidean(points: Floats) -> Floats:
    return pdist(points)[:GLIMPSE].copy()


def great_circle(places: Any) -> Floats:
    angles = np.radians(places.get_coordinates()[["y", "x"]].to_numpy())
    matrix = import_module("sklearn.metrics.pairwise").haversine_distances(angles)
    return EARTH_RADIUS * np.concatenate([matrix[row, row + 1 :] for row in range(9)])[:GLIMPSE]


def silhouette(points_and_labels: tuple[Floats, Any]) -> Floats:
    return import_module("sklearn.metrics").silhouette_samples(*points_and_labels)


def hot_spots(squares: Any) -> Floats:
    links = import_module("libpysal.weights").Queen.from_dataframe(squares, use_index=False)
    values = squares["sherds"].to_numpy(float)
    return import_module("esda").G_Local(values, links, "B", 999, star=True, seed=0).Zs


def calibrated(dates: pd.DataFrame) -> Timed:
    """The medians of the first dates. Their time is scaled up to all."""
    started, some = time.perf_counter(), dates.head(SOME_DATES).to_numpy()
    found = [import_module("iosacal").R(*date, "date").calibrate("intcal20") for date in some]
    seconds = (time.perf_counter() - started) * len(dates) / SOME_DATES
    shares = [np.cumsum(one[:, 1]) / np.sum(one[:, 1]) for one in map(np.asarray, found)]
    medians = [
        one[np.searchsorted(up_to, 0.5), 0] for one, up_to in zip(found, shares, strict=True)
    ]
    return Timed(seconds, np.array(medians))


def hdbscan(min_size: int, points: Floats) -> Any:
    model = import_module("fast_hdbscan").HDBSCAN(min_cluster_size=min_size, min_samples=24)
    return model.fit_predict(points)


def dbscan(eps: float, min_size: int, points: Floats) -> Any:
    return import_module("dbscan").DBSCAN(points, eps=eps, min_samples=min_size)[0]


def mixture(k: int, points: Floats) -> float:
    model = import_module("sklearn.mixture").GaussianMixture(k, random_state=0).fit(points)
    return -model.lower_bound_ * len(points)
