"""Null models for attribute values. Each is fitted to the data and returns a way to draw tables."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from numpy.random import Generator

from archclust.core import Booleans, Floats, Integers
from archclust.core.runtime.random_numbers import with_same_margins
from archclust.errors import InputError
from archclust.features.kinds import are_whole
from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe
from archclust.features.spatial.neighbors import percentages

#: Takes a generator and a number of tables, and returns (table, row, column).
Draw = Callable[[Generator, int], Floats]


#: Rows are copies where the distinct ones are at least this many, under this share of all, and
#: this many recording units apart. Calibrated by benchmarks/calibration.py.
_LEAST_ORIGINALS, _ORIGINAL_SHARE, _ISOLATED_UNITS = 8, 0.8, 3


def shuffled_columns(values: Floats, generator: Generator, count: int) -> Floats:
    """Each column in an order of its own. Missing values stay where they are."""
    tables = np.repeat(values[None], count, axis=0)
    for column, cells in enumerate(values.T):
        present = ~np.isnan(cells) if np.isnan(cells).any() else slice(None)
        tables[:, present, column] = generator.permuted(tables[:, present, column], axis=1)
    return tables


def permute(sample: Prepared) -> Draw:
    return partial(shuffled_columns, sample.rows.values)


def square_root(covariance: Floats) -> Floats:
    """A matrix that turns rows of standard normal values into rows with this covariance."""
    spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-300))
    variances, axes = np.linalg.eigh(covariance / spread / spread[:, None])
    return np.sqrt(np.maximum(variances, 0))[:, None] * axes.T * spread


def recording_unit(cells: Floats) -> float:
    """The round step, such as 0.1 or 5, of which every value is a multiple; or 0 if none."""
    finest = 10.0 ** (np.floor(np.log10(np.abs(cells).max() or 1.0)) - 6)
    steps = np.round(cells / finest)
    if np.abs(cells / finest - steps).max() > 0.01:
        return 0.0
    common = np.gcd.reduce(steps.astype(np.int64)) or 1
    return float(
        finest * max(s * 10**p for s in (1, 5) for p in range(7) if common % (s * 10**p) == 0)
    )


def _logs(cells: Floats) -> Floats:
    """Logarithms, with zeros at half the least positive value."""
    return np.log(np.maximum(cells, np.nanmin(cells[cells > 0]) / 2))


def _is_lognormal(cells: Floats, forced: bool) -> bool:
    """Whether a log-normal is likelier than a normal."""
    if cells.min() < 0 or cells.min() == cells.max():
        return False
    logs = _logs(cells)
    return forced or bool(np.log(logs.std()) + logs.mean() < np.log(cells.std()))


@dataclass(frozen=True, eq=False)
class _Cloud:
    """One cloud of the numeric columns, recorded as the data were. Other columns are shuffled."""

    values: Floats
    numeric: Booleans
    mean: Floats
    root: Floats
    on_logs: Booleans
    units: Floats
    floors: Floats

    def __call__(self, generator: Generator, count: int) -> Floats:
        shape = (count, len(self.values), len(self.mean))
        numbers = generator.standard_normal(shape) @ self.root + self.mean
        for column, (unit, floor) in enumerate(zip(self.units, self.floors, strict=True)):
            cells = np.exp(numbers[..., column]) if self.on_logs[column] else numbers[..., column]
            numbers[..., column] = np.maximum(
                np.rint(cells / unit) * unit if unit else cells, floor
            )
        tables = numbers
        if not self.numeric.all():
            tables = np.empty((count, *self.values.shape))
            tables[..., self.numeric] = numbers
            others = self.values[:, ~self.numeric]
            tables[..., ~self.numeric] = shuffled_columns(others, generator, count)
        tables[:, np.isnan(self.values)] = np.nan
        return tables


def gaussian(sample: Prepared) -> Draw:
    """One cloud. Copies of a row, as of a site's values beside each of its finds, move together."""
    recipe, values = sample.recipe, sample.rows.values
    _, first_rows, of_row = np.unique(np.nan_to_num(values), True, True, axis=0)
    if _LEAST_ORIGINALS <= len(first_rows) < _ORIGINAL_SHARE * len(values):
        cloud = _fit_cloud(recipe, values[first_rows])
        if _are_isolated(cloud):
            return partial(_draw_copies, cloud, of_row.ravel())
    return _fit_cloud(recipe, values)


def _are_isolated(cloud: _Cloud) -> bool:
    """Whether distinct rows lie many recording units apart, so that equal ones are no accident."""
    from scipy.spatial import KDTree

    if not cloud.numeric.any():
        return False
    numbers = np.nan_to_num(cloud.values[:, cloud.numeric])
    steps = numbers / np.where(cloud.units > 0, cloud.units, 1e-12)
    return bool(np.median(KDTree(steps).query(steps, [2], p=np.inf)[0]) > _ISOLATED_UNITS)


def _draw_copies(draw: Draw, of_row: Integers, generator: Generator, count: int) -> Floats:
    return draw(generator, count)[:, of_row]


