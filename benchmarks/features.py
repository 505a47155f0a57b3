"""Time every feature, through Python and the command, on simulated finds of growing number.

python benchmarks/features.py [--rows 100,10000,1000000] [--only TEXT]
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import archclust as ac
from archclust.methods import METHODS

#: A feature's name, the most rows that it is timed on, and a call that sets it up untimed.
Feature = tuple[str, int, Callable[[], Callable[[], Any]]]

ALL = 1_000_000
LINEAR = ("concentrations", "kmeans", "ward", "single", "dbscan", "hdbscan")
MEASUREMENTS = ["length", "width", "thickness", "weight"]
WARES = [f"ware_{number}" for number in range(8)]


def simulated_finds(rows: int) -> pd.DataFrame:
    """Five concentrations in longitude and latitude, each with its own sizes and wares."""
    random = np.random.default_rng(rows)
    group = random.integers(5, size=rows)
    place = random.uniform((10, 40), (20, 46), (5, 2))[group] + random.normal(0, 0.3, (rows, 2))
    sizes = random.uniform(2, 4, (5, 4))[group] + random.normal(0, 0.15, (rows, 4))
    counts = random.poisson(30 * random.dirichlet(np.ones(8) / 2, 5)[group])
    columns = {
        "find_id": [f"F{row}" for row in range(rows)],
        "site": random.integers(max(rows // 50, 10), size=rows),
        "material": np.array(["flint", "bone", "clay"])[(group + random.poisson(0.6, rows)) % 3],
        "age": np.round(random.normal(4000 + 100 * group, 300)),
        "error": 40,
        **dict(zip(["lon", "lat"], place.round(6).T, strict=True)),
        **dict(zip(MEASUREMENTS, np.exp(sizes).round(1).T, strict=True)),
        **dict(zip(WARES, counts.T, strict=True)),
    }
    return pd.DataFrame(columns)


def write_finds(rows: int, path: Path) -> None:
    simulated_finds(rows).to_csv(path, index=False)


def python_features(path: Path) -> Iterator[Feature]:
    finds = cache(lambda: ac.read(path))
    areas = cache(lambda: ac.cluster(finds()))
    types = cache(lambda: ac.cluster(finds(), by=MEASUREMENTS, k=5))

    def of(subject: Callable[[], Any], call: Callable[..., Any], *given: Any, **named: Any) -> Any:
        return lambda: partial(call, subject(), *given, **named)

    def awkward(shape: str) -> np.ndarray:
        random, rows = np.random.default_rng(0), len(finds())
        if shape == "wide":
            return random.normal(size=(rows, 100)) + random.integers(3, size=(rows, 1))
        return np.round(random.normal(0, 4 if shape == "repeated" else rows**0.5 / 6, (rows, 2)))

    yield "read CSV", ALL, of(lambda: path, ac.read)
    sites = pd.DataFrame({"site": range(ALL // 50), "period": "late"})
    yield "join by key", ALL, of(finds, ac.join, sites, on="site")
    yield "assemblages", ALL, of(finds, ac.assemblages, unit="site", category="material")
    for name, method in METHODS.items():
        by = {"by": WARES, "kind": "presence", "transform": "presence"} if name == "mona" else {}
        most = ALL if name in LINEAR else min(10_000, method.most_rows or ALL)
        yield f"{name}, k auto", most, of(finds, ac.cluster, method=name, **by)
    for name, keywords in {
        "measurements": {"by": MEASUREMENTS},
        "log, zscore, pca": {"by": MEASUREMENTS, "transform": ["log", "zscore", "pca"]},
        "counts": {"by": WARES, "kind": "counts"},
        "Gower": {"by": [*MEASUREMENTS, "material"]},
        "location weight": {"by": [*MEASUREMENTS, "geometry"]},
    }.items():
        yield f"{name}, k auto", ALL, of(finds, ac.cluster, **keywords)
    yield "unconstrained, k auto", 10_000, of(finds, ac.cluster, category="material", radius=5000)
    yield (
        "regions, k 20",
        10_000,
        of(finds, ac.cluster, by=MEASUREMENTS, connectivity="neighbors", k=20),
    )
    for shape in ("repeated", "gridded"):
        for name in ("kmeans", "ward", "single"):
            yield (
                f"{name}, {shape}, k 8",
                ALL,
                of(partial(awkward, shape), ac.cluster, method=name, k=8),
            )
    yield "kmeans, 100 columns, k auto", 10_000, of(partial(awkward, "wide"), ac.cluster)
    yield "kmeans, k 100", ALL, of(finds, ac.cluster, k=100)
    yield "distances", 10_000, of(finds, ac.distances)
    yield "percolation", ALL, of(finds, ac.percolation)
    yield "cluster_each, three classes", ALL, of(finds, ac.cluster_each, "material")
    yield "count", ALL, of(finds, ac.cluster, count="ware_0")
    yield "hot_spots", ALL, of(finds, ac.hot_spots, "weight")
    yield "ripley", ALL, of(finds, ac.ripley)
    yield "permanova", ALL, of(finds, ac.permanova, "material", by=MEASUREMENTS)
    yield "compare, radiocarbon", ALL, of(areas, ac.compare, ac.Radiocarbon("age", "error"))
    yield "compare, two criteria", ALL, of(areas, ac.compare, ["material", "age"])
    yield "describe", ALL, of(types, ac.describe)
    yield "silhouette", 10_000, of(types, ac.silhouette)
    yield "stability", ALL, of(types, ac.stability)
    yield "assign", ALL, lambda: partial(ac.assign, types(), finds())
    for suffix in ("csv", "gpkg", "geojson", "shp", "kml", "xlsx"):
        most = ALL if suffix in ("csv", "gpkg") else 10_000
        yield (
            f"write {suffix}",
            most,
            of(areas, ac.write, path.with_name(f"out.{suffix}"), overwrite=True),
        )
    yield "map", ALL, of(areas, lambda result: ac.explore(result).get_root().render())
    yield "plan, PNG", ALL, of(areas, lambda result: ac.plot.render("plan", result, "png"))
    yield "report", ALL, of(areas, ac.report, path.with_name("report.html"), overwrite=True)


def time_call(call: Callable[[], Any]) -> str:
    """Seconds. What is quick, or had to compile, runs twice."""
    seconds = []
    while len(seconds) < 2 and sum(seconds) < 8:
        start = time.perf_counter()
        call()
        seconds.append(time.perf_counter() - start)
    return f"{min(seconds):.3g}"


def time_command(*words: object) -> str:
    """Seconds and peak memory of the command, in the better of two runs: the first may compile."""
    runs = []
    for _ in range(2):
        start = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, "-m", "archclust", *map(str, words)], stdout=subprocess.DEVNULL
        )
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            return "failed"
        runs.append((time.perf_counter() - start, usage.ru_maxrss / 1e6))
    return "{:.3g} ({:.2f} GB)".format(*min(runs))


def commands(path: Path) -> Iterator[tuple[str, list[object]]]:
    run = ["run", path, "-o", path.with_name("out"), "--overwrite", "--compare", "material,age"]
    yield "`inspect`", ["inspect", path]
    yield "`run`", run
    for method in ("kmeans", "hdbscan"):
        yield f"`run --method {method}`", [*run, "--method", method]
    yield "`run --by` measurements", [*run, "--by", "length:weight"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="100,10000,1000000")
    parser.add_argument("--only", default="", help="the features whose names hold this text")
    asked = parser.parse_args()
    sizes = [int(rows) for rows in asked.rows.split(",")]
    warnings.simplefilter("ignore")
    cells: dict[str, dict[int, str]] = {}

    def record(name: str, rows: int, measure: Callable[[], str]) -> None:
        if asked.only in name:
            cells.setdefault(name, {})[rows] = found = measure()
            print(f"{name}, {rows:,} rows: {found}", file=sys.stderr)

    with tempfile.TemporaryDirectory() as folder:
        paths = {rows: Path(folder, f"finds_{rows}.csv") for rows in sizes}
        # A command's peak memory starts at this process's, which must stay small until they end.
        with ProcessPoolExecutor(1) as pool:
            list(pool.map(write_finds, sizes, paths.values()))
        for rows, path in paths.items():
            for name, words in commands(path):
                record(name, rows, partial(time_command, *words))
        for rows, path in paths.items():
            for name, most, set_up in python_features(path):
                if rows <= most:
                    record(name, rows, lambda set_up=set_up: time_call(set_up()))
    print(f"| Seconds | {' | '.join(f'{rows:,} rows' for rows in sizes)} |")
    print("| --- " * (len(sizes) + 1) + "|")
    for name, found in cells.items():
        print(f"| {name} | {' | '.join(found.get(rows, '') for rows in sizes)} |")


if __name__ == "__main__":
    main()
