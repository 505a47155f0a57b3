"""Measure how often `compare` and `brainerd_robinson` claim a link, on simulated tables.

python benchmarks/calibration_criteria.py [--tables 400]
"""

import argparse
import zlib
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import geopandas as gpd
import numpy as np
import pandas as pd

import archclust as ac
from archclust.core import Floats, Integers

LEVEL = 0.05
CRITERIA = {"Category": "ware", "Number": "age", "Date range": "start..end"}
#: Thirty sites of 1 to 100 finds.
UNEQUAL = np.geomspace(1, 100, 30).round().astype(int)


class Scenario(NamedTuple):
    """Finds at sites, each with a hidden value from which the three criteria are made.

    Attributes
    ----------
    sizes
        The finds at each site.
    by_site
        The share of the hidden value's variance that a site's finds have in common.
    length_by_site
        The same for the length by which the finds are clustered. None clusters them by location.
    link
        How far one of the three clusters is shifted in the hidden value, in deviations.
    large_sites_together
        Whether the sites lie from west to east by size, so that clusters differ in it.
    """

    sizes: Integers
    by_site: float = 0.0
    length_by_site: float | None = None
    link: float = 0.0
    large_sites_together: bool = False


NO_LINK = {
    "60 independent finds": Scenario(np.ones(60, int)),
    "Criterion constant within sites": Scenario(UNEQUAL, 1.0),
    "Criterion correlated within sites": Scenario(UNEQUAL, 0.3),
    "Strongly so, and the large sites in one cluster": Scenario(UNEQUAL, 0.8, None, 0, True),
    "Criterion free of site, and the large sites in one cluster": Scenario(
        UNEQUAL, 0, None, 0, True
    ),
    "Clusters vary within sites, criterion constant": Scenario(UNEQUAL, 1.0, 0.5),
    "Clusters and criterion both correlated within sites": Scenario(UNEQUAL, 0.3, 0.5),
}
LINK = {
    "60 independent finds, shift 1.5": Scenario(np.ones(60, int), link=1.5),
    "Criterion varies within 36 grid squares, shift 0.7": Scenario(np.full(36, 10), link=0.7),
    "Criterion correlated within sites, shift 1.5": Scenario(UNEQUAL, 0.3, link=1.5),
    "Clusters and criterion vary within sites, shift 0.7": Scenario(UNEQUAL, 0.3, 0.5, link=0.7),
}


def _correlated(site: Integers, share: float, rng: np.random.Generator) -> Floats:
    common = rng.normal(size=site[-1] + 1)[site]
    return np.sqrt(share) * common + np.sqrt(1 - share) * rng.normal(size=len(site))


def _finds(scenario: Scenario, rng: np.random.Generator) -> tuple[gpd.GeoDataFrame, Integers]:
    site = np.repeat(np.arange(len(scenario.sizes)), scenario.sizes)
    x, y = rng.uniform(0, 100, (2, len(scenario.sizes)))
    x = 5 * np.sort(x) if scenario.large_sites_together else x
    length = _correlated(site, scenario.length_by_site or 0.0, rng)
    return gpd.GeoDataFrame({"length": length}, geometry=gpd.points_from_xy(x[site], y[site])), site


def criteria_p_values(scenario: Scenario, rng: np.random.Generator) -> list[float | None]:
    """The p-value of each kind of criterion, for one simulated table."""
    finds, site = _finds(scenario, rng)
    by = "geometry" if scenario.length_by_site is None else "length"
    hidden = _correlated(site, scenario.by_site, rng)
    result = ac.cluster(finds, by=by, k=3)
    hidden += scenario.link * (result.codes == rng.integers(3))
    age = np.exp(hidden) * 500
    ware = np.array([*"ABCDEF"])[np.digitize(hidden, [-2, -1, 0, 1, 2])]
    start = age // 200 * 200 - 1000
    finds = finds.assign(
        ware=ware, age=age, start=start, end=start + np.where(ware < "D", 400, 200)
    )
    result = replace(result, prepared=replace(result.prepared, table=finds))
    found = ac.compare(result, list(CRITERIA.values()))
    return [comparison.p_value for comparison in found]


def segregation_p_values(
    sizes: Integers, by_site: float, trend: float, rng: np.random.Generator
) -> list[float | None]:
    """Clusters of a length, which rises by `trend` deviations from west to east, and location."""
    finds = _finds(Scenario(sizes, length_by_site=by_site), rng)[0]
    finds["length"] += trend * finds.geometry.x / 100
    return [ac.compare(ac.cluster(finds, by="length", k=3), "geometry").p_value]


def similarity_p_values(
    sizes: tuple[int, int], change: float, rng: np.random.Generator
) -> list[float | None]:
    """Two samples of ten types. In the second, the share `change` is of another mix."""
    shares, other = rng.dirichlet(np.full(10, 0.7), 2)
    mixes = shares, (1 - change) * shares + change * other
    counts = [rng.multinomial(size, mix) for size, mix in zip(sizes, mixes, strict=True)]
    p_values = ac.brainerd_robinson(counts).p_values
    return [None if p_values is None else p_values.iloc[0, 1]]


Trial = Callable[[np.random.Generator], list[float | None]]

OTHERS_NO_LINK: dict[str, Trial] = {
    "Location: 100 independent finds": partial(segregation_p_values, np.ones(100, int), 0, 0),
    "Location: clusters correlated within sites": partial(segregation_p_values, UNEQUAL, 0.5, 0),
    "Brainerd-Robinson: 8 and 2,000 finds": partial(similarity_p_values, (8, 2000), 0),
    "Brainerd-Robinson: 100 and 10,000 finds": partial(similarity_p_values, (100, 10_000), 0),
}
OTHERS_LINK: dict[str, Trial] = {
    "Location: 100 finds, a trend of 4": partial(segregation_p_values, np.ones(100, int), 0, 4),
    "Brainerd-Robinson: 100 and 10,000 finds, half of another mix": partial(
        similarity_p_values, (100, 10_000), 0.5
    ),
}


def claims(name: str, test_options: Trial, tables: int) -> Floats:
    """The share of tables in which each of the trial's p-values is significant."""
    rngs = (np.random.default_rng([zlib.crc32(name.encode()), table]) for table in range(tables))
    return (
        (pd.DataFrame([test_options(rng) for rng in rngs], dtype=float) <= LEVEL).mean().to_numpy()
    )


def print_table(heading: list[str], trials: dict[str, Trial], tables: int) -> None:
    print(f"\n| {' | '.join(heading)} |\n{'| --- ' * len(heading)}|")
    for name, test_options in trials.items():
        rates = " | ".join(f"{rate:.1%}" for rate in claims(name, test_options, tables))
        print(f"| {name} | {rates} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400)
    tables = parser.parse_args().tables
    for title, scenarios in (("No link", NO_LINK), ("A real link", LINK)):
        trials: dict[str, Trial] = {
            name: partial(criteria_p_values, scenario) for name, scenario in scenarios.items()
        }
        print_table([title, *CRITERIA], trials, tables)
    print_table(["No link or difference", "Claimed"], OTHERS_NO_LINK, tables)
    print_table(["A real one", "Found"], OTHERS_LINK, tables)


if __name__ == "__main__":
    main()
