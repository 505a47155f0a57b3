"""Measure how often the analyses beside plain clustering claim an effect, on simulated tables.

python benchmarks/calibration_studies.py [--tables 400] [--only TEXT]
"""

import argparse
import warnings
import zlib
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from calibration import SERIES, print_heading, print_row
from numpy.random import Generator
from scenarios import L_SHAPE, even_in

import archclust as ac

Trial = Callable[[Generator], bool]
LEVEL = 0.05
#: Thirty sites of 1 to 40 rows.
SITES = np.repeat(range(30), np.geomspace(1, 40, 30).round().astype(int))


def squares(random: Generator, heaps: int, shape: float) -> gpd.GeoDataFrame:
    """Counts in 15 by 15 squares. The lower `shape` is, the more they vary by chance."""
    x, y = np.mgrid[:15, :15].reshape(2, -1)
    middles = np.array([[4, 4], [11, 10]])[:heaps] + random.uniform(-1, 1, (heaps, 2))
    means = 2 + sum(30 * np.exp(-((x - a) ** 2 + (y - b) ** 2) / 5) for a, b in middles)
    sherds = random.poisson(means * random.gamma(shape, 1 / shape, len(x)))
    return gpd.GeoDataFrame({"sherds": sherds}, geometry=shapely.box(x, y, x + 1, y + 1))


def counted(random: Generator, heaps: int, shape: float) -> bool:
    return (
        ac.cluster(squares(random, heaps, shape), count="sherds", threads=1).test.verdict != "none"
    )


def counted_sites(random: Generator) -> bool:
    sites, keywords = even_in(random, area=L_SHAPE)
    sites["sherds"] = np.ceil(random.lognormal(2, 1.2, len(sites)))
    return ac.cluster(sites, count="sherds", threads=1, **keywords).test.verdict != "none"


def spots(random: Generator, heaps: int, shape: float) -> bool:
    return bool((ac.hot_spots(squares(random, heaps, shape), "sherds")["spot"] != "none").any())


def layers(random: Generator) -> bool:
    table = pd.DataFrame(random.normal(size=(240, 2)), columns=["a", "b"])
    table["layer"] = np.repeat(range(6), 40)
    found = ac.cluster_each(table, "layer", by="a:b", threads=1)
    return bool((found.summary["verdict"] != "none").any())


def pattern(random: Generator, boundary: bool = True, clumps: int = 0) -> bool:
    finds, keywords = even_in(random, area=L_SHAPE if boundary else shapely.box(0, 0, 20, 12))
    if clumps:
        near = finds.get_coordinates().to_numpy()[:clumps] + random.normal(0, 0.1, (clumps, 2))
        finds = pd.concat([finds, gpd.GeoDataFrame(geometry=shapely.points(near))])
    return ac.ripley(finds, threads=1, **(keywords if boundary else {})).p_value <= LEVEL


def recorded_by_square(random: Generator) -> bool:
    finds = gpd.GeoSeries(shapely.points(np.floor(random.uniform(0, 10, (300, 2))) + 0.5))
    return ac.ripley(finds, boundary=shapely.box(0, 0, 10, 10), threads=1).p_value <= LEVEL


def classes(random: Generator) -> bool:
    points = np.repeat(random.uniform(0, 20, (15, 2)), 10, axis=0) + random.normal(size=(150, 2))
    kinds = random.choice(["bone", "flint"], 150, p=[0.3, 0.7])
    finds = gpd.GeoDataFrame({"kind": kinds}, geometry=shapely.points(points))
    return ac.ripley(finds, category="kind", threads=1).p_value <= LEVEL


def goods(random: Generator, which: str, shift: float = 0.0) -> bool:
    sex = np.repeat(["f", "m"], [15, 35])
    means = 3 * np.exp(shift * (sex == "f")[:, None] * np.array([1, -1, 0, 0, 0, 0]))
    table = pd.DataFrame(random.poisson(means * random.gamma(3, 1 / 3, (50, 6)))).add_prefix("g")
    found = ac.permanova(table.assign(sex=sex), "sex", by="g0:g5", metric="braycurtis", threads=1)
    return getattr(found, which) <= LEVEL


def blocked(random: Generator, is_nested: bool) -> bool:
    values = random.normal(size=(30, 3))[SITES] + random.normal(size=(len(SITES), 3))
    shares = random.integers(2, size=30) if is_nested else random.uniform(0.1, 0.9, 30)
    table = pd.DataFrame(values, columns=list("abc"))
    table = table.assign(site=SITES, group=random.random(len(SITES)) < shares[SITES])
    return ac.permanova(table, "group", by="a:c", block="site", threads=1).p_value <= LEVEL


