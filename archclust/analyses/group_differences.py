"""PERMANOVA: whether known groups differ, on any distance."""

from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from archclust import progress
from archclust.analyses.study import Study
from archclust.analyses.typology import known_groups
from archclust.core import Floats, Integers, distances
from archclust.core.dispersion import pooled_dispersion, within_scatter
from archclust.core.runtime.random_numbers import shuffled_orders, start_seeds
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError
from archclust.evaluation.criteria.permutation import block_means, find_blocks
from archclust.features.space import Space
from archclust.notes import Note, arranged, collecting
from archclust.options import Columns, Steps, check, documented
from archclust.result import Clustering
from archclust.wording import SIGNIFICANCE, counted, strength

#: The most rows under a distance that is not Euclidean, where time grows with their square.
MOST_ROWS = 10_000
#: The shuffles in one batch, and the labels that a batch may hold.
_BATCH, _BATCH_LABELS = 128, 4_000_000


@dataclass(frozen=True, eq=False, repr=False)
class Permanova(Study):
    """Whether known groups differ.

    Attributes
    ----------
    pseudo_f, r_squared, p_value
        The variation between the groups against that within them, its share of the whole, and the
        chance of so much under shuffled groups.
    dispersion_p_value
        The same for the rows' distances to their group's centroid. If it is small, the groups may
        differ only in how much they vary.
    table
        By group: its `rows`, and their mean distance to its centroid, `dispersion`.
    groups
        As `known_groups` gives them, for `describe` and the figures.
    """

    pseudo_f: float
    r_squared: float
    p_value: float
    dispersion_p_value: float
    table: pd.DataFrame
    groups: Clustering
    permutations: int
    seed: int

    @property
    def overview(self) -> pd.DataFrame:
        return self.table


