"""The minimum spanning tree, whose edges are the merges of single linkage (Gower & Ross 1969).

Equal edges rank by their lower row and then their higher, so the tree is unique.
"""

import math
from functools import partial

import numpy as np

from archclust.core.compiled import Floats, Integers, exact_kernel
from archclust.core.distances import Source, fill_distances, movable_copy, swap_columns
from archclust.core.extremes import NOBODY, closer, first_place
from archclust.core.merging import packed, unpacked
from archclust.core.watched import DONE, STOP, run_watched


@exact_kernel
def _prim(
    source: Source, movable: Floats, edges: Integers, lengths: Floats, watch: Integers
) -> None:
    """Grow one tree by its shortest edge. Rows that have joined move to the end."""
    names, distances = np.arange(source.size), np.empty(source.size)
    for outside in range(source.size - 1, 0, -1):
        if watch[STOP]:
            return
        fill_distances(source, outside, 0, outside, distances)
        newest = names[outside]
        for i in range(outside):
            edge, length = packed(newest, names[i]), distances[i]
            known_edge, known = edges[i], lengths[i]
            is_better = (length < known) | ((length == known) & (edge < known_edge))
            edges[i] = edge if is_better else known_edge
            lengths[i] = length if is_better else known
        length, edge = closer(lengths[:outside], edges, math.inf, NOBODY)
        if not length < math.inf:
            return
        chosen, last = first_place(edges[:outside], edge), outside - 1
        swap_columns(movable, chosen, last)
        names[chosen], names[last] = names[last], names[chosen]
        edges[chosen], edges[last] = edges[last], edge
        lengths[chosen], lengths[last] = lengths[last], length
        watch[DONE] += 1


def span_any(source: Source, is_long: bool) -> tuple[Integers, Floats]:
    """The pairs of rows and the lengths of the edges, by Prim's (1957) method."""
    edges, lengths = np.full(source.size - 1, NOBODY), np.full(source.size - 1, np.inf)
    work = partial(_prim, *movable_copy(source), edges, lengths)
    run_watched(work, "Merging", source.size, is_long)
    return unpacked(edges), lengths
