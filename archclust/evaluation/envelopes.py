"""One test of a whole curve against simulated ones (Myllymäki et al. 2017)."""

import numpy as np

from archclust.core import Floats
from archclust.wording import SIGNIFICANCE


def global_envelope(curves: Floats) -> tuple[float, Floats, Floats]:
    """The p-value of the first curve among them all, and the band that holds the least extreme 95%.

    Curves are ordered by extreme rank length: by their most extreme rank at any point, then by
    their next, and so on.
    """
    ascending, count = np.sort(curves, axis=0), len(curves)
    ranks = np.empty(curves.shape)
    for point, (values, ordered) in enumerate(zip(curves.T, ascending.T, strict=True)):
        rank = (ordered.searchsorted(values) + ordered.searchsorted(values, "right") + 1) / 2
        ranks[:, point] = np.minimum(rank, count + 1 - rank)
    places = np.unique(np.sort(ranks, axis=1), axis=0, return_inverse=True)[1].ravel()
    p_values = np.bincount(places).cumsum()[places] / count
    usual = curves[p_values > SIGNIFICANCE]
    return float(p_values[0]), usual.min(axis=0), usual.max(axis=0)
