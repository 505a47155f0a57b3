"""DIANA: divisive analysis (Kaufman & Rousseeuw 1990, chapter 6), with no matrix of its own.

Each cluster is a run of rows in a copy of the source. A row carries its sum of distances within
its cluster, so a split reads only the distances from the rows that move.
"""

import math
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from archclust import progress
from archclust.core.compiled import Floats, Integers, exact_kernel, kernel
from archclust.core.distances import (
    Source,
    fill_distances,
    is_long_work,
    movable_copy,
    row_spans,
    swap_columns,
    undefined_distances,
)
from archclust.core.extremes import NOBODY, first_name, first_place, greatest
from archclust.core.repeats import distinct_rows, with_repeats
from archclust.core.threads import map_threads
from archclust.core.trees import cuts, from_merges
from archclust.core.watched import DONE, STOP, run_watched

#: The lines of `_Rows.facts`: how many equal rows it stands for; its sums of distances to its
#: cluster, to the splinter group and to all rows; and a bound above its distances to the rows of
#: its cluster that are no more remote. So an outlier that leaves spoils no bound but its own.
_COUNT, _TOTAL, _TO_SPLINTER, _REMOTENESS, _FARTHEST = range(5)
#: Mean distances that differ by less than this share of the diameter are tied.
_ROUNDING = 1e-11
#: Subtraction loses digits, so sums are made anew when the diameter has shrunk so many times.
_MOST_SHRINKING = 1000


class _Rows(NamedTuple):
    """The rows, in an order that keeps each cluster together."""

    source: Source
    movable: Floats
    facts: Floats
    names: Integers


@kernel
def _weighted_sum(values: Floats, weights: Floats) -> float:
    total = 0.0
    for i in range(len(values)):
        total += values[i] * weights[i]
    return total


@exact_kernel
def _survey(rows: _Rows, first: int, last: int, start: int, stop: int, watch: Integers) -> None:
    """Measure the rows `first:last` against their cluster, `start:stop`."""
    distances, facts = np.empty(stop - start), rows.facts
    for row in range(first, last):
        if watch[STOP]:
            return
        fill_distances(rows.source, row, start, stop, distances)
        facts[_TOTAL, row] = _weighted_sum(distances, facts[_COUNT, start:])
        own, others = facts[_REMOTENESS, row], facts[_REMOTENESS, start:]
        for i in range(len(distances)):
            distances[i] = distances[i] if others[i] <= own else 0.0
        facts[_FARTHEST, row] = greatest(distances)


@exact_kernel
def _first_greatest(values: Floats, names: Integers, slack: float) -> tuple[float, int]:
    """The greatest value or 0, and the place of the earliest row within `slack` of that."""
    value = greatest(values)
    name = first_name(values, names, value - slack, value)
    return value, 0 if name == NOBODY else first_place(names[: len(values)], name)


@exact_kernel
def _diameter(rows: _Rows, start: int, stop: int, watch: Integers) -> float:
    """Measure again only the rows whose bound exceeds the greatest distance yet found."""
    bounds = rows.facts[_FARTHEST, start:stop]
    top = _first_greatest(bounds, rows.names[start:], 0.0)[1]
    diameter = 0.0
    for turn in range(len(bounds)):
        place = (top + turn) % len(bounds)
        if bounds[place] > diameter:
            _survey(rows, start + place, start + place + 1, start, stop, watch)
            diameter = bounds[place] if bounds[place] > diameter else diameter
    return diameter


