"""MONA: monothetic analysis of presence and absence (Kaufman & Rousseeuw 1990, chapter 7)."""

from typing import NamedTuple

import numpy as np

from archclust.core.compiled import Booleans, Floats, Integers, exact_kernel
from archclust.core.trees import from_merges
from archclust.core.watched import DONE, STOP, run_watched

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
def _most_associated(presence: Booleans, members: Integers, watch: Integers) -> int:
    """The first varying column with the greatest sum of |ad - bc| with the others, or -1."""
    totals = np.zeros(presence.shape[1], np.int64)
    for row in members:
        for column in range(len(totals)):
            totals[column] += presence[row, column]
    together = np.empty(len(totals), np.int32)
    best, chosen = -1, -1
    for variable in range(len(totals)):
        if not 0 < totals[variable] < len(members) or watch[STOP]:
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
def _divide(presence: Booleans, splits: Integers, watch: Integers) -> None:
    """Fill `splits` with each part's first row, the step, the variable and the group's size."""
    order, present = np.arange(len(presence)), np.empty(len(presence), np.int64)
    groups = [(0, len(presence), 1)]
    made = 0
    while groups and not watch[STOP]:
        start, stop, step = groups.pop()
        members = order[start:stop]
        variable = _most_associated(presence, members, watch) if len(members) > 1 else -1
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
        watch[DONE] = made = made + 1


def mona(presence: Booleans) -> MonaFit:
    """Split each group on the variable that is most associated with the others, step by step.

    Ties go to the earlier column. Within a step, larger groups split first, and among equal ones
    the group that holds the earlier row, so that `cut` gives any k up to the distinct rows.
    """
    presence = np.array(presence, dtype=np.bool_, order="C")
    rows, columns = presence.shape
    splits = np.zeros((rows - 1, 5), dtype=np.int64)
    is_long = rows * columns**2 > _LONG_WORK or rows > 50_000
    run_watched(lambda watch: _divide(presence, splits, watch), "Splitting", rows, is_long)
    pairs, steps, variables, sizes = splits[:, :2], splits[:, 2], splits[:, 3], splits[:, 4]
    heights = np.where(steps > 0, steps.max(initial=0) + 1.0 - steps, 0.0)
    order = np.lexsort((-pairs.min(axis=1), sizes, heights))
    return MonaFit(from_merges(pairs[order], heights[order]), steps[order], variables[order])
