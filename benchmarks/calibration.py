"""Measure how often the randomization test is wrong, on simulated tables with default settings.

python benchmarks/calibration.py [--tables 200] [--only TEXT] [--methods kmeans,ward]
"""

import argparse
import zlib
from concurrent.futures import Executor, ProcessPoolExecutor
from functools import partial

import numpy as np
from scenarios import GRADIENTS, GROUPS, NO_GROUPS, NO_GROUPS_OTHER_KINDS, Scenario

import archclust as ac

#: Raise this after a rule is changed, so that rates come from tables that it was not fitted to.
SERIES = 2


FOR_NAMED_METHODS = (
    "Gaussian cloud, n 90",
    "Log-normal cloud",
    "Even in an L-shaped trench",
    "One heap, 60% background",
    "Overdispersed counts",
)


MAIN_METHODS = "kmeans,kmedoids,ward,average,diana"
OTHER_METHODS = (
    "single",
    "complete",
    "centroid",
    "cmeans",
    "fanny",
    "gmm",
    "spectral",
    "dbscan",
    "hdbscan",
)


def outcome(name: str, scenario: Scenario, method: str | None, table: int) -> tuple[str, int]:
    """The verdict and k for one simulated table."""
    data, keywords = scenario(np.random.default_rng([SERIES, zlib.crc32(name.encode()), table]))
    result = ac.cluster(data, method=method, seed=table, threads=1, **keywords)
    return result.test.verdict, result.k


def rates(
    pool: Executor, tables: int, name: str, scenario: Scenario, method: str | None, k: int = 1
) -> list[str]:
    """The shares of tables with any groups, with separated groups, and with `k` groups."""
    work = partial(outcome, name, scenario, method)
    verdicts, ks = map(np.array, zip(*pool.map(work, range(tables), chunksize=5), strict=True))
    return [f"{np.mean(hit):.1%}" for hit in (verdicts != "none", verdicts == "separated", ks == k)]


def print_row(*cells: str) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def print_heading(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=200)
    parser.add_argument("--only", default="", help="the scenarios whose names hold this text")
    parser.add_argument("--methods", default=MAIN_METHODS)
    asked = parser.parse_args()
    methods = asked.methods.split(",")

    def chosen(scenarios: dict) -> list:
        return [item for item in scenarios.items() if asked.only in item[0]]

    with ProcessPoolExecutor() as pool:
        measure = partial(rates, pool, asked.tables)
        print_heading("No groups", "Groups claimed", "Called separated")
        for name, scenario in chosen(NO_GROUPS | NO_GROUPS_OTHER_KINDS):
            print_row(name, *measure(name, scenario, None)[:2])
        print_heading("Gradient", "Groups or gradient, or separated", "Called separated")
        for name, scenario in chosen(GRADIENTS):
            print_row(name, *measure(name, scenario, None)[:2])
        measure = partial(rates, pool, asked.tables // 2)
        print_heading("Planted groups", "Found", "Called separated", "Right k")
        for name, (scenario, k) in chosen(GROUPS):
            print_row(name, *measure(name, scenario, None, k))
        print_heading("No groups: groups claimed by", *methods)
        for name, scenario in chosen({name: NO_GROUPS[name] for name in FOR_NAMED_METHODS}):
            print_row(name, *(measure(name, scenario, method)[0] for method in methods))
        print_heading("No groups: groups claimed by", *OTHER_METHODS)
        for name, scenario in chosen({name: NO_GROUPS[name] for name in FOR_NAMED_METHODS[:1]}):
            print_row(name, *(measure(name, scenario, method)[0] for method in OTHER_METHODS))


if __name__ == "__main__":
    main()
