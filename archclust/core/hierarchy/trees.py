"""Make, cut and describe trees, held as SciPy linkage matrices whose rows are in merge order."""

import math
from collections.abc import Sequence

import numpy as np

from archclust import progress
from archclust.core import Floats, Integers
from archclust.core.distances import Source, between, fill_distances, row_spans, subset
from archclust.core.runtime.compiling import exact_kernel, kernel
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError

#: Heights that differ by less than this share differ only by rounding.
ROUNDING = 1e-9
#: The paths of so many merges are shortened together, so that their waits for memory overlap.
_AHEAD = 128


@exact_kernel
def find_root(parents: Integers, member: int) -> int:
    """The root of a member's set, halving the path to it on the way."""
    while parents[member] != member:
        parents[member] = parents[parents[member]]
        member = parents[member]
    return member


@exact_kernel
def _assemble(pairs: Integers, heights: Floats, sets: Integers, tree: Floats) -> None:
    rows = len(sets)
    parents, nodes, sizes = sets[:, 0], sets[:, 1], sets[:, 2]
    for row in range(rows):
        parents[row], nodes[row], sizes[row] = row, row, 1
    for step in range(rows - 1):
        if step % _AHEAD == 0:
            for ahead in range(step, min(step + _AHEAD, rows - 1)):
                for row in (pairs[ahead, 0], pairs[ahead, 1]):
                    parents[row] = parents[parents[parents[parents[row]]]]
        large, small = find_root(parents, pairs[step, 0]), find_root(parents, pairs[step, 1])
        if sizes[large] < sizes[small]:
            large, small = small, large
        one, other = nodes[large], nodes[small]
        parents[small], nodes[large] = large, rows + step
        sizes[large] += sizes[small]
        tree[step, 0], tree[step, 1] = (one, other) if one < other else (other, one)
        tree[step, 2], tree[step, 3] = heights[step], sizes[large]


def from_merges(pairs: Integers, heights: Floats) -> Floats:
    """The tree whose step i joins the clusters that hold the two rows `pairs[i]`."""
    tree = np.empty((len(heights), 4))
    _assemble(pairs, heights, np.empty((len(heights) + 1, 3), dtype=np.int32), tree)
    return tree


@exact_kernel
def _label(tree: Floats, ks: Integers, labels: Integers) -> bool:
    """Fill one line of `labels` for each k, unless one of them is out of range."""
    rows = len(tree) + 1
    tops, numbers = np.empty(2 * rows, np.int32), np.empty(2 * rows, np.int32)
    for line in range(len(ks)):
        if not 1 <= ks[line] <= rows:
            return False
        for node in range(2 * rows):
            tops[node], numbers[node] = node, -1
        for step in range(rows - ks[line] - 1, -1, -1):
            tops[np.uint64(tree[step, 0])] = tops[np.uint64(tree[step, 1])] = tops[rows + step]
        groups = 0
        for row in range(rows):
            if numbers[tops[row]] < 0:
                numbers[tops[row]] = groups
                groups += 1
            labels[line, row] = numbers[tops[row]]
    return True


def _cuts(tree: Floats, ks: Sequence[int] | Integers) -> Integers:
    labels = np.empty((len(ks), len(tree) + 1), dtype=np.int32)
    if not _label(tree, np.array(ks, dtype=np.int64), labels):
        raise InputError(f"k must be from 1 to {len(tree) + 1:,}, the number of rows in the tree.")
    return labels


def cut(tree: Floats, k: int) -> Integers:
    """Exactly `k` groups, by undoing the last merges. Labels count from 0, by first row."""
    return _cuts(tree, [k])[0].astype(np.int64)


def cuts(tree: Floats, ks: Sequence[int] | Integers) -> Integers:
    """One line of int16 labels for each k, as `cut` gives them."""
    if len(tree) >= 2**15 and max(ks) > 2**15:
        raise InputError(f"Several cuts at once can have at most {2**15:,} groups each.")
    return _cuts(tree, ks).astype(np.int16)


def groups_at_height(tree: Floats, height: float) -> int:
    """How many groups there are before the first merge that is higher than `height`."""
    highest_yet = np.maximum.accumulate(tree[:, 2])
    return 1 + int(np.count_nonzero(highest_yet > height * (1 + ROUNDING)))


