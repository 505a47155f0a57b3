"""The null model for measurements: one cloud, as skewed and as long-tailed as the data.

Each column is made bell-shaped by a shifted power (Box & Cox 1964). What skew remains along the
principal axes is that of gamma distributions, and what kurtosis remains (Mardia 1970) comes of a
log-normal scale for each row. Each of these has a single peak.
"""

from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import boxcox, ndtr, ndtri

from archclust.core import Booleans, Floats, Integers
from archclust.evaluation.randomization.null_angles import with_angles
from archclust.evaluation.randomization.null_values import Draw, shuffled_columns, square_root
from archclust.features import recording
from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe

#: A column's bound may lie this many standard deviations beyond its least or greatest value.
_BOUNDS = (0.03, 0.1, 0.3, 1.0, 3.0)
#: Logarithms suit a long tail; the cube and square roots suit shorter ones, as of a gamma.
_POWERS = (0.0, 1 / 3, 1 / 2)
#: Skew and kurtosis count from this many standard errors. No axis is more skewed than this.
_STANDARD_ERRORS, _MOST_SKEW = 1.5, 2.0
#: Rows are parts of a whole where their totals vary by under this share.
_CLOSED = 0.01
_LEAST_VALUES = 10


class _Bend(NamedTuple):
    """The Box-Cox transform of `sign * x + shift`. A sign of 0 leaves the values as they are."""

    sign: float = 0.0
    shift: float = 0.0
    power: float = 0.0

    def there(self, cells: Floats) -> Floats:
        return (
            self.sign * boxcox(self.sign * cells + self.shift, self.power) if self.sign else cells
        )

    def log_slope(self, cells: Floats) -> float:
        return (
            (self.power - 1) * np.log(self.sign * cells + self.shift).mean() if self.sign else 0.0
        )

    def back(self, bent: Floats) -> Floats:
        if not self.sign:
            return bent
        bent = self.sign * bent
        beyond = np.abs(1 + self.power * bent) ** (1 / self.power) if self.power else np.exp(bent)
        return self.sign * (beyond - self.shift)


def _best_bend(cells: Floats) -> _Bend:
    """The transform under which the cells are likeliest normal. A few round values show none."""
    spread = cells.std()
    if len(np.unique(cells)) < _LEAST_VALUES:
        return _Bend()
    bends = [
        _Bend(sign, bound * spread - (sign * cells).min(), power)
        for sign in (1, -1)
        for bound in _BOUNDS
        for power in _POWERS
    ]
    costs = np.full(len(bends), 1.5 / len(cells))
    if cells.min() > 0:  # The plain logarithm has no parameter to pay for.
        bends, costs = [*bends, _Bend(1)], np.append(costs, 0)
    signs, shifts, powers = np.array(bends).T[..., None]
    beyond = signs * cells + shifts
    costs += np.log(boxcox(beyond, powers).std(axis=1)) + ((1 - powers) * np.log(beyond)).mean(1)
    return bends[costs.argmin()] if costs.min() < np.log(spread) else _Bend()