@exact_kernel
def _split(rows: _Rows, start: int, stop: int, diameter: float, watch: Integers) -> int:
    """Move the splinter group to the front of a cluster, and return where it ends.

    It begins with the row that is farthest from the others on average. Then the row that is
    nearer to it than to the rest by the most follows, for as long as there is one.
    """
    source, movable, facts, names = rows
    counts, totals = facts[_COUNT, start:stop], facts[_TOTAL, start:stop]
    to_splinter, scratch = facts[_TO_SPLINTER, start:stop], np.empty(stop - start)
    remaining = splinter = 0.0
    for i in range(len(counts)):
        remaining += counts[i]
        to_splinter[i] = 0.0
    moved = 0
    while moved < len(counts) - 1 and not watch[STOP]:
        per_other, per_splinter = 1 / (remaining - 1), 1 / splinter if moved else 0.0
        pulls, rest_totals, rest_to_splinter = scratch[moved:], totals[moved:], to_splinter[moved:]
        for i in range(len(pulls)):
            to_rest = rest_totals[i] - rest_to_splinter[i]
            pulls[i] = to_rest * per_other - rest_to_splinter[i] * per_splinter
        front = start + moved
        pull, place = _first_greatest(pulls, names[front:], _ROUNDING * diameter)
        if moved and pull <= _ROUNDING * diameter:
            break
        swap_columns(movable, front, front + place)
        swap_columns(facts, front, front + place)
        names[front], names[front + place] = names[front + place], names[front]
        fill_distances(source, front, start, stop, scratch)
        count = counts[moved]
        for i in range(len(scratch)):
            to_splinter[i] += count * scratch[i]
        remaining, splinter, moved = remaining - count, splinter + count, moved + 1
    for i in range(len(totals)):
        totals[i] = to_splinter[i] if i < moved else totals[i] - to_splinter[i]
    return start + moved


@exact_kernel
def _divide(rows: _Rows, splits: int, pairs: Integers, heights: Floats, watch: Integers) -> None:
    """Split the widest cluster so many times, and write each split as a merge, from the end."""
    widest = greatest(rows.facts[_FARTHEST])
    # Less its diameter, its first row, its run, and the diameter when its sums were made.
    queue = [(-widest, 0, 0, len(rows.names), widest)]
    step = len(heights)
    while step > len(heights) - splits:
        rank, _, start, stop, summed_at = heappop(queue)
        diameter = -rank
        if diameter * _MOST_SHRINKING < summed_at:
            _survey(rows, start, stop, start, stop, watch)
            summed_at = diameter
        middle = _split(rows, start, stop, diameter, watch)
        if watch[STOP]:
            return
        step -= 1
        heights[step] = diameter
        for side in range(2):
            first, last = (middle, stop) if side else (start, middle)
            name = first_name(rows.facts[_COUNT, first:last], rows.names[first:], 0.0, math.inf)
            pairs[step, side] = name
            if last - first > 1:
                heappush(
                    queue, (-_diameter(rows, first, last, watch), name, first, last, summed_at)
                )
        watch[DONE] += 2 * (middle - start) * (stop - middle)
    for _, _, start, stop, _ in queue:  # What was not split joins at height 0.
        for row in range(start + 1, stop):
            step -= 1
            pairs[step, 0], pairs[step, 1], heights[step] = rows.names[start], rows.names[row], 0.0


def _top_of_tree(source: Source, splits: int, threads: int | None) -> Floats:
    """A tree in which the last `splits` merges are DIANA's."""
    distinct = distinct_rows(source)
    size = distinct.source.size
    pairs, heights = np.empty((size - 1, 2), dtype=np.int64), np.empty(size - 1)
    if size > 1:
        rows = _Rows(*movable_copy(distinct.source), np.zeros((5, size)), np.arange(size))
        rows.facts[_COUNT] = distinct.counts
        spans, unwatched = row_spans(source, size, size), np.zeros(2, dtype=np.int64)
        with progress.task("Distances", len(spans)) as advance:
            map_threads(
                lambda span: _survey(rows, *span, 0, size, unwatched), spans, threads, advance
            )
        if not math.isfinite(rows.facts[_TOTAL].sum()):
            raise undefined_distances()
        rows.facts[_REMOTENESS] = rows.facts[_TOTAL]
        run_watched(
            lambda watch: _divide(rows, min(splits, size - 1), pairs, heights, watch),
            "Splitting",
            size * (size - 1),
            is_long_work(distinct.source),
        )
    return from_merges(*with_repeats(distinct, pairs, heights))


def diana(source: Source, threads: int | None = None) -> Floats:
    """Split the widest cluster until every row stands alone.

    Ties go to the earliest row, and between equally wide clusters to the one that holds it.

    Returns
    -------
    array of shape (n - 1, 4)
        A SciPy linkage matrix. Each height is the diameter of the cluster that was split.
    """
    return _top_of_tree(source, source.size - 1, threads)


def diana_cuts(source: Source, ks: Sequence[int] | Integers) -> Integers:
    """The same as `cuts(diana(source), ks)`, from only the splits that they need, on one thread."""
    return cuts(_top_of_tree(source, int(max(ks)) - 1, 1), ks)
