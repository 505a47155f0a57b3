"""The link between the clusters and one criterion: its strength, and its test."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from archclust.core import Booleans, Integers
from archclust.data.cells import MissingValues
from archclust.data.columns import site_column
from archclust.evaluation.criteria import associations, permutation
from archclust.evaluation.criteria.associations import Association
from archclust.evaluation.criteria.permutation import find_blocks
from archclust.evaluation.criteria.variables import Criterion
from archclust.notes import collecting, note
from archclust.result import Clustering
from archclust.wording import SIGNIFICANCE, counted

#: The p-value of a larger table comes from a sample of this many rows.
TESTED_ROWS = 20_000

_ASSOCIATIONS = {
    "category": associations.of_categories,
    "clustering": associations.of_categories,
    "number": associations.of_numbers,
    "angle": associations.of_angles,
    "date_range": associations.of_date_ranges,
}


class Link(NamedTuple):
    """One criterion's p-value, or the reason that it has none."""

    criterion: Criterion
    association: Association
    p_value: float | None
    obstacle: str | None


def _sample(codes: Integers, seed: int) -> Integers:
    """At most TESTED_ROWS rows. Large clusters are thinned, and small ones kept whole."""
    if len(codes) <= TESTED_ROWS:
        return np.arange(len(codes))
    sizes = np.bincount(codes)
    ascending = np.sort(sizes)
    quota = ((TESTED_ROWS - ascending.cumsum() + ascending) / np.arange(len(sizes), 0, -1)).max()
    return np.flatnonzero(np.random.default_rng(seed).random(len(codes)) * sizes[codes] < quota)


def _note_omissions(result: Clustering, criterion: Criterion, used: Booleans) -> None:
    noise = int(np.count_nonzero(result.codes < 0))
    left_out = len(used) - len(result.prepared)
    missing = len(result.prepared) - noise - int(used.sum())
    lack = "without a label in" if criterion.kind == "clustering" else "with no"
    reasons = {"left out of the clustering": left_out, f"of {result.unclustered}": noise}
    reasons[f"{lack} {criterion.name}"] = missing
    parts = [f"{counted(count, 'row')} {reason}" for reason, count in reasons.items() if count]
    if parts:
        note("rows_compared", used=used.sum(), total=len(used), others="; ".join(parts))


def _obstacle(result: Clustering, criterion: Criterion, codes: Integers, values: Any) -> str | None:
    if result.k < 2:
        return "there is only one cluster" if result.k else "there are no clusters"
    if not len(codes):
        return "no clustered row has a value"
    if not np.ptp(codes):
        return "the rows that have a value are all in one cluster"
    if criterion.circular:
        return f"{criterion.circular}, so a link would be found even in pure noise"
    return None if (values != values[0]).any() else "it is the same in every row"


def weigh(
    result: Clustering,
    criterion: Criterion,
    block: Hashable,
    permutations: int,
    missing_values: MissingValues,
) -> Link:
    """Measure the link, and test it by shuffling blocks of rows."""
    seed = result.method_options.seed
    used = criterion.known & (result.row_codes >= 0)
    codes, values = result.row_codes[used], criterion.values[used]
    _note_omissions(result, criterion, used)
    obstacle = _obstacle(result, criterion, codes, values)
    tested = _sample(codes, seed)
    if criterion.kind == "radiocarbon" and block is None:
        block = site_column(result.table)
    with collecting(pass_on=not obstacle):  # Blocks matter only to a test.
        blocks = find_blocks(result, np.flatnonzero(used)[tested], block, missing_values)
    block_count = int(blocks.max(initial=-1)) + 1
    shuffles, neighbors = [], None
    called = result.names or [f"cluster {number}" for number in result.sizes.index]
    if criterion.kind == "radiocarbon":
        with collecting():
            sites = find_blocks(result, np.flatnonzero(used), block, missing_values)
        association = associations.of_radiocarbon(values, codes, called, sites)
    elif criterion.kind == "geometry":
        if block_count > 1:
            neighbors = associations.nearest_blocks(values[tested], blocks, seed)
        association = associations.of_places(codes[tested], result.k, blocks, neighbors)
    else:
        association = _ASSOCIATIONS[criterion.kind](criterion, values, codes, called)
    if len(tested) < len(codes) and (not obstacle or criterion.kind == "geometry"):
        what = "comparison" if criterion.kind == "geometry" else "p-value"
        note("comparison_sample", what=what, size=len(tested))
    if obstacle:
        return Link(criterion, association, None, obstacle)
    if association.features:
        # Each block weighs the same in the ranks. If rows did, the largest would rank as middling.
        features = association.features(tested, 1 / np.bincount(blocks)[blocks])
        shuffles = permutation.link_shuffles(codes[tested], features, blocks)
    elif neighbors is not None:
        shuffles = permutation.neighbor_shuffles(codes[tested], neighbors, blocks)
    p_value, least = permutation.significance(shuffles, permutations, seed)

    if block_count < len(tested) and least > SIGNIFICANCE:
        obstacle = (
            f"with {counted(block_count, 'independent block')} of rows, no pattern in it could "
            "be told from chance"
        )
        note("few_blocks")
        return Link(criterion, association, None, obstacle)
    return Link(criterion, association, p_value, None)
