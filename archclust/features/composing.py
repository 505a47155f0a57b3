"""Compose the recipe for attribute columns: the kind, the transforms and the metric."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from archclust.core import Floats
from archclust.data.columns import match_columns
from archclust.errors import InputError, choose
from archclust.features.absences import blanks_are_zero, with_detection_limits
from archclust.features.kinds import KINDS, are_whole, infer_kind
from archclust.features.recipe import Block, Recipe
from archclust.features.transforms import METRICS, ORDINATIONS, ROUNDING_ERROR, TRANSFORMS
from archclust.features.variables import Variable, left_aside
from archclust.keywords import DataOptions
from archclust.notes import note
from archclust.options import Steps
from archclust.wording import listed

MISSING = {
    "omit": "leave the row out (Gower's distance keeps it)",
    "median": "the column's median, or its commonest category",
    "zero": "zero, for tables of counts in which a blank means none",
}
MOST_DUMMIES = 500
#: What is left of subtracting equal numbers is below this, and at most so many of their last bits.
LARGEST_RESIDUE, MOST_BITS = 1e-9, 64
_SCALED = ("number", "flag", "asymmetric")
_KEEP_PRESENCE = {"none", "presence", "dummies", "mds"}
_KIND_OF_STEP = {"percent": "counts", "hellinger": "counts", "ca": "counts", "presence": "presence"}

Plan = tuple[str, ...] | dict[Hashable, tuple[str, ...]] | None


def _names(steps: Steps) -> tuple[str, ...]:
    names = list(steps) if pd.api.types.is_list_like(steps) else [str(steps)]
    for name in names:
        choose(TRANSFORMS, name, "transform")
    if "mds" in names[:-1]:
        raise InputError("mds must be the last transform: it works on the metric's distances.")
    return tuple(names) or ("none",)


def _plan(table: pd.DataFrame, options: DataOptions) -> Plan:
    """The user's transforms, checked: one list, or one for each column named."""
    if options.transform is None:
        return None
    if not isinstance(options.transform, Mapping):
        return _names(options.transform)
    unwanted = left_aside(table, options)
    return {
        name: _names(steps)
        for key, steps in options.transform.items()
        for name in match_columns(table, key)
        if name not in unwanted
    }


def _steps_in(plan: Plan) -> set[str]:
    return set().union(*plan.values()) if isinstance(plan, dict) else set(plan or ())


def implied_kind(table: pd.DataFrame, options: DataOptions) -> str | None:
    """The kind of data that the user's metric, transforms or Gower's keywords are made for."""
    metric, asked = options.metric, _steps_in(_plan(table, options))
    if metric == "gower" or (not metric and options.given("weights", "asymmetric")):
        return "mixed"
    hints = [METRICS[metric].kind if metric else None]
    hints += [implied for step, implied in _KIND_OF_STEP.items() if step in asked]
    return next(filter(None, hints), None)


def _default_metric(kind: str, asked: set[str]) -> str:
    """The kind's own, unless the transforms turn categories or presences into plain numbers."""
    if "dummies" in asked or (KINDS[kind].is_presence and asked - _KEEP_PRESENCE):
        return "euclidean"
    return KINDS[kind].metric


def _note_plan(plan: Plan, variables: Sequence[Variable], default: str) -> None:
    """Say what happens to the numbers that the user's transforms pass over."""
    if isinstance(plan, dict):
        if unused := [name for name in plan if name not in [v.name for v in variables]]:
            raise InputError(f"transform names {listed(unused)}, which by lacks.")
        if rest := [v.name for v in variables if v.name not in plan and v.role in _SCALED]:
            note("default_transform", names=rest, transform=default)


