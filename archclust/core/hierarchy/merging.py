"""The two orders in which clusters are merged (Müllner 2011, arXiv:1109.2378).

A cluster is named by its first row. The cheapest pair merges first; among equal costs, the pair
with the lowest name, and then with the lowest other name.
"""

import math
from collections.abc import Callable
from heapq import heappop, heappush
from typing import Any, Protocol

import numpy as np
from numba.extending import overload

from archclust.core import Floats, Integers
from archclust.core.runtime.compiling import exact_kernel
from archclust.core.runtime.threads import DONE, STOP, run_interruptibly


class Clusters(Protocol):
    """A NamedTuple of arrays that tracks the clusters. Its two methods are compiled when used."""

    def nearest(self, name: int) -> tuple[float, int]:
        """The cost of this cluster's cheapest merge, infinite if it has none, and its partner."""

    def merge(self, low: int, high: int, cost: float) -> None:
        """Let the cluster of the lower name take in the other."""


_nearest, _merge = Clusters.nearest, Clusters.merge


@overload(_nearest, strict=False)
def _nearest_of_class(self: Any, name: Any) -> Callable[..., Any]:
    return self.instance_class.nearest


@overload(_merge, strict=False)
def _merge_of_class(self: Any, low: Any, high: Any, cost: Any) -> Callable[..., Any]:
    return self.instance_class.merge


@exact_kernel
def packed(name: int, other: int) -> int:
    """Two names as one number, which sorts as their pair ranks."""
    return name << 32 | other if name < other else other << 32 | name


def unpacked(codes: Integers) -> Integers:
    """The pairs that `packed` made, lower name first."""
    pairs = np.empty((len(codes), 2), dtype=np.int64)
    np.right_shift(codes, 32, out=pairs[:, 0])
    np.bitwise_and(codes, 0xFFFFFFFF, out=pairs[:, 1])
    return pairs


@exact_kernel
def _follow_chains(clusters: Clusters, pairs: Integers, costs: Floats, signals: Integers) -> int:
    """Step from each cluster to its nearest, until two are each other's, and merge those."""
    rows = len(costs) + 1
    chain = np.empty(rows, dtype=np.int64)
    is_taken = np.zeros(rows, dtype=np.bool_)  # In the chain, or merged away.
    length = start = made = 0
    while made < rows - 1 and not signals[STOP]:
        if length == 0:
            while is_taken[start]:
                start = (start + 1) % rows
            chain[0], is_taken[start], length = start, True, 1
            start = (start + 1) % rows
        last = chain[length - 1]
        cost, partner = _nearest(clusters, last)
        if not cost < math.inf:
            break
        if not is_taken[partner]:
            chain[length], is_taken[partner] = partner, True
            length += 1
            continue
        # The partner is the link before, or an earlier one that only rounding brought nearer.
        before = chain[length - 2]
        low, high = (last, before) if last < before else (before, last)
        _merge(clusters, low, high, cost)
        pairs[made, 0], pairs[made, 1], costs[made] = low, high, cost
        is_taken[low] = False
        length -= 2
        signals[DONE] = made = made + 1
    return made


@exact_kernel
def _take_cheapest(clusters: Clusters, pairs: Integers, costs: Floats, signals: Integers) -> int:
    """Queue each cluster's cheapest merge, and look again only when a stale one comes up."""
    rows = len(costs) + 1
    changed_at = np.zeros(rows, dtype=np.int64)
    queue = [(math.inf, 0, 0, 0)]  # Cost, the pair, whose merge it is, and when it was found.
    made = unseen = 0
    while made < rows - 1 and not signals[STOP]:
        if unseen < rows:
            name = unseen
            unseen += 1
        else:
            cost, pair, name, found_at = heappop(queue)
            low, high = pair >> 32, pair & 0xFFFFFFFF
            if not cost < math.inf:
                break
            if changed_at[name] > found_at:
                continue
            if changed_at[low + high - name] <= found_at:
                _merge(clusters, low, high, cost)
                pairs[made, 0], pairs[made, 1], costs[made] = low, high, cost
                changed_at[low] = changed_at[high] = made = made + 1
                name = low
        cost, partner = _nearest(clusters, name)
        if cost < math.inf:
            heappush(queue, (cost, packed(name, partner), name, made))
        signals[DONE] = (unseen + 2 * made) // 3
    return made


def in_order_of_cost(pairs: Integers, costs: Floats) -> tuple[Integers, Floats]:
    """Sort merges by cost, and equal costs by their names."""
    order = costs.argsort()
    ordered = costs[order]
    if np.count_nonzero(ordered[1:] == ordered[:-1]):
        order = np.lexsort((pairs[:, 0] << 32 | pairs[:, 1], costs))
    return pairs.take(order, axis=0), ordered


def merge_all(
    clusters: Clusters, rows: int, costs_rise: bool, is_long: bool
) -> tuple[Integers, Floats]:
    """The pairs of names and their costs in merge order, up to the first infinite cost.

    `costs_rise` says that no merge brings a cluster nearer to a third than both its parts were.
    Chains then find the same merges, with at most three searches for each.
    """
    pairs, costs = np.empty((rows - 1, 2), dtype=np.int64), np.empty(rows - 1)
    strategy = _follow_chains if costs_rise else _take_cheapest
    made = run_interruptibly(
        lambda signals: strategy(clusters, pairs, costs, signals), "Merging", rows, is_long
    )
    pairs, costs = pairs[:made], costs[:made]
    return in_order_of_cost(pairs, costs) if costs_rise else (pairs, costs)
