"""Finds that were counted by grid square, tract or site."""

from collections.abc import Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data import cells
from archclust.data.columns import name_rows
from archclust.errors import InputError

#: Methods see at most about this many finds. Fractions are scaled up to the smaller number.
MOST_FINDS, FINDS_FOR_FRACTIONS = 1_000_000, 100_000


def read_counts(table: pd.DataFrame, name: Hashable, missing_values: cells.MissingValues) -> Floats:
    """A column of counts or densities, with NaN where one is missing."""
    values = cells.numbers(table, name, missing_values=missing_values)
    if (negative := values < 0).any():
        raise InputError(f"count cannot be negative, as {name} is in {name_rows(table, negative)}.")
    return values


def spread_evenly(weights: Floats, size: int) -> Integers:
    """`size` rows, ascending, each about as often as its weight says (systematic sampling)."""
    return np.searchsorted(weights.cumsum(), (np.arange(size) + 0.5) * weights.sum() / size)


def repeats(weights: Floats) -> Integers:
    """How many times each row stands in the place of its weight: at least once."""
    total = weights.sum()
    wanted = FINDS_FOR_FRACTIONS if (weights % 1).any() else min(total, MOST_FINDS)
    return np.maximum(np.rint(weights * wanted / total), 1).astype(np.int64)


@dataclass(frozen=True, eq=False)
class Units:
    """Every unit that has a place and a count, those with no finds included.

    Attributes
    ----------
    positions, plane, counts
        Where each is in the table, ascending; where it is on the ground's plane; and its finds.
    are_whole_frame
        Whether they are all that was examined, so that only their counts could have been otherwise.
    """

    name: Hashable
    positions: Integers
    plane: Floats
    counts: Floats
    are_whole_frame: bool

    @cached_property
    def tree(self) -> Any:
        """SciPy's k-d tree of their places."""
        from scipy.spatial import KDTree

        return KDTree(self.plane)

    @cached_property
    def _nearest(self) -> tuple[Floats, Integers]:
        return self.tree.query(self.plane, range(2, min(len(self.plane), 5) + 1))

    @property
    def spacings(self) -> Floats:
        """The distance from each unit to the next, which stands for its width."""
        return self._nearest[0][:, 0]

    @cached_property
    def overdispersion(self) -> float:
        """The φ of a count's variance m + φm², from the differences between neighbors."""
        own, others = self.counts[:, None], self.counts[self._nearest[1]]
        chance = (own + others) * (not (self.counts % 1).any())
        return float(max(((own - others) ** 2 - chance).sum() / (2 * (own * others).sum() or 1), 0))

    @property
    def effective_finds(self) -> float:
        """How many independent finds would tell as much: sherds come by the potful."""
        total, squares = self.counts.sum(), (self.counts**2).sum()
        chance = 1e-9 if (self.counts % 1).any() else total
        return float(max(total**2 / (chance + self.overdispersion * squares), total**2 / squares))

    def scattered(self, positions: Integers, points: Floats, most: int) -> Floats:
        """As many finds as the counts of some units are worth, each somewhere in its unit."""
        units = np.searchsorted(self.positions, positions)
        owners = spread_evenly(self.counts[units], int(np.clip(self.effective_finds, 20, most)))
        offsets = np.random.default_rng(0).uniform(-0.5, 0.5, (len(owners), 2))
        finds = points[owners]
        finds[:, :2] += offsets * self.spacings[units[owners], None]
        return finds
