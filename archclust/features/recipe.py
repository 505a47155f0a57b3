"""The recipe: the steps from a table to an array, which null tables and new finds follow too."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.core.distance_formulas import ANGLE, ASYMMETRIC, CATEGORY, NUMBER
from archclust.data.cells import MissingValues
from archclust.data.columns import name_rows
from archclust.data.coordinates.crs import align
from archclust.data.coordinates.locating import require_location
from archclust.errors import InputError
from archclust.features import angles
from archclust.features.kinds import KINDS, Kind
from archclust.features.screening import Reason, leave_out, missing_reasons
from archclust.features.space import Scaling, Space
from archclust.features.spatial.neighbors import Neighborhoods
from archclust.features.spatial.projection import EARTH_RADIUS, Projection
from archclust.features.transforms import (
    METRICS,
    NEEDS,
    ORDINATIONS,
    TRANSFORMS,
    Apply,
    Transform,
    are_flat,
    ratio,
)
from archclust.features.variables import Variable, parse

_GOWER_TYPES = {"category": CATEGORY, "asymmetric": ASYMMETRIC, "angle": ANGLE}
#: The metrics that compare the directions of rows, and the status of a row that has none.
DIRECTIONLESS = {"correlation": "all values are equal", "cosine": "all values are zero"}


class Rows(NamedTuple):
    """Values in the user's units and places on the ground, of one table or a stack of them.

    Either has no columns where it is not used.
    """

    values: Floats
    places: Floats

    def take(self, chosen: Integers) -> "Rows":
        return Rows(self.values[chosen], self.places[chosen])


class Parsed(NamedTuple):
    """The rows of a table that can take part, where they are, and the status of every row."""

    rows: Rows
    positions: Integers
    status: pd.Categorical


class Block(NamedTuple):
    """Some of the variables, by position, and the transforms that they go through together."""

    columns: tuple[int, ...]
    steps: tuple[str, ...]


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
        points = np.where(types == ANGLE, points / 180, points)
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


@dataclass(frozen=True, eq=False)
class Recipe:
    """Parse, leave out, transform. `fit` learns means, ranges and axes; `apply` reuses them.

    Attributes
    ----------
    blocks, shared_steps
        The transforms of each set of columns, then those of all columns together.
    fills
        For each variable, what takes the place of a missing value, or NaN.
    projection
        How geometry becomes places, where location is used.
    """

    kind: str
    variables: tuple[Variable, ...] = ()
    blocks: tuple[Block, ...] = ()
    shared_steps: tuple[str, ...] = ()
    metric: str = "euclidean"
    power: float | None = None
    components: int | None = None
    missing_values: MissingValues = None
    below_detection: str | None = None
    fills: Floats | None = None
    projection: Projection | None = None
    location_weight: float | None = None
    neighborhoods: Neighborhoods | None = None
    fitted: tuple[Any, ...] | None = None

    @property
    def traits(self) -> Kind:
        """The entry of its kind of data."""
        return KINDS[self.kind]

    @property
    def is_location(self) -> bool:
        """Whether the rows are clustered by location alone."""
        return self.projection is not None and not self.variables

    @property
    def is_matrix(self) -> bool:
        """Whether the rows came as a matrix of distances."""
        return self.traits.from_matrix

    @property
    def has_angles(self) -> bool:
        return any(variable.role == "angle" for variable in self.variables)

    @property
    def is_normal(self) -> bool:
        """Whether a group of its rows may be taken as multivariate normal."""
        return self.traits.is_normal and self.projection is None and not self.has_angles

    @property
    def steps(self) -> set[str]:
        """The names of all its transforms."""
        return {step for block in self.blocks for step in block.steps} | set(self.shared_steps)

    def chain(self, block: Block) -> list[Transform]:
        """All that is done to a block's columns, in order."""
        names = [name for name in (*block.steps, *self.shared_steps) if name != "none"]
        return [*(TRANSFORMS[name] for name in names), METRICS[self.metric].step]

    def columns_needing(self, need: str) -> list[int]:
        """The variables that must be "positive", or have a "total", for their first step."""
        blocks = [block for block in self.blocks if self.chain(block)[0].needs == need]
        return [column for block in blocks for column in block.columns]

    def fit(self, table: pd.DataFrame) -> Self:
        """The same steps, fitted to another table."""
        return self.fit_rows(self.parse(table).rows)[0]

    def apply(self, table: pd.DataFrame) -> Floats:
        """The array for a table, one row for each of its rows. Rows left out are NaN."""
        parsed = self.parse(table)
        points = self.apply_rows(parsed.rows).points
        array = np.full((len(table), points.shape[1]), np.nan)
        array[parsed.positions] = points
        return array

    def parse(self, table: pd.DataFrame) -> Parsed:
        """Turn cells and geometry into numbers, and leave out the rows that cannot take part."""
        places = self.places(table)
        if self.neighborhoods:
            return self.screen(table, Rows(self.neighborhoods.mix_around(places), places))
        values = parse(table, self.variables, self.missing_values, self.below_detection)
        return self.screen(table, Rows(values, places))

    def places(self, table: pd.DataFrame) -> Floats:
        """Every row's place on the ground."""
        if self.projection is None:
            return np.empty((len(table), 0))
        layer = require_location(table)
        if layer.crs != self.projection.crs:
            layer = align(layer, layer.iloc[:0].set_crs(self.projection.crs, allow_override=True))
        return self.projection.places(layer.geometry)

    def screen(self, table: pd.DataFrame, rows: Rows) -> Parsed:
        """Fill missing values, leave rows out, and refuse cells that a transform cannot take."""
        values = rows.values
        if self.fills is not None:
            values = np.where(np.isnan(values), self.fills, values)
        positions, status = leave_out(table, self._reasons(values, rows.places))
        rows = Rows(values, rows.places)
        if len(positions) < len(table):
            rows = rows.take(positions)
        self._check_cells(table, rows.values, positions)
        return Parsed(rows, positions, status)

    def _reasons(self, values: Floats, places: Floats) -> Iterator[Reason]:
        """Each status of a row that cannot take part, and the rows to which it applies."""
        if self.projection and not np.isfinite(places.sum()):
            yield "no geometry", ~np.isfinite(places[:, 0])
            yield "missing z", ~np.isfinite(places[:, -1])
        if np.isnan(values.sum()):
            if self.neighborhoods:
                yield "no finds within the radius", np.isnan(values[:, 0])
            else:
                yield from missing_reasons(values, self.variables, self._complete_columns())
        for block in self.blocks:
            if self.chain(block)[0].needs == "total":
                yield "all counts are zero", ~values[:, block.columns].any(axis=1)
        if self._needs_a_presence():
            yield "nothing present", ~(values > 0).any(axis=1)
        if any(variable.is_category for variable in self.variables):
            return
        if self.metric == "correlation":
            yield DIRECTIONLESS[self.metric], are_flat(values)
        elif self.metric == "cosine" and not self.steps:
            yield DIRECTIONLESS[self.metric], ~values.any(axis=1)

    def _needs_a_presence(self) -> bool:
        """Whether rows are likened only by what they hold, so that empty ones have no distance."""
        if len(self.variables) < 2:
            return False
        if self.metric == "gower":
            return all(variable.role == "asymmetric" for variable in self.variables)
        has_categories = any(variable.is_category for variable in self.variables)
        return METRICS[self.metric].ignores_absence and not has_categories

    def _complete_columns(self) -> list[int]:
        """The variables in which a missing value leaves the row out. Gower's distance minds few."""
        blocks = [
            block
            for block in self.blocks
            if self.metric != "gower"
            or any(step.by_row or step is TRANSFORMS["pca"] for step in self.chain(block))
        ]
        return sorted(column for block in blocks for column in block.columns)

    def _check_cells(self, table: pd.DataFrame, values: Floats, positions: Integers) -> None:
        for block in self.blocks:
            step = self.chain(block)[0]
            if step.needs is None:
                continue
            for column in block.columns:
                if len(bad := np.flatnonzero(step.cannot_take(values[:, column]))):
                    name, cell = self.variables[column].name, values[bad[0], column]
                    remedy = (
                        'If 0 means not detected, give below_detection="half". Otherwise correct'
                        if cell == 0
                        else "Correct"
                    )
                    raise InputError(
                        f"Column {name} holds {cell:g} in {name_rows(table, positions[bad])}, but "
                        f"{NEEDS[step.needs]} are needed for {step.description}. {remedy} the "
                        f"cells, leave the column out (without={[name]}), or choose another "
                        "transform."
                    )

    def fit_rows(self, rows: Rows) -> tuple[Self, Space]:
        """Fit to the rows of one table, or to each table of a stack, and transform them."""
        steps = FittedSteps(None)
        space, components = self._run(rows, steps)
        return replace(self, fitted=tuple(steps.fitted), components=components), space

    def apply_rows(self, rows: Rows) -> Space:
        """Transform new rows as the fitted ones were."""
        return self._run(rows, FittedSteps(self.fitted))[0]

    def _run(self, rows: Rows, steps: FittedSteps) -> tuple[Space, int | None]:
        """The rows' space, and the number of axes that an ordination kept."""
        if self.is_location:
            return self._of_places(rows.places), None
        components = self.components

        def transformed(values: Floats, names: Sequence[str]) -> Floats:
            nonlocal components
            for name in names:
                values = steps.transform(TRANSFORMS[name], values, components)
                if name in ORDINATIONS and name != "mds":
                    components = values.shape[-1]
            return values

        parts = [transformed(self._start(rows.values, b), b.steps) for b in self.blocks]
        points = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=-1)
        points = transformed(points, self.shared_steps)
        if self.metric == "gower":
            space = steps.gower(points, self._variables_after(parts))
        else:
            space = self._space(steps.transform(METRICS[self.metric].step, points))
        if "mds" in self.shared_steps:
            space = steps.scaled(space, self.components)
            components = space.points.shape[-1]
        if self.location_weight is not None:
            space = steps.with_location(space, rows.places, self.location_weight)
        return space, components

    def _start(self, values: Floats, block: Block) -> Floats:
        """A block's columns, with dummies where it asks for them, and bearings on their circle."""
        if "dummies" not in block.steps and (self.metric == "gower" or not self.has_angles):
            whole = block.columns == tuple(range(values.shape[-1]))
            return values if whole else values[..., block.columns]
        parts = []
        for column in block.columns:
            part, levels = values[..., column : column + 1], len(self.variables[column].levels)
            if self.variables[column].role == "angle":
                part = angles.on_circle(part)
            elif levels and "dummies" in block.steps:
                # Two levels need one column. More get one each, so that all are equally far apart.
                part = part == np.arange(levels == 2, levels)
            parts.append(part)
        return np.concatenate(parts, axis=-1, dtype=np.float64)

    def _variables_after(self, parts: list[Floats]) -> list[Variable]:
        """One for each column that the blocks became."""
        variables: list[Variable] = []
        for block, part in zip(self.blocks, parts, strict=True):
            made = "pca" in block.steps or "ca" in block.steps
            own = [self.variables[column] for column in block.columns]
            variables += [Variable("axis")] * part.shape[-1] if made else own
        return variables

    def _space(self, points: Floats) -> Space:
        return Space(points, METRICS[self.metric].core, {"power": self.power} if self.power else {})

    def _of_places(self, places: Floats) -> Space:
        if self.projection and self.projection.kind == "globe":
            return Space(places, "great_circle", {"radius": EARTH_RADIUS})
        return self._space(places)
