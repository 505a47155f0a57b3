"""The link between the clusters and one criterion: its strength, and its p-value if it has one."""

from collections.abc import Hashable
from typing import Any, NamedTuple

import numpy as np

from archclust.core.compiled import Booleans, Integers
from archclust.data.cells import MissingValues
from archclust.errors import counted
from archclust.evaluation import associations, permutation
from archclust.evaluation.associations import Association
from archclust.evaluation.blocks import find_blocks
from archclust.evaluation.criterion import Criterion
from archclust.evaluation.significance import LEVEL
from archclust.result import Clustering

#: The p-value of a larger table comes from a sample of this many rows.
TESTED_ROWS = 20_000

_ASSOCIATIONS = {
    "category": associations.of_categories,
    "clustering": associations.of_categories,
    "number": associations.of_numbers,
    "date_range": associations.of_date_ranges,
}


class Link(NamedTuple):
    """One criterion's p-value, or the reason that it has none."""

    criterion: Criterion
    association: Association
    p_value: float | None
    obstacle: str | None
    notes: list[str]


def _sample(codes: Integers, seed: int) -> Integers:
    """At most TESTED_ROWS rows. Large clusters are thinned, and small ones kept whole."""
    if len(codes) <= TESTED_ROWS:
        return np.arange(len(codes))
    sizes = np.bincount(codes)
    ascending = np.sort(sizes)
    quota = ((TESTED_ROWS - ascending.cumsum() + ascending) / np.arange(len(sizes), 0, -1)).max()
    return np.flatnonzero(np.random.default_rng(seed).random(len(codes)) * sizes[codes] < quota)


def _omissions(result: Clustering, criterion: Criterion, used: Booleans) -> list[str]:
    noise = int(np.count_nonzero(result.codes < 0))
    left_out = len(used) - len(result.prepared)
    gaps = len(result.prepared) - noise - int(used.sum())
    lack = "without a label in" if criterion.kind == "clustering" else "with no"
    reasons = {"left out of the clustering": left_out, "of noise": noise}
    reasons[f"{lack} {criterion.name}"] = gaps
    parts = [f"{counted(count, 'row')} {reason}" for reason, count in reasons.items() if count]
    return [f"Compared {used.sum():,} of {len(used):,} rows, not: {'; '.join(parts)}."] * bool(
        parts
    )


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
    marks: MissingValues,
) -> Link:
    """Measure the link, and test it by shuffling blocks of rows."""
    seed = result.tuning.seed
    labels = result.labels.to_numpy(np.int64, na_value=0) - 1
    used = criterion.known & (labels >= 0)
    codes, values = labels[used], criterion.values[used]
    notes = [*criterion.notes, *_omissions(result, criterion, used)]
    obstacle = _obstacle(result, criterion, codes, values)
    tested = _sample(codes, seed)
    blocks = find_blocks(result, np.flatnonzero(used)[tested], block, marks)
    shuffles, neighbors = [], None
    if criterion.kind == "geometry":
        if blocks.total > 1:
            neighbors = associations.nearest_blocks(values[tested], blocks.codes, seed)
        association = associations.of_places(codes[tested], result.k, blocks.codes, neighbors)
    else:
        called = result.names or [f"cluster {number}" for number in result.sizes.index]
        association = _ASSOCIATIONS[criterion.kind](criterion, values, codes, called)
    if len(tested) < len(codes) and (not obstacle or criterion.kind == "geometry"):
        notes.append(
            f"The {'comparison' if criterion.kind == 'geometry' else 'p-value'} is of a random "
            f"sample of {len(tested):,} rows, in which small clusters were kept whole."
        )
    if obstacle:
        return Link(criterion, association, None, obstacle, notes)
    if association.features:
        # Each block weighs the same in the ranks. If rows did, the largest would rank as middling.
        features = association.features(tested, 1 / np.bincount(blocks.codes)[blocks.codes])
        shuffles = permutation.link_shuffles(codes[tested], features, blocks.codes)
    elif neighbors is not None:
        shuffles = permutation.neighbor_shuffles(codes[tested], neighbors, blocks.codes)
    p_value, least = permutation.significance(shuffles, permutations, seed)
    notes += blocks.notes
    if blocks.total < len(tested) and least > LEVEL:
        obstacle = (
            f"with {counted(blocks.total, 'independent block')} of rows, no pattern in it could "
            "be told from chance"
        )
        notes.append("If the rows of a block are in fact independent, give block=False.")
        return Link(criterion, association, None, obstacle, notes)
    return Link(criterion, association, p_value, None, notes)
