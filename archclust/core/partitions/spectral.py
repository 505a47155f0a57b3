"""The embedding of spectral clustering, from scikit-learn."""

import numpy as np

from archclust.core import Floats

NEIGHBORS = 10


def embedding(rows: Floats, is_matrix: bool, axes: int) -> Floats:
    """The leading eigenvectors of the graph of nearest neighbors, for k-means to cluster.

    Equal rows are embedded once, so they are never split. Faint links along the rows' order join
    the graph's islands, which eigenvectors would otherwise mix at random.
    """
    from scipy.sparse import eye_array
    from sklearn.manifold import spectral_embedding
    from sklearn.neighbors import kneighbors_graph

    spots, first_rows, spot_of_row = np.unique(rows, True, True, axis=0)
    count = len(spots)
    if count <= axes + 1:
        return np.eye(count, axes)[spot_of_row.ravel()]
    graph = kneighbors_graph(
        rows[np.ix_(first_rows, first_rows)] if is_matrix else spots,
        max(min(NEIGHBORS, count // 4), 1),
        metric="precomputed" if is_matrix else "euclidean",
    )
    graph = graph + 1e-4 * eye_array(count, k=1)
    vectors = spectral_embedding(
        (graph + graph.T) / 2, n_components=axes, drop_first=False, random_state=0
    )
    return np.ascontiguousarray(vectors[spot_of_row.ravel()])
