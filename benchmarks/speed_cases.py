"""The rows of speed.py: simulated data, archclust's public call, its peers and the targets."""

import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import speed_peers as peers
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score
from speed_peers import GLIMPSE, Peer, Timed

import archclust as ac
from archclust.core import Floats
from archclust.core.partitions.fuzzy import cmeans

DARL = Path(__file__).resolve().parents[2] / "shared/reference/tables/darl_points.csv"
LINKAGES = ("single", "complete", "average", "mcquitty", "ward", "centroid", "median")

Check = Callable[[Any, Any], tuple[bool, str]]


class Case(NamedTuple):
    """`ready` turns the data into what `run` takes, and `peer_ready` likewise; neither is timed."""

    name: str
    data: Callable[[], Any]
    run: Callable[[Any], Any]
    peers: list[Peer]
    check: Check
    ready: Callable[[Any], Any] = lambda data: data
    peer_ready: Callable[[Any], Any] = lambda data: data


def as_low(ours: Any, theirs: Any) -> tuple[bool, str]:
    excess = np.mean(ours / theirs) - 1
    return excess <= 0.005, f"objective {excess:+z.2%}"


def same(ours: Floats, theirs: Floats) -> tuple[bool, str]:
    agree = ours.shape == theirs.shape and np.allclose(ours, theirs, rtol=1e-7, atol=1e-9)
    return agree, "same" if agree else "not the same"


def tied(ours: Floats, theirs: Floats) -> tuple[bool, str]:
    """Ties allow many trees, so only the number of merges and the first of them must agree."""
    agree = len(ours) == len(theirs) and np.isclose(ours[0], theirs[0])
    return agree, f"ties; sum of heights {ours.sum() / theirs.sum() - 1:+z.1%}"


def within(tolerance: float) -> Check:
    def check(ours: Floats, theirs: Floats) -> tuple[bool, str]:
        worst = np.abs(ours[: len(theirs)] / theirs - 1).max()
        return worst <= tolerance, f"within {worst:.1%}"

    return check


def alike(ours: Any, theirs: Any) -> tuple[bool, str]:
    rand = adjusted_rand_score(ours, theirs)
    return rand >= 0.98, f"adjusted Rand {rand:.3f}"


def as_many(ours: int, theirs: Floats) -> tuple[bool, str]:
    return ours == theirs[0], f"k {ours} and {theirs[0]:.0f}"


def blobs(rows: int, columns: int, k: int, spacing: float = 3) -> Floats:
    """Gaussian blobs of deviation 1, close enough to overlap."""
    random = np.random.default_rng(0)
    centers = random.normal(0, spacing * k ** (1 / columns) / columns**0.5, (k, columns))
    return centers[random.integers(k, size=rows)] + random.normal(size=(rows, columns))


def flat_blobs() -> Floats:
    """Blobs near a plane in 8 columns. Those that fill 8 dimensions collapse under c-means."""
    random = np.random.default_rng(1)
    return blobs(100_000, 2, 8) @ random.normal(size=(2, 8)) + random.normal(size=(100_000, 8))


def darl_points() -> Floats:
    if not DARL.exists():
        return blobs(23, 4, 1)
    table = pd.read_csv(DARL)[["Length", "Width", "Thickness", "Weight"]]
    return ((table - table.mean()) / table.std()).to_numpy()


def mixed_table() -> pd.DataFrame:
    table = pd.DataFrame(blobs(5000, 12, 5)).add_prefix("v")
    for name in table.columns[8:]:
        table[name] = pd.cut(table[name], 4, labels=list("abcd")).astype(str)
    return table


def places() -> gpd.GeoDataFrame:
    return gpd.GeoDataFrame(geometry=gpd.points_from_xy(*blobs(10_000, 2, 10).T), crs=4326)


TRENCH = shapely.Polygon([(0, 0), (20, 0), (20, 6), (8, 6), (8, 15), (0, 15)])


def finds_in_trench() -> Floats:
    points = np.random.default_rng(0).uniform(0, 20, (20_000, 2))
    return points[shapely.contains_xy(TRENCH, *points.T)][:5000]


def ripley(points: Floats) -> Floats:
    finds, radii = gpd.GeoSeries(shapely.points(points)), 0.075 * np.arange(1, 51)
    return ac.ripley(finds, boundary=TRENCH, radii=radii, replicates=199).curve["k"].to_numpy()


def graves() -> pd.DataFrame:
    values = pd.DataFrame(blobs(1000, 8, 5)).add_prefix("v")
    return pd.DataFrame({"group": np.resize(list("abc"), 1000), **values})


