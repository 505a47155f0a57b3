"""The trees from which mixtures are started."""

from archclust.core import Floats
from archclust.core.distances import computed
from archclust.core.hierarchy import agglomerative

#: Up to this many rows, SciPy takes a few milliseconds, and spares a first run the compiling.
_FEW_ROWS = 500


def ward_tree(points: Floats) -> Floats:
    """Ward's tree, in which ties may be broken in any fixed way."""
    from scipy.cluster.hierarchy import ward
    from scipy.spatial.distance import pdist

    if 2 <= len(points) <= _FEW_ROWS:
        return ward(pdist(points))
    return agglomerative.linkage(computed(points), "ward", 1)
