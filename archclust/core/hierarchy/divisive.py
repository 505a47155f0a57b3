"""DIANA: divisive analysis (Kaufman & Rousseeuw 1990, chapter 6), with no matrix of its own.

Each cluster is a run of rows in a copy of the source. A row carries its sum of distances within
its cluster, so a split reads only the distances from the rows that move.

MONA: monothetic analysis of presence and absence (Kaufman & Rousseeuw 1990, chapter 7).
"""

import math
from collections.abc import Sequence
from heapq import heappop, heappush
from typing import NamedTuple

import numpy as np

from archclust import progress
from archclust.core import Booleans, Floats, Integers
from archclust.core.distances import (
    Source,
    fill_distances,
    is_long_work,
    movable_copy,
    row_spans,
    swap_columns,
    undefined_distances,
)
from archclust.core.duplicates import distinct_rows, with_repeats
from archclust.core.hierarchy.trees import cuts, from_merges
from archclust.core.runtime.compiling import exact_kernel, kernel
from archclust.core.runtime.simd import NOBODY, first_name, first_place, greatest
from archclust.core.runtime.threads import DONE, STOP, map_threads, run_interruptibly

#: The lines of `_Rows.facts`: how many equal rows it stands for; its sums of distances to its
#: cluster, to the splinter group and to all rows; and a bound above its distances to the rows of
#: its cluster that are no more remote. So an outlier that leaves spoils no bound but its own.
_COUNT, _TOTAL, _TO_SPLINTER, _REMOTENESS, _FARTHEST = range(5)
#: Mean distances that differ by less than this share of the diameter are tied.
_ROUNDING = 1e-11
#: Subtraction loses digits, so sums are made anew when the diameter has shrunk so many times.
_MOST_SHRINKING = 1000


class _Members(NamedTuple):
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
def _survey(
    rows: _Members, first: int, last: int, start: int, stop: int, signals: Integers
) -> None:
    """Measure the rows `first:last` against their cluster, `start:stop`."""
    distances, facts = np.empty(stop - start), rows.facts
    for row in range(first, last):
        if signals[STOP]:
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
def _diameter(rows: _Members, start: int, stop: int, signals: Integers) -> float:
    """Measure again only the rows whose bound exceeds the greatest distance yet found."""
    bounds = rows.facts[_FARTHEST, start:stop]
    top = _first_greatest(bounds, rows.names[start:], 0.0)[1]
    diameter = 0.0
    for turn in range(len(bounds)):
        place = (top + turn) % len(bounds)
        if bounds[place] > diameter:
            _survey(rows, start + place, start + place + 1, start, stop, signals)
            diameter = bounds[place] if bounds[place] > diameter else diameter
    return diameter