def dates(random: Generator, shift: float = 0.0) -> bool:
    side = random.permutation(30) % 2
    ages = (random.normal(4000, 300, 30) + shift * side)[SITES] + random.normal(0, 60, len(SITES))
    table = pd.DataFrame({"side": 9.0 * side[SITES], "site": SITES, "age": ages, "error": 40})
    result = ac.cluster(table, by="side", k=2)
    return ac.compare(result, ac.Radiocarbon("age", "error"), block="site").p_value <= LEVEL


def bearings(random: Generator, kappa: float, turns: tuple[int, ...] = (0,)) -> bool:
    degrees = np.degrees(random.vonmises(0, kappa, 80)) + np.resize(turns, 80)
    table = pd.DataFrame({"bearing": degrees.round() % 360})
    return ac.cluster(table, by="bearing", angles="bearing", threads=1).test.verdict != "none"


def bearings_compared(random: Generator) -> bool:
    table = pd.DataFrame({"a": random.normal(size=60), "b": np.degrees(random.vonmises(0, 2, 60))})
    return ac.compare(ac.cluster(table, by="a", k=3, starts=1), "b", angles=True).p_value <= LEVEL


NO_EFFECT: dict[str, Trial] = {
    "`cluster_each`: any of six layers, each one cloud": layers,
    "`count`: even squares": partial(counted, heaps=0, shape=1000),
    "`count`: even squares, sherds by the potful": partial(counted, heaps=0, shape=0.5),
    "`count`: one heap": partial(counted, heaps=1, shape=1000),
    "`count`: one heap, sherds by the potful": partial(counted, heaps=1, shape=2),
    "`count`: even sites, very unequal": counted_sites,
    "`hot_spots`: any spot in even squares": partial(spots, heaps=0, shape=1000),
    "`hot_spots`: the same, sherds by the potful": partial(spots, heaps=0, shape=0.5),
    "`ripley`: even in an L-shaped trench": pattern,
    "`ripley`: even, with no boundary": partial(pattern, boundary=False),
    "`ripley`: even, recorded by square": recorded_by_square,
    "`ripley`: classes mixed alike in clumps": classes,
    "`permanova`: 15 and 35 graves": partial(goods, which="p_value"),
    "`permanova`: their dispersion": partial(goods, which="dispersion_p_value"),
    "`permanova`: sites differ, and each holds both groups": partial(blocked, is_nested=False),
    "`permanova`: sites differ, and each holds one group": partial(blocked, is_nested=True),
    "`Radiocarbon`: 30 sites of 1 to 40 dates": dates,
    "`angles`: groups in one direction": partial(bearings, kappa=4),
    "`angles`: groups in no direction": partial(bearings, kappa=0),
    "`angles`: as a criterion": bearings_compared,
}
EFFECT: dict[str, Trial] = {
    "`count`: two heaps, sherds by the potful": partial(counted, heaps=2, shape=2),
    "`hot_spots`: one heap, sherds by the potful": partial(spots, heaps=1, shape=2),
    "`ripley`: 25 finds have a close partner": partial(pattern, clumps=25),
    "`permanova`: two of six goods differ twofold": partial(goods, which="p_value", shift=0.7),
    "`Radiocarbon`: 400 years apart": partial(dates, shift=400),
    "`angles`: two directions, 90° apart": partial(bearings, kappa=15, turns=(0, 90)),
}


def outcome(name: str, trial: Trial, table: int) -> bool:
    with warnings.catch_warnings(action="ignore", category=ac.DataWarning):
        return trial(np.random.default_rng([SERIES, zlib.crc32(name.encode()), table]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=400)
    parser.add_argument("--only", default="", help="the trials whose names hold this text")
    asked = parser.parse_args()
    with ProcessPoolExecutor() as pool:
        for heading, trials, tables in (
            (("No effect", "Claimed"), NO_EFFECT, asked.tables),
            (("A real one", "Found"), EFFECT, asked.tables // 4),
        ):
            print_heading(*heading)
            for name, trial in trials.items():
                if asked.only in name:
                    claims = pool.map(partial(outcome, name, trial), range(tables), chunksize=5)
                    print_row(name, f"{np.mean([*claims]):.1%}")


if __name__ == "__main__":
    main()
