"""The record of what was asked for and what was chosen, from which an analysis can be repeated."""

from collections.abc import Iterator, Mapping
from math import isfinite
from os import PathLike
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe
from archclust.keywords import DataOptions, MethodOptions, RandomizationOptions
from archclust.methods.fitting import Fit


class Settings(Mapping[str, Any]):
    """The keywords of `cluster` that applied, defaults filled in, as plain JSON values.

    Read them as ``settings.method`` or ``settings["method"]``. Given to `cluster` with the same
    data, they repeat the analysis; `boundary` and `initial_centers` are only named here.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {name: plain(value) for name, value in values.items() if value is not None}

    def __getitem__(self, name: str) -> Any:
        return self._values[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._values)

    def __len__(self) -> int:
        return len(self._values)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name not in self._values:
            raise AttributeError(name)
        return self._values[name]

    def __repr__(self) -> str:
        return f"Settings({', '.join(f'{name}={value!r}' for name, value in self.items())})"


def plain(value: Any) -> Any:
    """A value as strict JSON holds it: a number that is missing or infinite is None."""
    if isinstance(value, Mapping):
        return {str(key): plain(item) for key, item in value.items()}
    if pd.api.types.is_list_like(value):
        return [plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if pd.isna(value) or (isinstance(value, float) and not isfinite(value)):
        return None
    return value if isinstance(value, int | float) else str(value)


def _transforms(recipe: Recipe, data_options: DataOptions) -> Any:
    if data_options.transform is not None:
        return (
            [data_options.transform]
            if isinstance(data_options.transform, str)
            else data_options.transform
        )
    return sorted(recipe.steps) or ["none"]


def record_settings(
    prepared: Prepared,
    data_options: DataOptions,
    method_options: MethodOptions,
    fit: Fit,
    k: object = None,
    test_options: RandomizationOptions | None = None,
) -> Settings:
    """Gather what the user gave and what was chosen for them."""
    recipe = prepared.recipe
    values: dict[str, Any] = {}
    if not recipe.is_matrix:
        names = [] if recipe.neighborhoods else [variable.name for variable in recipe.variables]
        values["by"] = names if recipe.projection is None else [*names, "geometry"]
    values["kind"] = recipe.kind
    if not recipe.is_matrix:
        values |= {"transform": _transforms(recipe, data_options), "metric": recipe.metric}
    values |= {"method": method_options.method, "k": k, "seed": method_options.seed}
    values |= {
        name: getattr(data_options, name) for name in data_options.given() if name not in values
    }
    values |= {"components": recipe.components, "location_weight": recipe.location_weight}
    values["use_z"] = True if recipe.projection and recipe.projection.use_z else None
    if data_options.boundary is not None:
        is_path = isinstance(data_options.boundary, str | PathLike)
        values["boundary"] = PurePath(data_options.boundary).name if is_path else "given"
    values |= {**vars(method_options), **dict(fit.chosen), "threads": None}
    if test_options:  # A later test repeats these.
        values |= {name: getattr(test_options, name) for name in ("null", "ks", "replicates")}
    if method_options.initial_centers is not None:
        values |= {"initial_centers": "given", "starts": None}
    return Settings(values)
