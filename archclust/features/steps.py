"""The steps of a recipe that learn from the data: fitted on a first pass, and replayed later."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from archclust.core.compiled import Floats
from archclust.core.distances import ASYMMETRIC, CATEGORY, NUMBER
from archclust.errors import InputError
from archclust.features.scaling import Scaling
from archclust.features.space import Space
from archclust.features.transforms import NEEDS, TRANSFORMS, Apply, Transform, ratio
from archclust.features.variables import Variable

_GOWER_TYPES = {"category": CATEGORY, "asymmetric": ASYMMETRIC}


class FittedSteps:
    """One pass through a recipe. Without `earlier` each step is fitted, and kept in `fitted`."""

    def __init__(self, earlier: Sequence[Any] | None) -> None:
        self._replay = None if earlier is None else iter(earlier)
        self.fitted: list[Any] = []

    def _next(self, fit: Callable[[], Any]) -> Any:
        self.fitted.append(fit() if self._replay is None else next(self._replay))
        return self.fitted[-1]

    def transform(self, step: Transform, values: Floats, components: int | None = None) -> Floats:
        """Apply a step. Values that it cannot take are refused, except in stacks of null tables."""
        if step.needs and values.ndim == 2 and step.cannot_take(values).any():
            raise InputError(
                f"Only {NEEDS[step.needs]} can give {step.description}, and the transform "
                "before it gives others. Change the order of the steps, or leave one out."
            )
        apply: Apply = self._next(partial(step.fit, values, components))
        return apply(values)

    def gower(self, points: Floats, variables: Sequence[Variable]) -> Space:
        """Numbers over their ranges, beside categories and presences (Gower 1971)."""
        types = np.array([_GOWER_TYPES.get(variable.role, NUMBER) for variable in variables])
        scaled = self.transform(TRANSFORMS["range"], points)
        points = np.where(types == ASYMMETRIC, np.sign(np.abs(points)), points)
        weights = np.array([variable.weight for variable in variables])
        options = {"column_types": types, "weights": weights}
        return Space(np.where(types == NUMBER, scaled, points), "gower", options)

    def scaled(self, space: Space, components: int | None) -> Space:
        """The principal coordinates of a space's distances."""
        fits = self._next(lambda: [Scaling.fit(one, components) for one in space.tables()])
        if self._replay is not None:
            return Space(fits[0].apply(space))
        scores = np.array([fit.scores for fit in fits])
        return Space(scores if space.points.ndim == 3 else scores[0])

    def with_location(self, space: Space, places: Floats, weight: float) -> Space:
        """Mix squared distances, each over its largest value (Chavent et al. 2018)."""
        diameters = self._next(lambda: (space.diameters(), Space(places).diameters()))
        scale = ratio(np.sqrt(1 - weight), diameters[0])
        places = places * ratio(np.sqrt(weight), diameters[1])[..., None, None]
        if space.is_euclidean:
            return Space(np.concatenate([space.points * scale[..., None, None], places], axis=-1))
        if weight == 1:
            return Space(places)
        return space if weight == 0 else replace(space, places=places, scale=scale)
