"""The record of how a result was made."""

from collections.abc import Iterator, Mapping
from os import PathLike
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd

from archclust.features.prepared import Prepared
from archclust.features.recipe import Recipe
from archclust.features.request import Request
from archclust.methods import Fit, Tuning


class Settings(Mapping[str, Any]):
    """The keywords of `cluster` that applied, defaults filled in, as plain JSON values.

    Read them as ``settings.method`` or ``settings["method"]``. Given to `cluster` with the same
    data, they repeat the analysis; `boundary` and `initial_centers` are only named here.
    """

    def __init__(self, values: Mapping[str, Any]) -> None:
        self._values = {name: _plain(value) for name, value in values.items() if value is not None}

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


def _plain(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if pd.api.types.is_list_like(value):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return value if isinstance(value, int | float | None) else str(value)


def _transforms(recipe: Recipe, request: Request) -> Any:
    if request.transform is not None:
        return [request.transform] if isinstance(request.transform, str) else request.transform
    return sorted(recipe.steps) or ["none"]


def record_settings(
    prepared: Prepared,
    request: Request,
    tuning: Tuning,
    fit: Fit,
    k: object,
    of_test: Mapping[str, Any],
) -> Settings:
    """Gather what the user gave and what was chosen for them."""
    recipe = prepared.recipe
    values: dict[str, Any] = {}
    if recipe.kind != "distances":
        names = [] if recipe.neighborhoods else [variable.name for variable in recipe.variables]
        values["by"] = names + ["geometry"] * (recipe.ground is not None)
    values["kind"] = recipe.kind
    if recipe.kind != "distances":
        values |= {"transform": _transforms(recipe, request), "metric": recipe.metric}
    values |= {"method": tuning.method, "k": k or None, "seed": tuning.seed}
    values |= {
        name: getattr(request, name) for name in request.given(*vars(request)) if name not in values
    }
    values |= {"components": recipe.components, "location_weight": recipe.location_weight}
    values["use_z"] = True if recipe.ground and recipe.ground.use_z else None
    if request.boundary is not None:
        is_path = isinstance(request.boundary, str | PathLike)
        values["boundary"] = PurePath(request.boundary).name if is_path else "given"
    values |= {**vars(tuning), **dict(fit.chosen), **of_test, "threads": None}
    if tuning.initial_centers is not None:
        values |= {"initial_centers": "given", "starts": None}
    return Settings(values)