@exact_kernel
def _split(rows: _Members, start: int, stop: int, diameter: float, signals: Integers) -> int:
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
    while moved < len(counts) - 1 and not signals[STOP]:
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
def _divide(
    rows: _Members, splits: int, pairs: Integers, heights: Floats, signals: Integers
) -> None:
    """Split the widest cluster so many times, and write each split as a merge, from the end."""
    widest = greatest(rows.facts[_FARTHEST])
    # Less its diameter, its first row, its run, and the diameter when its sums were made.
    queue = [(-widest, 0, 0, len(rows.names), widest)]
    step = len(heights)
    while step > len(heights) - splits:
        rank, _, start, stop, summed_at = heappop(queue)
        diameter = -rank
        if diameter * _MOST_SHRINKING < summed_at:
            _survey(rows, start, stop, start, stop, signals)
            summed_at = diameter
        middle = _split(rows, start, stop, diameter, signals)
        if signals[STOP]:
            return
        step -= 1
        heights[step] = diameter
        for side in range(2):
            first, last = (middle, stop) if side else (start, middle)
            name = first_name(rows.facts[_COUNT, first:last], rows.names[first:], 0.0, math.inf)
            pairs[step, side] = name
            if last - first > 1:
                heappush(
                    queue, (-_diameter(rows, first, last, signals), name, first, last, summed_at)
                )
        signals[DONE] += 2 * (middle - start) * (stop - middle)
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
        rows = _Members(*movable_copy(distinct.source), np.zeros((5, size)), np.arange(size))
        rows.facts[_COUNT] = distinct.counts
        spans, unwatched = row_spans(source, size, size), np.zeros(2, dtype=np.int64)
        with progress.task("Distances", len(spans)) as advance:
            map_threads(
                lambda span: _survey(rows, *span, 0, size, unwatched), spans, threads, advance
            )
        if not math.isfinite(rows.facts[_TOTAL].sum()):
            raise undefined_distances()
        rows.facts[_REMOTENESS] = rows.facts[_TOTAL]
        run_interruptibly(
            lambda signals: _divide(rows, min(splits, size - 1), pairs, heights, signals),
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


_LONG_WORK = 10**8


class MonaFit(NamedTuple):
    """A tree of splits, each on one variable."""

    #: A SciPy linkage matrix. The last step has height 1, and each earlier step one more.
    tree: Floats
    #: For each row of the tree, the step that made its split, from 1; 0 for identical rows.
    steps: Integers
    #: For each row of the tree, the column that it splits on; -1 for identical rows.
    variables: Integers


@exact_kernel
def _most_associated(presence: Booleans, members: Integers, signals: Integers) -> int:
    """The first varying column with the greatest sum of |ad - bc| with the others, or -1."""
    totals = np.zeros(presence.shape[1], np.int64)
    for row in members:
        for column in range(len(totals)):
            totals[column] += presence[row, column]
    together = np.empty(len(totals), np.int32)
    best, chosen = -1, -1
    for variable in range(len(totals)):
        if not 0 < totals[variable] < len(members) or signals[STOP]:
            continue
        for column in range(len(totals)):
            together[column] = 0
        for row in members:
            if presence[row, variable]:
                for column in range(len(totals)):
                    together[column] += presence[row, column]
        # For a 2 by 2 table of n rows, ad - bc = n a - (a + b)(a + c).
        association = -totals[variable] * (len(members) - totals[variable])
        for column in range(len(totals)):
            association += abs(len(members) * together[column] - totals[variable] * totals[column])
        if association > best:
            best, chosen = association, variable
    return chosen


@exact_kernel
def _divide_by_variables(presence: Booleans, splits: Integers, signals: Integers) -> None:
    """Fill `splits` with each part's first row, the step, the variable and the group's size."""
    order, present = np.arange(len(presence)), np.empty(len(presence), np.int64)
    groups = [(0, len(presence), 1)]
    made = 0
    while groups and not signals[STOP]:
        start, stop, step = groups.pop()
        members = order[start:stop]
        variable = _most_associated(presence, members, signals) if len(members) > 1 else -1
        if variable < 0:
            for row in members[1:]:
                splits[made, 0], splits[made, 1], splits[made, 3] = members[0], row, -1
                made += 1
            continue
        absent_count = present_count = 0
        for row in members:
            if presence[row, variable]:
                present[present_count] = row
                present_count += 1
            else:
                members[absent_count] = row
                absent_count += 1
        for i in range(present_count):
            members[absent_count + i] = present[i]
        splits[made, 0], splits[made, 1] = members[0], present[0]
        splits[made, 2], splits[made, 3], splits[made, 4] = step, variable, len(members)
        groups.append((start, start + absent_count, step + 1))
        groups.append((start + absent_count, stop, step + 1))
        signals[DONE] = made = made + 1


def mona(presence: Booleans) -> MonaFit:
    """Split each group on the variable that is most associated with the others, step by step.

    Ties go to the earlier column. Within a step, larger groups split first, and among equal ones
    the group that holds the earlier row, so that `cut` gives any k up to the distinct rows.
    """
    presence = np.array(presence, dtype=np.bool_, order="C")
    rows, columns = presence.shape
    splits = np.zeros((rows - 1, 5), dtype=np.int64)
    is_long = rows * columns**2 > _LONG_WORK or rows > 50_000
    run_interruptibly(
        lambda signals: _divide_by_variables(presence, splits, signals), "Splitting", rows, is_long
    )
    pairs, steps, variables, sizes = splits[:, :2], splits[:, 2], splits[:, 3], splits[:, 4]
    heights = np.where(steps > 0, steps.max(initial=0) + 1.0 - steps, 0.0)
    order = np.lexsort((-pairs.min(axis=1), sizes, heights))
    return MonaFit(from_merges(pairs[order], heights[order]), steps[order], variables[order])