@dataclass(frozen=True)
class _Column:
    """The way between a column's values and standard normal scores.

    `floor_share` of the rows hold the value `floor`. No value is drawn outside `limits`.
    `rounding` is the share of the scores' variance that comes of recording them to a `unit`.
    """

    on_logs: bool
    bend: _Bend
    mean: float
    spread: float
    unit: float
    limits: tuple[float, float]
    floor: float
    floor_share: float
    rounding: float

    @classmethod
    def fit(cls, cells: Floats, needs_logs: bool, may_bend: bool) -> tuple[Self, Floats, float]:
        """The column, the scores of its cells, and the mean log of the change in their density."""
        is_low = recording.at_floor(cells)
        rest, unit = cells[~is_low], recording.recording_unit(cells)
        on_logs = bool(needs_logs and rest.min() > 0)
        plain = np.log(rest) if on_logs else rest
        bend = _best_bend(plain) if may_bend else _Bend()
        bell = bend.there(plain)
        spread, share = float(bell.std(ddof=1)), float(is_low.mean())
        scores, slope = np.zeros(len(cells)), bend.log_slope(plain) - np.log(spread or 1.0)
        scores[~is_low] = (bell - bell.mean()) / (spread or 1.0)
        if share:
            scores = ndtri(np.minimum(share + (1 - share) * ndtr(scores), 1 - 1e-9))
            scores[is_low] = -np.exp(-(ndtri(share) ** 2) / 2) / np.sqrt(2 * np.pi) / share
        # Rounding adds a twelfth of the unit squared (Sheppard), and null tables are rounded again.
        step = unit * np.exp(slope - (plain.mean() if on_logs else 0))
        rounding = min(step**2 / 12, 0.5)
        # Values much farther out than these would have been kept out of the test.
        low, high = plain.min() - np.ptp(plain) / 2, plain.max() + np.ptp(plain) / 2
        if rest.min() >= 0 and not on_logs:
            low = max(low, 0.0)
        parts = bend, bell.mean(), spread, unit, (low, high), cells.min(), share, rounding

        return cls(on_logs, *parts), scores, slope

    def values(self, scores: Floats) -> Floats:
        share = self.floor_share
        above = ndtri(np.clip((ndtr(scores) - share) / (1 - share), 1e-9, 1)) if share else scores
        cells = np.clip(self.bend.back(self.mean + self.spread * above), *self.limits)
        cells = np.exp(cells) if self.on_logs else cells
        if self.unit:
            cells = np.maximum(np.rint(cells / self.unit), 1 if self.on_logs else -np.inf)
            cells *= self.unit
        return np.where(scores < ndtri(share), self.floor, cells) if share else cells


def _skews_and_tails(scores: Floats, root: Floats) -> tuple[Floats, float]:
    """The skew along each principal axis, and the variance of the rows' log variance."""
    scores, skews = scores[~np.isnan(scores).any(axis=1)], np.zeros(len(root))
    is_wide = (root**2).sum(axis=1) > 1e-8
    rows, size = len(scores), int(is_wide.sum())
    if not size or rows < size + 10:
        return skews, 0.0
    axes = (scores - scores.mean(axis=0)) @ root[is_wide].T
    axes /= axes.std(axis=0) + 1e-300
    skews[is_wide] = (axes**3).mean(axis=0)
    skews = np.where(abs(skews) > _STANDARD_ERRORS * np.sqrt(6 / rows), skews, 0)
    skews = np.clip(skews, -_MOST_SKEW, _MOST_SKEW)
    normal = size * (size + 2) * (rows - 1) / (rows + 1)
    excess = ((axes**2).sum(axis=1) ** 2).mean() - normal
    if excess < _STANDARD_ERRORS * np.sqrt(8 * normal / rows):
        return skews, 0.0
    return skews, float(np.log1p(excess / normal))


@dataclass(frozen=True, eq=False)
class _Cloud:
    """One cloud of the numeric columns, recorded as the data were. Other columns are shuffled."""

    values: Floats
    numeric: Booleans
    columns: list[_Column]
    root: Floats
    skews: Floats
    tails: float
    totals: Floats | None

    def _scores(self, generator: Generator, shape: tuple[int, int]) -> Floats:
        axes = generator.standard_normal((*shape, len(self.skews)))
        for axis in np.flatnonzero(self.skews):
            form = 4 / self.skews[axis] ** 2
            axes[..., axis] = (generator.standard_gamma(form, shape) - form) * self.skews[axis] / 2
        if self.tails:
            axes *= generator.lognormal(-self.tails / 4, np.sqrt(self.tails) / 2, (*shape, 1))
        return axes @ self.root

    def __call__(self, generator: Generator, count: int) -> Floats:
        numbers = self._scores(generator, (count, len(self.values)))
        for place, column in enumerate(self.columns):
            numbers[..., place] = column.values(numbers[..., place])
        if self.totals is not None:
            numbers *= self.totals / np.maximum(numbers.sum(axis=-1, keepdims=True), 1e-300)
        tables = numbers
        if not self.numeric.all():
            tables = np.empty((count, *self.values.shape))
            tables[..., self.numeric] = numbers
            others = self.values[:, ~self.numeric]
            tables[..., ~self.numeric] = shuffled_columns(others, generator, count)
        tables[:, np.isnan(self.values)] = np.nan
        return tables