def _blocks(
    variables: Sequence[Variable], plan: Plan, default: tuple[str, ...]
) -> tuple[tuple[Block, ...], tuple[str, ...]]:
    """Group the variables by their steps, and give the steps that follow for all of them."""
    shared: tuple[str, ...] = ()
    if isinstance(plan, dict):
        steps = [plan.get(v.name, () if v.is_category else default) for v in variables]
        if "mds" in _steps_in(plan):
            raise InputError("mds works on whole rows. Give the transforms as a list.")
    else:
        before, of_categories = plan or default, shared
        if plan == ("dummies",):  # That says nothing of the numbers.
            before = (*default, "dummies")
        if "dummies" in before:
            at = before.index("dummies")
            before, shared, of_categories = before[:at], before[at + 1 :], ("dummies",)
        elif before[-1] == "mds":
            before, shared = before[:-1], ("mds",)
        steps = [of_categories if variable.is_category else before for variable in variables]
    steps = [() if v.role == "angle" else own for v, own in zip(variables, steps, strict=True)]
    columns: dict[tuple[str, ...], list[int]] = {}
    for position, own in enumerate(steps):
        columns.setdefault(tuple(step for step in own if step != "none"), []).append(position)
    return tuple(Block(tuple(group), own) for own, group in columns.items()), shared


def _check(recipe: Recipe, options: DataOptions) -> None:
    """Refuse the combinations that make no sense, naming one that does."""
    if recipe.metric == "edge":
        raise InputError('metric="edge" is the distance between shapes. Use it with by="geometry".')
    by_row = METRICS[recipe.metric].step.by_row or METRICS[recipe.metric].kind == "presence"
    if recipe.has_angles and by_row:
        raise InputError(f"Angles cannot be used with {recipe.metric}. Use euclidean or gower.")
    if recipe.metric == "gower" and "dummies" in recipe.steps:
        raise InputError("Gower's distance takes categories as they are. Leave dummies out.")
    if recipe.metric != "gower" and (given := options.given("weights", "asymmetric")):
        raise InputError(f'{listed(given)} can be used only with metric="gower".')
    if options.components is not None and not recipe.steps & set(ORDINATIONS):
        raise InputError(f"components applies only to the transforms {listed(ORDINATIONS)}.")
    if METRICS[recipe.metric].kind == "presence" and (steps := recipe.steps - _KEEP_PRESENCE):
        raise InputError(
            f"{recipe.metric} asks only whether a value is above 0, so {listed(sorted(steps))} "
            'does not apply. Leave the transform out, or use metric="euclidean".'
        )
    for block in recipe.blocks:
        if len(block.columns) == 1 and (steps := {s for s in block.steps if TRANSFORMS[s].by_row}):
            raise InputError(
                f"{listed(sorted(steps))} compares the cells of a row, so it cannot take "
                f"{recipe.variables[block.columns[0]].name} alone. Give several columns the same "
                "steps."
            )
        categories = [v for c in block.columns if (v := recipe.variables[c]).is_category]
        if block.steps[:1] == ("dummies",):
            if crowded := [v.name for v in categories if len(v.levels) > MOST_DUMMIES]:
                raise InputError(
                    f"{listed(crowded)} has over {MOST_DUMMIES} categories, too many for dummies. "
                    "Is it an id?"
                )
        elif names := [v.name for v in categories if v.role == "category"]:
            if recipe.metric == "gower" and not block.steps:
                continue
            raise InputError(
                f"{listed(names)}: categories cannot be used as numbers. Use "
                'metric="gower" with no transform on them, or transform=["zscore", "dummies"].'
            )


def _is_constant(cells: Floats, precision: float) -> bool:
    """Whether values are equal but for rounding error: 100 ± 3e-14, or 100 less that."""
    least, most = np.fmin.reduce(cells), np.fmax.reduce(cells)
    size = max(abs(least), abs(most))
    if not most - least > precision * size:
        return True
    if size > LARGEST_RESIDUE or not (cells == 0).any():
        return False
    sizes = np.abs(cells[np.abs(cells) > 0])
    bits = sizes / 2 ** np.floor(np.log2(sizes.min()) + 0.01)
    return bool(bits.max() <= MOST_BITS and np.allclose(bits, bits.round(), rtol=1e-3))


def _constant(table: pd.DataFrame, variables: Sequence[Variable], values: Floats) -> list[int]:
    single = 2 * float(np.finfo(np.float32).eps)
    head = values[:200]
    least, most = np.fmin.reduce(head), np.fmax.reduce(head)
    suspects = np.flatnonzero(~(most - least > single * np.abs(most) + 2 * LARGEST_RESIDUE))
    return [
        column
        for column in suspects.tolist()
        if _is_constant(
            values[:, column],
            single if table[variables[column].name].dtype == np.float32 else ROUNDING_ERROR,
        )
    ]