def squares() -> gpd.GeoDataFrame:
    x, y = np.indices((100, 100)).reshape(2, -1)
    sherds = np.random.default_rng(0).poisson(3 + 2 * np.sin(x / 9) * np.sin(y / 7))
    return gpd.GeoDataFrame({"sherds": sherds}, geometry=shapely.box(x, y, x + 1, y + 1))


def dates() -> pd.DataFrame:
    random = np.random.default_rng(0)
    ages, errors = random.integers(500, 12_000, 10_000), random.integers(20, 120, 10_000)
    return pd.DataFrame({"age": ages, "error": errors})


def labels(method: str, **keywords: Any) -> Callable[[Floats], Any]:
    def run(points: Floats) -> Any:
        found = ac.cluster(points, method=method, transform="none", **keywords)
        return found.labels.to_numpy(int, na_value=-1)

    return run


AWKWARD: dict[str, Callable[[], Floats]] = {
    "lattice": lambda: np.indices((50, 100)).reshape(2, -1).T * 1.0,
    "repeated points": lambda: np.tile(blobs(250, 2, 5), (20, 1)),
    "line with growing gaps": lambda: np.outer(1.001 ** np.arange(5000), [1.0, 0.5]),
}


def cluster(data: Any, method: str, k: int, **keywords: Any) -> ac.Clustering:
    return ac.cluster(data, method=method, k=k, transform="none", **keywords)


def objective(method: str, k: int, **keywords: Any) -> Callable[[Floats], Any]:
    return lambda points: cluster(points, method, k, **keywords).objective


def randomization(
    name: str, data: Callable[[], Floats], most: int, copies: int, target: int
) -> Case:
    def run(result: ac.Clustering) -> Floats:
        ks = range(1, most + 1)
        test = ac.randomization_test(result, ks=ks, null="permute", replicates=copies, starts=5)
        return test.curve["null_median"].to_numpy()

    name = f"Randomization, {name}, {copies:,} copies, k 1–{most}, 5 starts"
    in_r = peers.in_r("kmeans", "randomization", most, copies, target=target)
    return Case(name, data, run, [in_r], as_low, ready=partial(cluster, method="kmeans", k=2))


def tree(
    method: str, size: str, data: Callable[[], Floats], peer: Peer, check: Check = same
) -> Case:
    def run(points: Floats) -> Floats:
        return np.sort(np.asarray(cluster(points, method, 10).tree)[:, 2])

    return Case(f"{method} tree, {size}", data, run, [peer], check)


def matrix(name: str, data: Callable[[], Any], peer: Peer, **keywords: Any) -> Case:
    def run(table: Any) -> Floats:
        return ac.distances(table, **keywords).condensed[:GLIMPSE].copy()

    return Case(name, data, run, [peer], same)


def cmeans_per_iteration(points_and_iterations: tuple[Floats, int]) -> Timed:
    """The whole public call, divided by its iterations over all rows."""
    points, iterations = points_and_iterations
    started = time.perf_counter()
    answer = cluster(points, "cmeans", 8, fuzziness=2, starts=1).objective
    return Timed((time.perf_counter() - started) / iterations, answer)


