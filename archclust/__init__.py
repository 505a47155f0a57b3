"""Clustering for archaeology: read, cluster, test against randomized data, compare and map.

Each name is imported when it is first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from archclust.errors import InputError
from archclust.version import __version__

if TYPE_CHECKING:
    from archclust.analysis import cluster
    from archclust.data.assemblages import assemblages
    from archclust.data.joins import join
    from archclust.data.notices import DataWarning
    from archclust.data.reading import read
    from archclust.evaluation.criteria import compare
    from archclust.evaluation.description import describe, silhouette
    from archclust.evaluation.ordination import ordination
    from archclust.evaluation.randomization import randomization_test
    from archclust.evaluation.similarity import brainerd_robinson
    from archclust.evaluation.stability import firmness, stability
    from archclust.evaluation.zones import broken_stick
    from archclust.export import plot
    from archclust.export.layers import write
    from archclust.export.report import report
    from archclust.export.webmap import explore
    from archclust.features.distances import Distances, distances
    from archclust.percolating import percolation
    from archclust.result import Clustering, RandomizationTest
    from archclust.typology import assign, known_groups
    from archclust.weighting import weight_curve

_NAMES_BY_MODULE = {
    "analysis": ["cluster"],
    "data.assemblages": ["assemblages"],
    "data.joins": ["join"],
    "data.notices": ["DataWarning"],
    "data.reading": ["read"],
    "evaluation.criteria": ["compare"],
    "evaluation.description": ["describe", "silhouette"],
    "evaluation.ordination": ["ordination"],
    "evaluation.randomization": ["randomization_test"],
    "evaluation.similarity": ["brainerd_robinson"],
    "evaluation.stability": ["firmness", "stability"],
    "evaluation.zones": ["broken_stick"],
    "export.layers": ["write"],
    "export.report": ["report"],
    "export.webmap": ["explore"],
    "features.distances": ["Distances", "distances"],
    "result": ["Clustering", "RandomizationTest"],
    "percolating": ["percolation"],
    "typology": ["assign", "known_groups"],
    "weighting": ["weight_curve"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = [
    "Clustering",
    "DataWarning",
    "Distances",
    "InputError",
    "RandomizationTest",
    "__version__",
    "assemblages",
    "assign",
    "brainerd_robinson",
    "broken_stick",
    "cluster",
    "compare",
    "describe",
    "distances",
    "explore",
    "firmness",
    "join",
    "known_groups",
    "ordination",
    "percolation",
    "plot",
    "randomization_test",
    "read",
    "report",
    "silhouette",
    "stability",
    "weight_curve",
    "write",
]


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("archclust.export.plot")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'archclust' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"archclust.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
