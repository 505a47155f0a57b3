"""result.json: a result as plain values, for scripts and for the record."""

import json
import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from math import isfinite
from pathlib import Path, PurePath
from typing import Any, Protocol

import numpy as np
import pandas as pd

from archclust.result import Clustering, RandomizationTest
from archclust.version import __version__

#: Raised when a key is removed or changes its meaning.
FORMAT = 1
LIBRARIES = (
    *("numpy", "scipy", "numba", "scikit-learn", "pandas"),
    *("geopandas", "shapely", "pyproj", "pyogrio"),
)


class Comparison(Protocol):
    """What `summary` needs of a comparison."""

    def to_dict(self) -> Mapping[str, Any]: ...


def summary(result: Clustering, comparisons: Iterable[Comparison] = ()) -> dict[str, Any]:
    """The result as strict JSON values: a number that is missing or infinite is None."""
    centers = result.centers
    values = {
        "format": FORMAT,
        "k": result.k,
        "sizes": result.sizes,
        "names": result.names,
        "rows": len(result.labels),
        "rows_clustered": result.sizes.sum(),
        "objective": result.objective,
        "centers": None if centers is None else centers.to_dict("records"),
        "settings": result.settings,
        "test": None if result.test is None else _test(result.test),
        "comparisons": [comparison.to_dict() for comparison in comparisons],
        "notes": result.notes,
        "versions": versions(),
    }
    return _plain(values)


def write_summary(values: Mapping[str, Any], path: Path) -> None:
    """Write what `summary` returned."""
    text = json.dumps(values, indent=2, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def versions() -> dict[str, str]:
    """The versions of archclust, Python and the libraries that can affect a result."""
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    return {"archclust": __version__, "python": platform.python_version(), **libraries}


def _test(test: RandomizationTest) -> dict[str, Any]:
    names = ["p_value", "verdict", "best_k", "k_determined", "sentence"]
    names += ["null", "replicates", "starts", "rows"]
    curve = test.curve.rename_axis("k").reset_index().to_dict("records")
    return {**{name: getattr(test, name) for name in names}, "curve": curve}


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, Mapping):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Series | pd.Index):
        return [_plain(item) for item in value]
    if isinstance(value, PurePath):
        return value.name
    if pd.isna(value) or (isinstance(value, float) and not isfinite(value)):
        return None
    return value if isinstance(value, str | int | float) else str(value)
