"""Clustering for archaeology: read, cluster, test against randomized data, compare and map.

Each name is imported when it is first used, so that the command starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from archclust import plot as plot
    from archclust.analyses.clustering import cluster as cluster
    from archclust.analyses.location_weights import weight_curve as weight_curve
    from archclust.analyses.percolation import percolation as percolation
    from archclust.analyses.similarity import brainerd_robinson as brainerd_robinson
    from archclust.analyses.typology import assign as assign
    from archclust.analyses.typology import known_groups as known_groups
    from archclust.data.assemblages import assemblages as assemblages
    from archclust.data.joins import join as join
    from archclust.data.readers.reading import read as read
    from archclust.errors import InputError as InputError
    from archclust.evaluation.criteria.comparison import compare as compare
    from archclust.evaluation.description import describe as describe
    from archclust.evaluation.description import silhouette as silhouette
    from archclust.evaluation.ordination import ordination as ordination
    from archclust.evaluation.randomization.inference import broken_stick as broken_stick
    from archclust.evaluation.randomization.testing import randomization_test as randomization_test
    from archclust.evaluation.stability import firmness as firmness
    from archclust.evaluation.stability import stability as stability
    from archclust.export.files.writing import write as write
    from archclust.export.report.page import report as report
    from archclust.export.webmap.explore import explore as explore
    from archclust.features.distance_matrix import Distances as Distances
    from archclust.features.distance_matrix import distances as distances
    from archclust.notes import DataWarning as DataWarning
    from archclust.result import Clustering as Clustering
    from archclust.result import RandomizationTest as RandomizationTest

_NAMES_BY_MODULE = {
    "analyses.clustering": ["cluster"],
    "analyses.location_weights": ["weight_curve"],
    "analyses.percolation": ["percolation"],
    "analyses.similarity": ["brainerd_robinson"],
    "analyses.typology": ["assign", "known_groups"],
    "data.assemblages": ["assemblages"],
    "data.joins": ["join"],
    "data.readers.reading": ["read"],
    "errors": ["InputError"],
    "evaluation.criteria.comparison": ["compare"],
    "evaluation.description": ["describe", "silhouette"],
    "evaluation.ordination": ["ordination"],
    "evaluation.randomization.inference": ["broken_stick"],
    "evaluation.randomization.testing": ["randomization_test"],
    "evaluation.stability": ["firmness", "stability"],
    "export.files.writing": ["write"],
    "export.report.page": ["report"],
    "export.webmap.explore": ["explore"],
    "features.distance_matrix": ["Distances", "distances"],
    "notes": ["DataWarning"],
    "result": ["Clustering", "RandomizationTest"],
}
_MODULE_OF = {name: module for module, names in _NAMES_BY_MODULE.items() for name in names}

__all__ = ["__version__", "plot"]
__all__ += sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name == "plot":
        return import_module("archclust.plot")
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'archclust' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"archclust.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return list(__all__)