CASES = [
    randomization(
        "Darl points 23×4" if DARL.exists() else "simulated 23×4", darl_points, 10, 2000, 25
    ),
    randomization("500×2", partial(blobs, 500, 2, 5), 15, 200, 10),
    Case(
        "k-means 1M×2, k 20, 10 starts",
        partial(blobs, 1_000_000, 2, 20),
        objective("kmeans", 20, starts=10),
        [peers.kmeans(20, target=8)],
        as_low,
    ),
    Case(
        "k-means 100k×16, k 10, 10 starts",
        partial(blobs, 100_000, 16, 10),
        objective("kmeans", 10, starts=10),
        [peers.kmeans(10, target=2, intel=True), peers.kmeans(10, target=6)],
        as_low,
    ),
    Case(
        "k-medoids 10k×8, k 10",
        partial(blobs, 10_000, 8, 10),
        objective("kmedoids", 10),
        [peers.fasterpam(10, target=2.5, ready=False)],
        as_low,
    ),
    Case(
        "k-medoids, ready matrix of 10k, k 10",
        lambda: cdist(*[blobs(10_000, 8, 10)] * 2),
        lambda distances: ac.cluster(distances, method="kmedoids", k=10).objective,
        [peers.fasterpam(10, target=2, ready=True)],
        as_low,
        ready=ac.Distances.from_frame,
    ),
    *(
        tree(method, "10k×8", partial(blobs, 10_000, 8, 10), peers.fastcluster(method, target))
        for method, target in [("average", 2.5), ("complete", 2.5), ("ward", 2), ("centroid", 2)]
    ),
    tree("ward", "6k×30", partial(blobs, 6000, 30, 10), peers.fastcluster("ward", 2, "linkage")),
    tree("ward", "50k×2", partial(blobs, 50_000, 2, 20), peers.fastcluster("ward", 40)),
    *(
        tree(
            method,
            f"{shape}, 5k",
            data,
            peers.fastcluster(method, 1),
            tied if shape == "lattice" and method != "single" else same,
        )
        for shape, data in AWKWARD.items()
        for method in LINKAGES
    ),
    tree(
        "single",
        "1M×2",
        partial(blobs, 1_000_000, 2, 20),
        Peer("quitefastmst", "quitefastmst", peers.spanning_tree, 2),
    ),
    tree("diana", "2,000×8", partial(blobs, 2000, 8, 10), peers.in_r("diana", "diana", target=150)),
    Case(
        "FANNY 1,000×8, k 5, exponent 1.3",
        partial(blobs, 1000, 8, 5, spacing=5),
        objective("fanny", 5, fuzziness=1.3),
        [peers.in_r("fanny", "fanny", 5, 1.3, target=20)],
        as_low,
    ),
    Case(
        "c-means 100k×8, k 8, per iteration",
        flat_blobs,
        cmeans_per_iteration,
        [Peer("scikit-fuzzy", "skfuzzy", partial(peers.cmeans, 8), 15)],
        as_low,
        ready=lambda points: (points, cmeans(points, 8, starts=1).iterations),
    ),
    matrix(
        "Gower matrix 5,000×12",
        mixed_table,
        peers.in_r("daisy", "daisy", GLIMPSE, target=40),
        by="v0:v11",
        metric="gower",
    ),
    matrix(
        "Euclidean matrix 10k×8",
        partial(blobs, 10_000, 8, 10),
        Peer("SciPy `pdist`", "scipy.spatial", peers.euclidean, 2),
        transform="none",
    ),
    matrix(
        "Great-circle matrix 10k",
        places,
        Peer("scikit-learn", "sklearn.metrics", peers.great_circle, 4),
    ),
    Case(
        "Silhouette 20k×8",
        partial(blobs, 20_000, 8, 10),
        lambda result: ac.silhouette(result).to_numpy(),
        [Peer("scikit-learn", "sklearn.metrics", peers.silhouette, 10)],
        same,
        ready=partial(cluster, method="kmeans", k=10),
        peer_ready=lambda points: (points, cluster(points, "kmeans", 10).labels.to_numpy(int)),
    ),
    Case(
        "HDBSCAN 60k×2, min_size 100",
        partial(blobs, 60_000, 2, 8, spacing=6),
        labels("hdbscan", min_size=100, k=None),
        [Peer("fast_hdbscan", "fast_hdbscan", partial(peers.hdbscan, 100), 2)],
        alike,
    ),
    Case(
        "DBSCAN 200k×2, eps 0.05, min_size 20",
        partial(blobs, 200_000, 2, 8),
        labels("dbscan", eps=0.05, min_size=20, k=None),
        [Peer("dbscan", "dbscan", partial(peers.dbscan, 0.05, 20), 2)],
        alike,
    ),
    Case(
        "Gaussian mixture 5,000×6, k 5, one start",
        partial(blobs, 5000, 6, 5),
        objective("gmm", 5, starts=1),
        [Peer("scikit-learn", "sklearn.mixture", partial(peers.mixture, 5), 4)],
        as_low,
    ),
    *(
        Case(
            f"{name} 300×6, test included",
            partial(blobs, 300, 6, 3, spacing=7),
            lambda points, method=method: ac.cluster(points, method=method).k,
            [peers.in_r("Mclust", "Mclust", target=target)],
            as_many,
        )
        for name, method, target in [("The default answer", None, 5), ("gmm, k chosen,", "gmm", 6)]
    ),
    Case(
        "Ripley's K, 5,000 points in a polygon, 199 simulations",
        finds_in_trench,
        ripley,
        [peers.in_r("envelope", "envelope", 3, target=10, times=50)],  # 4 patterns of the 200
        within(0.002),
    ),
    Case(
        "PERMANOVA 1,000×8, 999 permutations",
        graves,
        lambda table: np.array(
            [ac.permanova(table, "group", by="v0:v7", transform="none").pseudo_f]
        ),
        [peers.in_r("adonis2", "adonis2", target=10)],
        same,
    ),
    Case(
        "Gi* 10k squares, 999 permutations",
        squares,
        lambda layer: ac.hot_spots(layer, "sherds", permutations=999)["z"].to_numpy(),
        [Peer("esda", "esda", peers.hot_spots, 2)],
        same,
    ),
    Case(
        "Calibrating 10k radiocarbon dates",
        dates,
        lambda table: ac.calibrate(table, ac.Radiocarbon("age", "error"))["median"].to_numpy(),
        [Peer("iosacal", "iosacal", peers.calibrated, 20)],
        within(0.005),
    ),
]