def _fit_cloud(recipe: Recipe, values: Floats, numeric: Booleans) -> _Cloud:
    """With bent columns or without, whichever is likelier. Bends can spoil a straight relation."""
    fits = [_with_likelihood(recipe, values, numeric, may_bend) for may_bend in (True, False)]
    return max(fits, key=lambda fit: fit[1])[0]


def _with_likelihood(
    recipe: Recipe, values: Floats, numeric: Booleans, may_bend: bool
) -> tuple[_Cloud, float]:
    numeric = numeric & ((~np.isnan(values)).sum(axis=0) > 2)
    scores, columns = values[:, numeric].copy(), []
    totals = scores.sum(axis=1, keepdims=True)
    is_closed = numeric.sum() > 2 and scores.min() >= 0 and totals.std() < _CLOSED * totals.mean()
    positive, likelihood = recipe.columns_needing("positive"), 0.0
    for cells, number in zip(scores.T, np.flatnonzero(numeric), strict=True):
        present = ~np.isnan(cells)
        needs_logs = recipe.traits.on_logs or number in positive
        column, cells[present], slope = _Column.fit(cells[present], needs_logs, may_bend)
        likelihood += slope
        columns.append(column)
    correlations = np.nan_to_num(pd.DataFrame(scores).corr().to_numpy())
    root = square_root(correlations)
    skews, tails = _skews_and_tails(scores, root)
    # A skew of s adds about s² / 12 to the log-likelihood of a row (Jones & Sibson 1987).
    if len(scores) > 2 * len(columns) and not is_closed:
        likelihood += (skews**2 / 12 - np.log((root**2).sum(axis=1) + 1e-9) / 2).sum()
    root = square_root(correlations - np.diag([column.rounding for column in columns]))
    cloud = _Cloud(values, numeric, columns, root, skews, tails, totals if is_closed else None)
    return cloud, likelihood


def _draw_copies(draw: Draw, of_row: Integers, generator: Generator, count: int) -> Floats:
    return draw(generator, count)[:, of_row]


def cloud(sample: Prepared) -> Draw:
    """One cloud. Copies of a row, as of a site's values beside each of its finds, move together."""
    recipe, values = sample.recipe, sample.rows.values
    numeric = np.array([variable.role in ("number", "angle") for variable in recipe.variables])
    if recipe.has_angles:
        return with_angles(partial(_of_values, recipe, numeric), recipe.variables, values)
    return _of_values(recipe, numeric, values)


def _of_values(recipe: Recipe, numeric: Booleans, values: Floats) -> Draw:
    if copies := recording.originals(values, numeric):
        return partial(_draw_copies, _fit_cloud(recipe, values[copies[0]], numeric), copies[1])
    return _fit_cloud(recipe, values, numeric)


def describe_cloud(sample: Prepared) -> str | None:
    """What `cloud` does to locations, and to a table that has more than numbers."""
    if sample.recipe.is_location:
        return "a single concentration"
    roles = {variable.role for variable in sample.recipe.variables}
    ways = {
        "the categories shuffled": roles - {"number", "angle"},
        "the bearings drawn about one direction": "angle" in roles,
        "the numbers drawn from one cloud": "number" in roles and len(roles) > 1,
    }
    return " and ".join(way for way, applies in ways.items() if applies) or None
