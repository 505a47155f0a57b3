"""Null models for attribute values. Each is fitted to the data and returns a way to draw tables."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from archclust.core import Booleans, Floats, Integers
from archclust.core.runtime.random_numbers import with_same_margins
from archclust.errors import InputError
from archclust.features.kinds import are_whole
from archclust.features.prepared import Prepared
from archclust.features.spatial.neighbors import percentages

#: Takes a generator and a number of tables, and returns (table, row, column).
Draw = Callable[[Generator, int], Floats]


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


def _draw_varied(totals: Integers, weights: Floats, generator: Generator, count: int) -> Floats:
    shares = generator.dirichlet(weights, (count, len(totals)))
    return generator.multinomial(totals, shares).astype(np.float64)


def dirichlet(sample: Prepared) -> Draw:
    """Samples whose true shares vary about one mean, as the data's do (Mosimann 1962)."""
    plain, values = multinomial(sample), sample.rows.values
    totals = np.ceil(values.sum(axis=1) - 1e-9).astype(np.int64)
    shares = values / np.maximum(values.sum(axis=1, keepdims=True), 1e-300)
    mean = shares.mean(axis=0)
    seen, sampling = shares.var(axis=0, ddof=1).sum() / (mean @ (1 - mean)), np.mean(1 / totals)
    if not seen > sampling:
        return plain
    correlation = min((seen - sampling) / (1 - sampling), 0.9)
    return partial(_draw_varied, totals, np.maximum(mean * (1 / correlation - 1), 1e-9))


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