def _useless(recipe: Recipe, values: Floats, constant: list[int]) -> list[int]:
    """Constant columns, unless the row's other cells are measured against them."""
    if recipe.traits.keeps_constants:
        return []
    useless = []
    for block in recipe.blocks:
        chain = recipe.chain(block)
        for column in set(constant) & set(block.columns):
            if chain[0].needs == "total" and not chain[-1].by_row:
                drop = not np.nanmax(values[:, column])
            else:
                drop = not any(step.by_row for step in chain) and not recipe.traits.is_presence
                drop &= recipe.variables[column].role != "asymmetric"
            useless += [column] if drop else []
    return sorted(useless)


def _fills(variables: Sequence[Variable], values: Floats, missing: str) -> Floats | None:
    if missing == "omit":
        return None
    if missing == "zero":
        return np.array([np.nan if variable.is_category else 0.0 for variable in variables])
    return np.array(
        [
            np.nanmedian(cells) if variable.role == "number" else pd.Series(cells).mode().iloc[0]
            for variable, cells in zip(variables, values.T, strict=True)
        ]
    )


def _kind(
    table: pd.DataFrame, variables: list[Variable], values: Floats, options: DataOptions
) -> str:
    """The kind that the values and the other keywords show, with a note."""
    asked, metric = _steps_in(_plan(table, options)), options.metric
    implied, is_open = implied_kind(table, options), not (asked or metric)
    are_none = options.missing == "zero" and bool(np.isnan(values.sum()))
    if are_none:
        values = np.nan_to_num(values)
    # Filled blanks may be too few to show that whole numbers are counts, but the user has said so.
    are_counts = are_none and is_open and len(variables) > 1 and are_whole(values)
    kind, reason = infer_kind(variables, values, implied, is_open and not are_counts)
    if are_counts and kind == "measurements" and not any(v.in_words for v in variables):
        kind, reason = "counts", "the columns hold whole numbers, and a blank means none"
    steps = [*(TRANSFORMS[step] for step in asked), METRICS[metric or "euclidean"].step]
    if kind == "percentages" and TRANSFORMS["clr"] in steps:
        kind = "composition"
    note("kind", kind=kind, description=KINDS[kind].description, reason=reason)
    return kind


def compose(
    table: pd.DataFrame, variables: list[Variable], values: Floats, options: DataOptions
) -> tuple[Recipe, Floats]:
    """The unfitted recipe, and the values of the variables that it keeps."""
    plan = _plan(table, options)
    kind = options.kind or _kind(table, variables, values, options)
    metric = options.metric or _default_metric(kind, _steps_in(plan))
    usual = "none" if METRICS[metric].scales else KINDS[kind].transform
    default = (KINDS[kind].transform_for.get(metric, usual),)
    _note_plan(plan, variables, default[0])
    recipe = Recipe(
        kind,
        metric=metric,
        power=options.exponent,
        components=options.components,
        missing_values=options.missing_values,
        below_detection=options.below_detection,
    )

    def with_variables(kept: Sequence[Variable]) -> Recipe:
        blocks, shared = _blocks(kept, plan, default)
        return replace(recipe, variables=tuple(kept), blocks=blocks, shared_steps=shared)

    _check(with_variables(variables), options)
    missing = options.missing or "omit"
    may_be_blank = options.missing is None and kind != "neighborhoods"
    if may_be_blank and blanks_are_zero(table, variables, values, kind, options):
        missing = "zero"
    if options.below_detection is not None:
        on_logs = with_variables(variables).columns_needing("positive")
        variables, values = with_detection_limits(table, variables, values, on_logs, options)
    fills = _fills(variables, values, missing)
    filled = values if fills is None else np.where(np.isnan(values), fills, values)
    if fills is not None and (count := int(np.isnan(values).sum() - np.isnan(filled).sum())):
        note("filled", count=count, filling=MISSING[missing])
    if useless := _useless(with_variables(variables), filled, _constant(table, variables, filled)):
        names = [variables[column].name for column in useless]
        if len(useless) == len(variables):
            raise InputError(
                f"Every row has the same value in {listed(names)}: there is one distinct row."
            )
        note("constant_columns", names=names)
        variables = [v for column, v in enumerate(variables) if column not in useless]
        values = np.delete(values, useless, axis=1)
        fills = None if fills is None else np.delete(fills, useless)
    return replace(with_variables(variables), fills=fills), values