@documented
def permanova(
    table: Any,
    column: Hashable,
    *,
    by: Columns | None = None,
    without: Columns | None = None,
    kind: str | None = None,
    transform: Steps | Mapping[Hashable, Steps] | None = None,
    metric: str | None = None,
    missing: str | None = None,
    missing_values: Sequence[Any] | None = None,
    below_detection: str | None = None,
    weights: Mapping[Hashable, float] | None = None,
    ordered: Mapping[Hashable, Sequence[Any]] | None = None,
    asymmetric: Columns | None = None,
    categorical: Columns | None = None,
    angles: Columns | None = None,
    power: float | None = None,
    components: int | None = None,
    use_z: bool = False,
    block: Hashable = None,
    permutations: int = 999,
    seed: int = 0,
    threads: int | None = None,
) -> Permanova:
    """Ask whether known groups differ, such as graves of women and of men in their goods.

    The groups must not have been made from the same columns, by clustering or by eye.

    Parameters
    ----------
    table, column
        The rows, or their `Distances`; and the column that names each one's group.
    block
        The sites or contexts whose rows are not independent. Where blocks hold several groups, rows
        are shuffled within them; where each holds one, whole blocks are. By default rows that share
        a location are one block. False makes every row independent.

    Returns
    -------
    Permanova
        With `pseudo_f`, `r_squared`, `p_value`, `dispersion_p_value` and `sentence`.

    References
    ----------
    Anderson (2001), Austral Ecology 26. Anderson (2006), Biometrics 62.

    Examples
    --------
    >>> graves = pd.DataFrame({"sex": list("fffffmmmmm"), "beads": [9, 7, 8, 9, 6, 1, 0, 2, 1, 3]})
    >>> round(permanova(graves, "sex", by="beads").r_squared, 2)
    0.9
    """
    keywords = dict(locals())
    check(**{name: keywords.pop(name) for name in ("permutations", "seed", "threads")})
    del keywords["block"]
    groups = known_groups(**keywords)
    space, codes, k, name = groups.prepared.space, groups.codes, groups.k, groups.settings["groups"]
    if not 1 < k < len(codes):
        raise InputError(f"{name} must hold two groups or more, and some of them several rows.")
    if not space.is_euclidean and len(space) > MOST_ROWS:
        raise InputError(
            f"That distance takes at most {MOST_ROWS:,} rows here, not {len(space):,}."
        )
    with collecting() as notes:
        blocks = find_blocks(groups, groups.prepared.positions, block, missing_values)
    shuffle, is_within = _shuffler(codes, blocks)
    if is_within:
        by_name = next(one.facts["name"] for one in notes if one.code == "blocks")
        notes = [one for one in notes if one.code != "blocks"]
        notes.append(Note.of("within_blocks", name=by_name))

    within, spreads = _measures(space, codes, threads)
    total, observed = within(np.array([0 * codes, codes]))
    if not total > 0:
        raise InputError("All the rows are alike, so no groups can differ.")
    means = block_means(spreads[:, None], codes)[:, 0]
    residuals = spreads - means[codes]

    def of_batch(seeds: Integers) -> Floats:
        labels = shuffle(seeds)
        return np.array([within(labels), _scatter(residuals[:, None], labels)])

    seeds, step = start_seeds(seed, permutations), min(_BATCH, _BATCH_LABELS // len(codes) + 1)
    batches = [seeds[start : start + step] for start in range(0, permutations, step)]
    with progress.task("Shuffling", len(batches)) as advance:
        shuffled, of_residuals = np.hstack(map_threads(of_batch, batches, threads, advance))
    p_value = _p_value(shuffled / total, observed / total)
    least = _p_value(shuffled / total, shuffled.min() / total)
    if blocks.max() + 1 < len(codes) and least > 2 * SIGNIFICANCE:
        raise InputError(
            f"With {counted(blocks.max() + 1, 'independent block')} of rows, no difference could "
            "be told from chance. If the rows of a block are in fact independent, give block=False."
        )
    unexplained, variation = (residuals**2).sum(), spreads.var() * len(codes)
    spread_p = 1.0
    if unexplained > 1e-18 * total:
        spread_p = _p_value(of_residuals / unexplained, unexplained / variation)

    r_squared = float(1 - observed / total)
    pseudo_f = r_squared / (k - 1) / max(1 - r_squared, 1e-300) * (len(codes) - k)
    columns = {"rows": groups.sizes.to_numpy(), "dispersion": means}
    summary = pd.DataFrame(columns, pd.Index(groups.names, name=name))
    numbers = pseudo_f, r_squared, p_value, spread_p, summary
    notes = [one for one in (*groups.notes, *notes) if one.code != "known_groups"]
    findings = tuple(_findings(*numbers))
    return Permanova(*numbers, groups, permutations, seed, findings=findings, notes=arranged(notes))


def _p_value(shuffled: Floats, observed: float) -> float:
    """Of a share of the variation that is left within groups."""
    return float((1 + np.count_nonzero(shuffled <= observed + 1e-10)) / (1 + len(shuffled)))


def _scatter(points: Floats, labels: Integers) -> Floats:
    ks = np.full(len(labels), labels.max() + 1)
    return within_scatter(points[None], labels[None], ks, False)[0][0]


def _measures(
    space: Space, codes: Integers, threads: int | None
) -> tuple[Callable[[Integers], Floats], Floats]:
    """A function from labelings to their sums of squares; and each row's distance to its centroid.

    Rows lie nearer to a centroid that they helped to make, so that is corrected for the group's
    size (Stier et al. 2013).
    """
    sizes = np.bincount(codes)[codes]
    correction = sizes / np.maximum(sizes - 1, 1)
    if space.is_euclidean:
        squares = ((space.points - block_means(space.points, codes)[codes]) ** 2).sum(axis=1)
        return lambda labels: _scatter(space.points, labels), np.sqrt(squares * correction)
    matrix = distances.square(space.source, threads)
    source, squares = distances.stored(matrix), np.empty(len(codes))
    for rows in pd.Series(codes).groupby(codes).indices.values():
        own = (matrix[np.ix_(rows, rows)] ** 2).mean(axis=1)
        squares[rows] = np.maximum(own - own.mean() / 2, 0)
    spreads = np.sqrt(squares * correction)
    return lambda labels: pooled_dispersion(source, labels.astype(np.int16)), spreads


def _shuffler(codes: Integers, blocks: Integers) -> tuple[Callable[[Integers], Integers], bool]:
    """A function from seeds to shuffled groups, and whether it keeps every row within its block.

    Rows trade groups within blocks that hold several. Unless those are most of the rows, the other
    blocks trade theirs whole.
    """
    pairs = np.unique(np.column_stack([blocks, codes]), axis=0)
    is_mixed = np.bincount(pairs[:, 0]) > 1
    mixed, pure = np.flatnonzero(is_mixed[blocks]), np.flatnonzero(~is_mixed[blocks])
    mixed, is_within = mixed[np.argsort(blocks[mixed], kind="stable")], 2 * len(mixed) >= len(codes)
    edges = np.append(0, np.bincount(blocks)[is_mixed].cumsum())
    _, firsts, of_row = np.unique(blocks[pure], return_index=True, return_inverse=True)

    of_mixed, of_blocks = codes[mixed].astype(np.int16), codes[pure[firsts]].astype(np.int16)
    sources = np.empty(len(codes), np.int64)
    sources[mixed], sources[pure] = np.arange(len(mixed)), len(mixed) + of_row

    def shuffle(seeds: Integers) -> Integers:
        traded = np.tile(of_blocks, (len(seeds), 1))
        if not is_within:
            traded = of_blocks.take(shuffled_orders(np.array([0, len(firsts)]), ~seeds))
        labels = np.hstack([of_mixed.take(shuffled_orders(edges, seeds)), traded])
        return labels.take(sources, axis=1)

    return shuffle, is_within


def _findings(
    pseudo_f: float, r_squared: float, p_value: float, spread_p: float, table: pd.DataFrame
) -> Iterator[Note]:
    differ, facts = p_value <= SIGNIFICANCE, {"name": table.index.name, "p": p_value, "f": pseudo_f}
    if differ:
        beyond_chance = r_squared * max(1 - 1 / pseudo_f, 0)
        yield Note.of(
            "groups_differ", share=r_squared, strength=strength(beyond_chance**0.5), **facts
        )
    else:
        yield Note.of("groups_alike", **facts)
    if spread_p > SIGNIFICANCE:
        yield Note.of("spreads_alike", p=spread_p)
        return
    spreads = table["dispersion"][table["rows"] > 1]
    yield Note.of("spreads_differ", p=spread_p, most=spreads.idxmax(), least=spreads.idxmin())
    if differ:
        yield Note.of("spread_caveat")