def _fit_cloud(recipe: Recipe, values: Floats) -> _Cloud:
    numeric = np.array([variable.role == "number" for variable in recipe.variables])
    numeric &= (~np.isnan(values)).sum(axis=0) > 2
    positive, counted = recipe.columns_needing("positive"), recipe.columns_needing("total")
    scaled = values[:, numeric].copy()
    on_logs, (units, floors) = np.zeros(numeric.sum(), bool), np.zeros((2, numeric.sum()))
    for place, column in enumerate(np.flatnonzero(numeric)):
        cells = values[~np.isnan(values[:, column]), column]
        on_logs[place] = _is_lognormal(cells, forced=recipe.traits.on_logs)
        units[place] = recording_unit(cells)
        floors[place] = 0.0 if column in counted else -np.inf
        if column in positive:
            floors[place] = max(cells.min() / 2, units[place])
        if on_logs[place]:
            scaled[:, place] = _logs(scaled[:, place])
    covariance = np.nan_to_num(pd.DataFrame(scaled).cov().to_numpy())
    # Rounding adds a twelfth of the unit squared (Sheppard), and null tables are rounded again.
    added = np.where(on_logs, 0, np.minimum(units**2 / 12, covariance.diagonal() / 2))
    root = square_root(covariance - np.diag(added))
    return _Cloud(values, numeric, np.nanmean(scaled, axis=0), root, on_logs, units, floors)


def _draw_box(
    low: Floats, high: Floats, axes: Floats, floors: Floats, generator: Generator, count: int
) -> Floats:
    return np.maximum(generator.uniform(low, high, (count, *floors.shape)) @ axes, floors)


def box(sample: Prepared) -> Draw:
    """Uniform in the box along the principal axes (Tibshirani et al. 2001)."""
    recipe, values = sample.recipe, sample.rows.values
    if np.isnan(values).any() or any(variable.is_category for variable in recipe.variables):
        raise InputError('null="uniform" needs numbers with none missing. Use null="gaussian".')
    spread = np.where(values.std(axis=0) > 0, values.std(axis=0), 1.0)
    axes = np.linalg.eigh(np.atleast_2d(np.cov((values / spread).T)))[1]
    scores = values / spread @ axes
    floors = np.full(values.shape, -np.inf)
    for column in (*recipe.columns_needing("positive"), *recipe.columns_needing("total")):
        floors[:, column] = values[:, column].min() / 2
    return partial(_draw_box, scores.min(axis=0), scores.max(axis=0), axes.T * spread, floors)


def _draw_counts(totals: Integers, pooled: Floats, generator: Generator, count: int) -> Floats:
    return generator.multinomial(totals, pooled, (count, len(totals))).astype(np.float64)


def holds_counts(sample: Prepared) -> bool:
    """Whether the values could have been drawn one find at a time."""
    values = sample.rows.values
    has_categories = any(variable.is_category for variable in sample.recipe.variables)
    return are_whole(values) and not has_categories and not np.isnan(values).any()


def multinomial(sample: Prepared) -> Draw:
    if not holds_counts(sample):
        raise InputError('null="multinomial" needs counts with none missing. Use null="gaussian".')
    values = sample.rows.values
    totals = np.ceil(values.sum(axis=1) - 1e-9).astype(np.int64)
    return partial(_draw_counts, totals, values.sum(axis=0) / values.sum())


def _draw_presence(presence: Booleans, generator: Generator, count: int) -> Floats:
    return with_same_margins(presence, generator.integers(2**62, size=count)).astype(np.float64)


def margins(sample: Prepared) -> Draw:
    values = sample.rows.values
    if not sample.recipe.traits.is_presence or np.isnan(values).any():
        raise InputError('null="margins" needs presence and absence with none missing.')
    return partial(_draw_presence, values > 0)


def holds_presences(sample: Prepared) -> bool:
    """Whether the distance sees only presence and absence."""
    return sample.space.metric != "gower"


def describe_cloud(sample: Prepared) -> str | None:
    """What `gaussian` does to a table that has more than numbers."""
    are_numbers = [variable.role == "number" for variable in sample.recipe.variables]
    if all(are_numbers):
        return None
    numbers = " and the numbers drawn from one bell-shaped cloud" if any(are_numbers) else ""
    return f"the categories shuffled{numbers}"


def _draw_mixes(members: Any, classes: Any, generator: Generator, count: int) -> Floats:
    counts = [members @ classes[generator.permutation(len(classes))] for _ in range(count)]
    return percentages(np.array(counts, np.float64))


def shuffle(sample: Prepared) -> Draw:
    """Classes are shuffled among the finds before they are smoothed, never after."""
    finds = sample.recipe.neighborhoods
    if finds is None:
        raise InputError('null="shuffle" is for unconstrained clustering (category and radius).')
    classes = np.eye(finds.class_count, dtype=np.float32)[finds.classes]
    return partial(_draw_mixes, finds.members(sample.rows.places), classes)
