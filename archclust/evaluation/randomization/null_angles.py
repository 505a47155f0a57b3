"""The null model for bearings: one favored direction, or none."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy.special import i0e, i1e, ndtr, ndtri

from archclust.core import Floats
from archclust.evaluation.randomization.null_values import Draw
from archclust.features import angles
from archclust.features.recording import recording_unit
from archclust.features.variables import Variable

_TURNS = np.linspace(-180, 180, 3601)
_SPREADS = np.geomspace(0.002, 30, 120)


class _Circle(NamedTuple):
    """A distribution with one peak: its mean, its cumulative shares at `_TURNS`, and the unit."""

    mean: float
    shares: Floats
    unit: float

    def bearings(self, scores: Floats) -> Floats:
        degrees = self.mean + np.interp(ndtr(scores), self.shares, _TURNS)
        return (np.rint(degrees / self.unit) * self.unit if self.unit else degrees) % 360


def _densities(length: float) -> Floats:
    """Von Mises's and the wrapped Cauchy density, with this length of the mean vector."""
    kappas = 1 / _SPREADS[::-1] ** 2
    kappa, cosines = (
        np.interp(length, i1e(kappas) / i0e(kappas), kappas),
        np.cos(np.radians(_TURNS)),
    )
    shapes = np.array([np.exp(kappa * (cosines - 1)), 1 / (1 + length**2 - 2 * length * cosines)])
    return shapes / shapes.sum(axis=1, keepdims=True) + 1e-15


def _fit(degrees: Floats) -> tuple[_Circle, Floats]:
    """The likelier of the two shapes, and the bearings as normal scores about their mean."""
    known = degrees[~np.isnan(degrees)]
    cosine, sine = angles.on_circle(known[:, None]).mean(axis=0)
    mean = float(np.degrees(np.arctan2(sine, cosine)))
    turns = angles.turn(np.array(mean), degrees)
    densities = _densities(min(np.hypot(cosine, sine), 0.99999))
    at = np.searchsorted(_TURNS, turns[~np.isnan(turns)]).clip(0, len(_TURNS) - 1)
    density = densities[np.log(densities[:, at]).sum(axis=1).argmax()]
    scores = ndtri((pd.Series(turns).rank(method="first").to_numpy() - 0.5) / len(known))
    return _Circle(mean, density.cumsum() / density.sum(), recording_unit(known)), scores


def _draw(draw: Draw, circles: dict[int, _Circle], generator: Generator, count: int) -> Floats:
    tables = draw(generator, count)
    for column, circle in circles.items():
        tables[..., column] = circle.bearings(tables[..., column])
    return tables


def with_angles(
    fit: Callable[[Floats], Draw], variables: Sequence[Variable], values: Floats
) -> Draw:
    """Fit a cloud with normal scores in the place of bearings, which keeps their correlations."""
    values, circles = values.copy(), {}
    for column, variable in enumerate(variables):
        if variable.role == "angle":
            circles[column], values[:, column] = _fit(values[:, column])
    return partial(_draw, fit(values), circles)
