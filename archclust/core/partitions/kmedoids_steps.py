"""The steps of k-medoids: adding a medoid, and swapping one for another row.

A row's distances to its two nearest medoids tell what every swap for one candidate would
change, in one pass over the rows (Schubert and Rousseeuw 2021, FasterPAM).
"""

from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distances import Source, distances_from, fill_distances
from archclust.core.runtime.compiling import ZERO, kernel
from archclust.core.runtime.random_numbers import Stream, uniform

#: Candidates screened at a time, so that their sums stay in a fast cache.
RUN = 512
#: A swap must gain this share of the objective, or tied rows would be swapped for ever.
CLEAR_GAIN = 1e-12


class Medoids(NamedTuple):
    """Medoids and the rows around them. The steps take `k` apart: only so many are in use."""

    rows: Integers  # [medoid]
    distances: Floats  # [medoid, row]
    labels: Integers  # [row]
    nearest: Floats  # [row], the distance to its medoid
    second: Floats  # [row], the distance to the next one


class Prospects(NamedTuple):
    """What each row would do to the objective as a medoid."""

    added: Floats  # the change if it were one more
    swapped: Floats  # the change if it replaced the medoid that it best replaces
    replaced: Integers  # that medoid


@kernel
def new_medoids(size: int, k: int) -> Medoids:
    rows, labels = np.empty(k, np.int64), np.empty(size, np.int64)
    return Medoids(rows, np.empty((k, size)), labels, np.empty(size), np.empty(size))


@kernel
def new_prospects(size: int) -> Prospects:
    return Prospects(np.empty(size), np.empty(size), np.empty(size, np.int64))


@kernel
def total(values: Floats) -> float:
    answer = 0.0
    for position in range(len(values)):
        answer += values[position]
    return answer


@kernel
def lowest(values: Floats) -> int:
    """The position of the first least value."""
    best = 0
    for position in range(len(values)):
        if values[position] < values[best]:
            best = position
    return best


@kernel
def add_medoid(source: Source, medoids: Medoids, k: int, row: int) -> None:
    """Make `row` a medoid beside the first k."""
    rows, distances, labels, nearest, second = medoids
    rows[k] = row
    fill_distances(source, row, ZERO, source.size, distances[k])
    for other in range(source.size):
        new, old = distances[k, other], nearest[other] if k else np.inf
        second[other] = min(max(new, old), second[other]) if k else np.inf
        labels[other] = k if new < old or k == 0 else labels[other]
        nearest[other] = min(new, old)


@kernel
def add_drawn(source: Source, medoids: Medoids, k: int, wanted: int, stream: Stream) -> int:
    """Add rows drawn in proportion to their distance from the medoids, while any row has one.

    Return the number of medoids.
    """
    nearest = medoids.nearest
    while k < wanted:
        row = -1 if k else int(uniform(stream) * source.size)
        if k:
            target = uniform(stream) * total(nearest)
            for other in range(source.size):
                if nearest[other] > 0 and target >= 0:
                    row = other
                target -= nearest[other]
        if row < 0:
            break
        add_medoid(source, medoids, k, row)
        k += 1
    return k


@kernel
def try_swap(source: Source, medoids: Medoids, k: int, row: int, buffer: Floats) -> bool:
    """Swap `row` for the medoid that it best replaces, if that lowers the objective.

    `buffer` has room for a distance to every row and a sum for every medoid.
    """
    rows, distances, labels, nearest, second = medoids
    new, losses = distances_from(source, row, ZERO, source.size, buffer), buffer[-k:]
    for medoid in range(k):
        losses[medoid] = 0.0
    gain = objective = 0.0
    for other in range(source.size):
        gain += max(nearest[other] - new[other], 0.0)
        objective += nearest[other]
    for other in range(source.size):
        loss = min(max(new[other], nearest[other]), second[other]) - nearest[other]
        losses[np.uint64(labels[other])] += loss
    leaving = lowest(losses)
    if not losses[leaving] - gain < -CLEAR_GAIN * objective:
        return False
    rows[leaving] = row
    for other in range(source.size):
        matters = min(new[other], distances[leaving, other]) <= second[other]
        distances[leaving, other] = new[other]
        if matters:
            label, least, next_least = 0, np.inf, np.inf
            for medoid in range(k):
                distance = distances[medoid, other]
                next_least = min(max(distance, least), next_least)
                label = medoid if distance < least else label
                least = min(distance, least)
            labels[other], nearest[other], second[other] = label, least, next_least
    return True


@kernel
def screen(
    source: Source,
    medoids: Medoids,
    k: int,
    start: int,
    stop: int,
    stride: int,
    prospects: Prospects,
) -> None:
    """Work out the prospects of the rows `start:stop`; with a stride above 1, only roughly."""
    _, _, labels, nearest, second = medoids
    length = stop - start
    losses, buffer = np.zeros((k + 1, length)), np.empty(length)
    gains = losses[k]
    for row in range(0, source.size, stride):
        near, far, label = nearest[row], second[row], np.uint64(labels[row])
        run = distances_from(source, row, start, stop, buffer)
        for candidate in range(length):
            gains[candidate] += max(near - run[candidate], 0.0)
            losses[label, candidate] += min(max(run[candidate], near), far) - near
    added, swapped, replaced = prospects
    for candidate in range(length):
        best, least = 0, np.inf
        for medoid in range(k):
            best = medoid if losses[medoid, candidate] < least else best
            least = min(losses[medoid, candidate], least)
        added[start + candidate] = -gains[candidate]
        swapped[start + candidate] = least - gains[candidate]
        replaced[start + candidate] = best


@kernel
def descend(source: Source, medoids: Medoids, k: int, prospects: Prospects) -> None:
    """Swap until no swap gains. The prospects are then up to date.

    After each run is screened, the best candidate for each medoid is tried at once.
    """
    _, swapped, replaced = prospects
    buffer, candidates = np.empty(source.size + k), np.empty(k, np.int64)
    start, quiet_rows = ZERO, 0
    while quiet_rows < source.size:
        stop = min(start + RUN, source.size)
        screen(source, medoids, k, start, stop, ZERO + 1, prospects)
        quiet_rows += stop - start
        for medoid in range(k):
            candidates[medoid], buffer[medoid] = -1, 0.0
        for row in range(start, stop):
            if swapped[row] < buffer[replaced[row]]:
                candidates[replaced[row]], buffer[replaced[row]] = row, swapped[row]
        for medoid in range(k):
            if candidates[medoid] >= 0 and try_swap(source, medoids, k, candidates[medoid], buffer):
                quiet_rows = 0
        start = stop % source.size
