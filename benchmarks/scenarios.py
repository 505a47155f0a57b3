"""Simulated tables with a known truth, for the calibration of the randomization test.

Each scenario takes a random generator and returns the data and the keywords of `ac.cluster`.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator

Case = tuple[Any, dict[str, Any]]
Scenario = Callable[[Generator], Case]

SQUARE = shapely.box(0, 0, 20, 20)
TRENCH = shapely.box(0, 0, 30, 4)
L_SHAPE = shapely.box(0, 0, 20, 4) | shapely.box(0, 0, 4, 16)
DIAGONAL = shapely.LineString([(0, 0), (20, 20)]).buffer(1.5, cap_style="flat")


def _correlated(random: Generator, rows: int, correlation: float = 0.6) -> np.ndarray:
    shared = random.normal(size=(rows, 1))
    return np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * random.normal(size=(rows, 4))


def _measured(values: np.ndarray) -> Case:
    return values, {}


def _counted(counts: np.ndarray) -> Case:
    return counts, {"kind": "counts"}


def _placed(points: np.ndarray, boundary: Any = None) -> Case:
    return gpd.GeoDataFrame(geometry=shapely.points(points)), {"boundary": boundary}


def _even(random: Generator, area: Any, rows: int) -> np.ndarray:
    points = random.uniform(area.bounds[:2], area.bounds[2:], (30 * rows, 2))
    return points[shapely.contains_xy(area, *points.T)][:rows]


def _heap(random: Generator, area: Any, middle: Any, spread: Any, rows: int) -> np.ndarray:
    points = random.normal(middle, spread, (5 * rows, 2))
    return points[shapely.contains_xy(area, *points.T)][:rows]


def _totals(random: Generator, rows: int) -> np.ndarray:
    """From 10 to 1,000 finds a row."""
    return np.round(10 ** random.uniform(1, 3, rows)).astype(int)


def gaussian(random: Generator, rows: int) -> Case:
    return _measured(40 + 5 * _correlated(random, rows))


def lognormal(random: Generator, zeros: int = 0) -> Case:
    values = 10 * np.exp(0.6 * _correlated(random, 90))
    values[random.choice(90, zeros, replace=False), random.integers(4, size=zeros)] = 0
    return _measured(values)


def rounded(random: Generator) -> Case:
    return _measured(np.round([40, 20, 7, 5] + _correlated(random, 90) * [6, 2.5, 1, 0.7]))


def even_in(random: Generator, area: Any) -> Case:
    return _placed(_even(random, area, 150), area)


def one_concentration(random: Generator, spread: tuple[float, float]) -> Case:
    return _placed(_heap(random, SQUARE, (10, 10), spread, 150), SQUARE)


def unequal_sites(random: Generator) -> Case:
    finds = np.ceil(random.lognormal(0.5, 1.3, 40)).astype(int)
    return _placed(np.repeat(_even(random, SQUARE, 40), finds, axis=0), SQUARE)


def one_population(random: Generator) -> Case:
    return _counted(random.multinomial(_totals(random, 40), random.dirichlet(np.ones(8))))


def two_populations(random: Generator) -> Case:
    shares = np.repeat([[8, 5, 3, 1, 1, 1, 1], [3, 2, 3, 6, 4, 1, 1]], 20, axis=0) / 20
    return _counted(random.multinomial(_totals(random, 40), shares))


def size_continuum(random: Generator) -> Case:
    size = random.uniform(20, 60, (90, 1))
    return _measured(size * [1, 0.5, 0.2, 0.3] + random.normal(size=(90, 4)) * [2, 1, 0.4, 0.6])


def seriation(random: Generator) -> Case:
    fashions = np.exp(-0.5 * ((random.random((60, 1)) - np.linspace(0, 1, 8)) / 0.15) ** 2)
    shares = fashions / fashions.sum(axis=1, keepdims=True)
    return _counted(random.multinomial(random.integers(50, 300, 60), shares))


def groups(random: Generator, middles: list[list[float]]) -> Case:
    return _measured(30 + np.repeat(middles, 90 // len(middles), 0) + random.normal(size=(90, 4)))


def along_trench(random: Generator) -> Case:
    return _placed(np.vstack([_heap(random, TRENCH, (x, 2), 1, 50) for x in (5, 15, 25)]), TRENCH)


def among_background(random: Generator, count: int, mistyped: int = 0) -> Case:
    middles = [(5, 5), (15, 15), (5, 15), (15, 5)][:count]
    heaps = [_heap(random, SQUARE, middle, 1.2, 140 // count) for middle in middles]
    points = np.vstack([*heaps, _even(random, SQUARE, 60)]) + 100
    wrong = random.choice(len(points), mistyped, replace=False), random.integers(2, size=mistyped)
    points[wrong] *= random.choice([0.1, 10], mistyped)
    return _placed(points)


def unequal_concentrations(random: Generator, background: int) -> Case:
    rows = {(4, 5): 70, (15, 7): 50, (9, 16): 20}
    heaps = [_heap(random, SQUARE, middle, 1.0, count) for middle, count in rows.items()]
    return _placed(np.vstack([*heaps, _even(random, SQUARE, background)]), SQUARE)


def shapes_under_size(random: Generator, transform: str | None) -> Case:
    shapes = np.repeat([[40, 20, 6, 12], [40, 15, 6, 15]], 45, axis=0)
    logs = random.normal(0, 0.3, (90, 1)) + random.normal(0, 0.05, (90, 4))
    return shapes * np.exp(logs), {"transform": transform}


def mixed_classes(random: Generator) -> Case:
    """Two heaps and a background, in all of which the classes are mixed alike."""
    finds, _ = among_background(random, 2)
    finds["class"] = random.choice(list("abcd"), len(finds), p=[0.5, 0.25, 0.15, 0.1])
    return finds, {"category": "class", "radius": 2.0}


def weighted(random: Generator, weight: float) -> Case:
    """Sites in three clumps, whose attributes are one cloud and have nothing to do with place."""
    points = np.vstack([_heap(random, TRENCH, (x, 2), 1, 44) for x in (5, 15, 25)])
    table = pd.DataFrame(40 + 5 * _correlated(random, len(points)), columns=list("abcd"))
    sites = gpd.GeoDataFrame(table, geometry=shapely.points(points))
    return sites, {"by": ["a:d", "geometry"], "location_weight": weight}


def in_regions(random: Generator) -> Case:
    return weighted(random, 0)[0], {"by": "a:d", "connectivity": "neighbors"}


def in_sequence(random: Generator) -> Case:
    levels = pd.DataFrame(one_population(random)[0], columns=list("abcdefgh"))
    return levels.assign(depth=range(40)), {"by": "a:h", "kind": "counts", "sequence": "depth"}


def unrelated_presences(random: Generator) -> Case:
    odds = random.lognormal(0, 0.7, (50, 1)) * random.lognormal(-0.7, 0.7, 12)
    return 1 * (random.random((50, 12)) < odds / (1 + odds)), {"kind": "presence"}


def mixed_columns(random: Generator) -> Case:
    table = pd.DataFrame(40 + 5 * _correlated(random, 50), columns=list("abcd"))
    table["e"], table["f"] = random.choice(list("pqr"), 50), random.choice(list("uv"), 50)
    return table, {"by": "a:f"}


def copied_rows(random: Generator) -> Case:
    """The measurements of 40 sites, repeated beside each of their finds."""
    sites = np.round(400 + 50 * _correlated(random, 40), 1)
    return _measured(np.repeat(sites, np.ceil(random.lognormal(0.5, 1, 40)).astype(int), axis=0))


def skewed(random: Generator, sign: int) -> Case:
    """Sizes with a least, or a greatest, possible value."""
    shared, own = random.weibull(1.3, (150, 1)), random.weibull(1.3, (150, 3))
    return _measured(np.round(60 + sign * 5 * (shared + 0.7 * own), 1))


def long_tailed(random: Generator) -> Case:
    return _measured(50 + 3 * _correlated(random, 100) * np.sqrt(random.exponential(size=(100, 1))))


def bounded(random: Generator) -> Case:
    """Ratios between 0 and 1, most of them near 1."""
    return _measured(np.round(1 / (1 + np.exp(-1.5 - _correlated(random, 100))), 3))


def undetected(random: Generator) -> Case:
    values = 10 * np.exp(0.6 * _correlated(random, 100))
    values[:, 0] = np.where(values[:, 0] < 7, 3.5, values[:, 0])
    return _measured(np.round(values, 1))


def percentages(random: Generator) -> Case:
    return _measured(np.round(100 * random.dirichlet([20, 8, 5, 2, 1, 0.7], 70), 1))


def overdispersed(random: Generator) -> Case:
    shares = random.dirichlet(15 * random.dirichlet(np.full(8, 2)), 40)
    return _counted(random.multinomial(_totals(random, 40), shares))


def heap_in_background(random: Generator) -> Case:
    heap = _heap(random, SQUARE, random.uniform(5, 15, 2), (1.5, 0.8), 80)
    return _placed(np.vstack([heap, _even(random, SQUARE, 120)]), SQUARE)


def winding_row(random: Generator) -> Case:
    along = random.uniform(0, 20, 140)
    return _placed(np.column_stack([along, 4 * np.cos(along / 3) + random.normal(0, 0.5, 140)]))


def parallel_sources(random: Generator) -> Case:
    offsets = np.repeat(np.outer(range(3), [3, -3, 0, 2]), 30, axis=0)
    return _measured(80 + offsets + random.normal(0, 7, (90, 1)) + random.normal(0, 0.8, (90, 4)))


def many_sources(random: Generator) -> Case:
    logs = np.repeat(random.normal(4, 0.6, (12, 5)), random.integers(6, 25, 12), axis=0)
    return _measured(np.round(np.exp(logs + random.normal(0, 0.05, logs.shape)), 1))


def ring_and_row(random: Generator) -> Case:
    angles = random.uniform(0, 2 * np.pi, 120)
    ring = [7, 12] + 4 * np.column_stack([np.cos(angles), np.sin(angles)])
    row = np.column_stack([random.uniform(3, 17, 70), np.full(70, 3)])
    finds = np.vstack([ring, row]) + random.normal(0, 0.35, (190, 2))
    return _placed(np.vstack([finds, _even(random, SQUARE, 30)]), SQUARE)


def thin_layers(random: Generator) -> Case:
    flat = _even(random, SQUARE, 300)
    heights = 0.05 * flat[:, 0] + np.repeat([0, 0.4, 0.8], 100) + random.normal(0, 0.04, 300)
    return _placed(np.column_stack([flat, heights]))[0], {"use_z": True}


NO_GROUPS: dict[str, Scenario] = {
    "Gaussian cloud, n 23": partial(gaussian, rows=23),
    "Gaussian cloud, n 90": partial(gaussian, rows=90),
    "Gaussian cloud, n 1,000": partial(gaussian, rows=1000),
    "Log-normal cloud": lognormal,
    "Log-normal cloud, 3 zeros": partial(lognormal, zeros=3),
    "Rounded to whole numbers": rounded,
    "Even in an L-shaped trench": partial(even_in, area=L_SHAPE),
    "Even in a diagonal trench": partial(even_in, area=DIAGONAL),
    "One round concentration": partial(one_concentration, spread=(2.5, 2.5)),
    "One long concentration": partial(one_concentration, spread=(4, 0.8)),
    "Even sites, very unequal finds": unequal_sites,
    "Counts from one population": one_population,
    "Skewed to the right": partial(skewed, sign=1),
    "Skewed to the left": partial(skewed, sign=-1),
    "Long tails": long_tailed,
    "Ratios near their bound": bounded,
    "A quarter below detection": undetected,
    "Percentages": percentages,
    "Overdispersed counts": overdispersed,
    "One heap, 60% background": heap_in_background,
}
NO_GROUPS_OTHER_KINDS: dict[str, Scenario] = {
    "Unconstrained, classes mixed alike": mixed_classes,
    "Location weight 0.3, clumped sites": partial(weighted, weight=0.3),
    "Location weight 0.8, clumped sites": partial(weighted, weight=0.8),
    "Contiguous regions, clumped sites": in_regions,
    "Zones, levels from one population": in_sequence,
    "Site values repeated for each find": copied_rows,
    "Unrelated presences": unrelated_presences,
    "Numbers and unrelated categories": mixed_columns,
}
GRADIENTS: dict[str, Scenario] = {
    "Flat size continuum": size_continuum,
    "Seriation": seriation,
    "One winding row of finds": winding_row,
}
#: Each with its planted number of groups.
GROUPS: dict[str, tuple[Scenario, int]] = {
    "Two groups, along the diagonal": (partial(groups, middles=[[0] * 4, [2] * 4]), 2),
    "Two groups, in one column": (partial(groups, middles=[[0] * 4, [4, 0, 0, 0]]), 2),
    "Three groups": (partial(groups, middles=[[0] * 4, [3.5, 3.5, 0, 0], [0, 3.5, 3.5, 0]]), 3),
    "Three groups in a row": (partial(groups, middles=[[0] * 4, [2.5] * 4, [5] * 4]), 3),
    "Three concentrations along a trench": (along_trench, 3),
    "Two concentrations, 30% background": (partial(among_background, count=2), 2),
    "Four concentrations, 30% background": (partial(among_background, count=4), 4),
    "Two, background and 3 mistyped": (partial(among_background, count=2, mistyped=3), 2),
    "Four, background and 3 mistyped": (partial(among_background, count=4, mistyped=3), 4),
    "Concentrations of 70, 50 and 20": (partial(unequal_concentrations, background=0), 3),
    "The same, 30% background": (partial(unequal_concentrations, background=60), 3),
    "Counts from two populations": (two_populations, 2),
    "Two shapes under size": (partial(shapes_under_size, transform=None), 2),
    "Two shapes under size, transform size": (partial(shapes_under_size, transform="size"), 2),
    "Three parallel sources": (parallel_sources, 3),
    "Twelve sources": (many_sources, 12),
    "A ring and a row, with background": (ring_and_row, 2),
    "Three thin layers": (thin_layers, 3),
}