def cut_is_tied(tree: Floats, k: int) -> bool:
    """Whether the last merge made for `k` groups is as high as the first one left undone."""
    return 1 < k <= len(tree) and math.isclose(tree[-k, 2], tree[1 - k, 2], rel_tol=ROUNDING)


def r_merges(tree: Floats) -> Integers:
    """The merges as R's `hclust` has them: -i is row i, and j the cluster of step j, from 1."""
    nodes, rows = np.sort(tree[:, :2].astype(np.int64), axis=1), len(tree) + 1
    return np.where(nodes < rows, -nodes - 1, nodes - rows + 1)


@exact_kernel
def _lay_out(tree: Floats, order: Integers, heights: Floats, stops: Integers) -> None:
    """Put the rows in a dendrogram's order.

    Each place but the first begins the right branch of one merge: note its height and its end.
    """
    rows = len(order)
    starts = np.zeros(2 * rows - 1, np.int64)
    for step in range(rows - 2, -1, -1):
        left, right, start = int(tree[step, 0]), int(tree[step, 1]), starts[rows + step]
        middle = start + (1 if left < rows else int(tree[left - rows, 3]))
        starts[left], starts[right] = start, middle
        heights[middle], stops[middle] = tree[step, 2], start + int(tree[step, 3])
    for row in range(rows):
        order[starts[row]] = row


@kernel
def _pair_sums(
    source: Source, heights: Floats, stops: Integers, shift: float, first: int, last: int
) -> tuple[float, float, float, float]:
    """Sum d, d^2, d * h and h^2 over the pairs that begin in `first:last`, d less `shift`."""
    distances = np.empty(source.size)
    total = squares = products = height_squares = 0.0
    for row in range(first, last):
        start = row + 1
        fill_distances(source, row, start, source.size, distances[start:])
        while start < source.size:
            branch, branch_total = distances[start : stops[start]], 0.0
            for i in range(len(branch)):
                branch_total += branch[i] - shift
                squares += (branch[i] - shift) * (branch[i] - shift)
            total += branch_total
            products += branch_total * heights[start]
            height_squares += len(branch) * heights[start] * heights[start]
            start = stops[start]
    return total, squares, products, height_squares


def cophenetic_correlation(tree: Floats, source: Source, threads: int | None = None) -> float:
    """Pearson's r between the distances and the heights at which pairs of rows join.

    From Sokal & Rohlf (1962). It is NaN where either never varies. Every pair is read once.
    """
    rows = source.size
    if rows < 3 or np.ptp(tree[:, 2]) <= ROUNDING * tree[:, 2].max():
        return math.nan
    order, heights, stops = np.empty(rows, np.int64), np.zeros(rows), np.empty(rows, np.int64)
    _lay_out(tree, order, heights, stops)
    sizes = np.concatenate([np.ones(rows), tree[:, 3]])
    pairs_joined = sizes[tree[:, :2].astype(np.int64)].prod(axis=1)
    heights -= np.average(tree[:, 2], weights=pairs_joined)
    # Sums of squares keep their digits when they are taken about a typical distance.
    shift = float(between(source, order[:1], order[-1:])[0, 0])
    ordered, spans = subset(source, order), row_spans(source, rows, rows)
    with progress.task("Cophenetic correlation", len(spans)) as advance:
        sums = map_threads(
            lambda span: _pair_sums(ordered, heights, stops, shift, *span), spans, threads, advance
        )
    total, squares, products, height_squares = np.sum(sums, axis=0)
    spread = (squares - total * total / pairs_joined.sum()) * height_squares
    return float(np.clip(products / math.sqrt(spread), -1, 1)) if spread > 0 else math.nan


def pruned(tree: Floats, leaves: Integers) -> Floats:
    """The tree of some of the leaves, which are numbered anew in the order given."""
    names = [-1] * (len(tree) + 1)
    for name, leaf in enumerate(leaves.tolist()):
        names[leaf] = name
    sizes, merges = [1] * len(leaves), []
    for first, second, height, _ in tree.tolist():
        low, high = sorted((names[int(first)], names[int(second)]))
        if low >= 0:
            sizes.append(sizes[low] + sizes[high])
            merges.append((low, high, height, sizes[-1]))
        names.append(len(sizes) - 1 if low >= 0 else high)
    return np.array(merges, np.float64).reshape(-1, 4)
