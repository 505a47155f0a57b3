"""The table of metrics: each is a distance of the core, after a step of its own."""

from dataclasses import dataclass

import numpy as np

from archclust.core import Floats
from archclust.features import transforms
from archclust.features.transforms import TRANSFORMS, Transform, fixed


@dataclass(frozen=True)
class Metric:
    """One way to measure how far apart two rows are.

    Attributes
    ----------
    core, step
        The metric of `core.distances`, and what is done to the values first.
    scales
        Whether it does its own scaling, which turns the default transform off.
    kind
        The kind of data that it implies.
    """

    description: str
    core: str
    step: Transform = TRANSFORMS["none"]
    scales: bool = False
    kind: str | None = None


def _directions(values: Floats) -> Floats:
    """Rows of length √½, whose squared distance is one minus their cosine."""
    return transforms.ratio(values, np.sqrt(2 * (values**2).sum(axis=-1, keepdims=True)))


def _centered_directions(values: Floats) -> Floats:
    return _directions(transforms.centered_rows(values))


def _binary(description: str, core: str) -> Metric:
    return Metric(description, core, TRANSFORMS["presence"], scales=True, kind="presence")


_WHITENED = Transform("whitening", transforms.whiten)
_DIRECTIONS = Transform("cosine", fixed(_directions), by_row=True)
_CENTERED = Transform("correlation", fixed(_centered_directions), by_row=True)
_COUNTS = Transform("braycurtis", fixed(np.asarray), "total", by_row=True)
_PROFILES = Transform("chisquare", transforms.chi_square, "total", by_row=True)
_PERIODS = Transform("dtw", fixed(np.asarray), by_row=True)

METRICS = {
    "euclidean": Metric("Euclidean distance", "euclidean"),
    "manhattan": Metric("Manhattan distance", "manhattan"),
    "minkowski": Metric("Minkowski distance", "minkowski"),
    "chebyshev": Metric("Chebyshev distance (the largest difference)", "chebyshev"),
    "mahalanobis": Metric("Mahalanobis distance", "euclidean", _WHITENED, scales=True),
    "cosine": Metric("cosine distance", "sqeuclidean", _DIRECTIONS),
    "correlation": Metric("one minus the correlation between rows", "sqeuclidean", _CENTERED),
    "gower": Metric("Gower's distance", "gower", scales=True),
    "jaccard": _binary("Jaccard distance", "jaccard"),
    "dice": _binary("Dice distance", "dice"),
    "matching": _binary("the share of mismatches (simple matching)", "matching"),
    "braycurtis": Metric("Bray-Curtis distance", "braycurtis", _COUNTS, True, "counts"),
    "chisquare": Metric("chi-square distance", "euclidean", _PROFILES, True, "counts"),
    "brainerd_robinson": Metric(
        "200 minus the Brainerd-Robinson similarity",
        "manhattan",
        TRANSFORMS["percent"],
        scales=True,
        kind="counts",
    ),
    "aitchison": Metric("Aitchison distance", "euclidean", TRANSFORMS["clr"], scales=True),
    # Scaling each period by itself would bend the profiles that are to be aligned.
    "dtw": Metric("dynamic time warping distance", "dtw", _PERIODS, scales=True),
    "edge": Metric("the gap between shapes", "euclidean", scales=True),
}
