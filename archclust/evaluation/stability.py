"""Whether the same clusters come back when the rows are resampled (Hennig 2007)."""

from collections.abc import Hashable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from archclust import progress
from archclust.core import Floats, Integers
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError, whole_number
from archclust.evaluation.criteria.permutation import find_blocks
from archclust.features.prepared import Prepared
from archclust.features.spatial.neighbors import islands
from archclust.keywords import MethodOptions
from archclust.methods import METHODS
from archclust.methods.fitting import NOISE, small_as_noise
from archclust.options import check, documented
from archclust.result import Clustering, cluster_index, require_result

#: A cluster whose best match is no better than this has dissolved.
DISSOLVED = 0.5
#: A larger table is resampled from this many of its rows; the slowest methods from fewer.
MOST_ROWS = 5000
#: So is one whose model is chosen anew each time, unless it has many clusters.
FOUND_ROWS, _ROWS_PER_CLUSTER = 1000, 100
#: With fewer places than this, most samples would be the whole table, so rows are drawn instead.
FEWEST_PLACES = 5
_REPLICATES_PER_JOB = 2


class _Match(NamedTuple):
    """A replicate: each cluster's best Jaccard index, the rows drawn, and those that stayed."""

    jaccard: Floats
    drawn: Integers
    stayed: Integers


def _match(old: Integers, new: Integers, k: int, drawn: Integers) -> _Match:
    """Match labels from 0. Noise is -1, which makes it the last row and column."""
    counts = np.zeros((k + 1, new.max() + 2))
    np.add.at(counts, (old, new), 1)
    sizes = counts.sum(axis=1, keepdims=True)
    jaccard = (counts / np.maximum(sizes + counts.sum(axis=0) - counts, 1))[:-1, :-1]
    best = np.where(sizes[:-1, 0] > 0, jaccard.max(axis=1, initial=0), np.nan)
    resembled = np.append(jaccard.argmax(axis=0), NOISE)
    return _Match(best, drawn, drawn[resembled[new] == old])


@dataclass(frozen=True, eq=False)
class _Bootstrap:
    """All that a replicate needs, in a form that can be sent to another process.

    `table_rows` is how many rows were clustered, of which `prepared` may hold a sample. With
    `finds_k` the method chooses its model and its number of groups anew.
    """

    prepared: Prepared
    codes: Integers
    blocks: Integers
    k: int
    options: MethodOptions
    table_rows: int
    finds_k: bool

    def __call__(self, replicates: range) -> list[_Match]:
        return [self._replicate(number) for number in replicates]

    def _replicate(self, number: int) -> _Match:
        rng, count = np.random.default_rng([self.options.seed, number]), self.blocks.max() + 1
        drawn = np.flatnonzero(
            np.bincount(rng.integers(count, size=count), None, count)[self.blocks]
        )
        options = replace(self._thinned(len(drawn)), seed=int(rng.integers(2**31)))
        try:
            labels = self._cluster(drawn, options)
        except InputError:  # The method finds no groups in this sample, so none came back.
            labels = np.full(len(drawn), NOISE)
        return _match(self.codes[drawn], labels, self.k, drawn)

    def _cluster(self, drawn: Integers, options: MethodOptions) -> Integers:
        sample, method = self.prepared.sample(drawn), METHODS[options.method]
        if self.finds_k:
            return method.run(sample, None, options).labels
        space = sample.space
        k = min(self.k, space.distinct_rows(self.k))
        if space.edges is not None:
            k = max(k, islands(space.edges, len(space)))
        labels = method.run(sample, k, options).labels
        return small_as_noise(labels, options.min_size) if options.height else labels

    def _thinned(self, rows: int) -> MethodOptions:
        """Settings that ask for the same density of a sample as they did of the whole table."""
        options, share = self.options, rows / self.table_rows
        dimensions = min(self.prepared.space.points.shape[1], 10) or 2
        dimensions -= self.prepared.space.metric == "great_circle"
        size = options.min_size and max(round(options.min_size * share), min(options.min_size, 4))
        spacing = share ** (-1 / dimensions)
        if options.eps and size and options.min_size:
            eps = options.eps * spacing * (size / options.min_size) ** (1 / dimensions)
            return replace(options, min_size=size, eps=eps)
        return replace(options, min_size=size, height=options.height and options.height * spacing)


def _options(result: Clustering) -> MethodOptions:
    """The result's settings. A height means the same in a sample only for single linkage."""
    chosen: Any = {name: result.settings.get(name) for name in ("starts", "eps", "min_size")}
    height = result.method_options.height if result.method.cuts_at_distance else None
    return replace(result.method_options, **chosen, height=height, initial_centers=None, threads=1)


def _bootstrap(result: Clustering, block: Hashable) -> _Bootstrap:
    if result.names:
        raise InputError(
            "Known groups were not made by a method, so they cannot be made again. "
            "assign(result) shows how many of their rows return to them."
        )
    if not result.k:
        raise InputError("Every row is noise, so there is no cluster to resample.")
    prepared, codes, entry = result.prepared, result.codes, result.method
    most = 2 * entry.test_rows if entry.is_slow else MOST_ROWS
    if entry.find:
        most = max(FOUND_ROWS, min(most, _ROWS_PER_CLUSTER * result.k))
    if len(prepared) > most:
        rows = np.sort(
            np.random.default_rng(result.method_options.seed).choice(len(prepared), most, False)
        )
        prepared, codes = prepared.sample(rows), codes[rows]
    blocks = find_blocks(result, prepared.positions, block, result.recipe.missing_values)
    if (count := blocks.max() + 1) < FEWEST_PLACES:
        if block not in (None, False):
            raise InputError(
                f"At least {FEWEST_PLACES} blocks are needed to resample them, and {block} has "
                f"{count}. Give block=False to resample the rows."
            )
        blocks = find_blocks(result, prepared.positions, False, ())
    bare = replace(prepared, table=pd.DataFrame(), status=prepared.status[:0])
    finds_k = bool(entry.find) and result.k > 1 and not isinstance(result.settings.get("k"), int)
    return _Bootstrap(
        bare, codes, blocks, result.k, _options(result), len(result.prepared), finds_k
    )


def _resample(
    result: Clustering,
    replicates: int,
    block: Hashable,
    executor: Executor | None,
    threads: int | None,
) -> tuple[pd.DataFrame, pd.Series]:
    """The table by cluster, and the firmness of each row."""
    numbers = range(whole_number(replicates, "replicates", 2, 100_000))
    check(threads=threads)
    threads = threads or result.method_options.threads
    work = _bootstrap(result, block)
    jobs = [numbers[at : at + _REPLICATES_PER_JOB] for at in numbers[::_REPLICATES_PER_JOB]]
    with progress.task("Resampling", len(jobs)) as advance:
        done = map_threads(work, jobs, threads, advance, executor)
    jaccards, drawn, stayed = zip(*(match for job in done for match in job), strict=True)
    times, held = (
        np.bincount(np.concatenate(rows), None, len(work.codes)) for rows in (drawn, stayed)
    )
    shares = np.full(len(result.labels), np.nan)
    shares[work.prepared.positions] = held / np.where(
        (times > 0) & (work.codes >= 0), times, np.nan
    )
    by_row = pd.Series(shares, result.labels.index, name="firmness")
    jaccard = pd.DataFrame(np.array(jaccards), columns=cluster_index(result.k))
    columns = {
        "jaccard": jaccard.mean(),
        "dissolved": (jaccard <= DISSOLVED).sum() / jaccard.count(),
        "firmness": pd.Series(shares[work.prepared.positions]).groupby(work.codes + 1).mean(),
        "rows_resampled": np.bincount(work.codes + 1, minlength=result.k + 1)[1:],
    }
    return pd.DataFrame(columns, index=cluster_index(result.k)), by_row


@documented
def stability(
    result: Clustering,
    *,
    replicates: int = 100,
    block: Hashable = None,
    executor: Executor | None = None,
    threads: int | None = None,
) -> pd.DataFrame:
    """How well each cluster comes back in bootstrap samples (Hennig 2007).

    Each sample is drawn with replacement, keeps one of each row drawn, and goes through the same
    recipe and method. **Stability is never proof of groups**: the two halves of one long cloud
    come back every time. Only `randomization_test` says whether there are any.

    Parameters
    ----------
    result
        The clustering.
    replicates
        The number of samples.
    block
        The column that names the sites whose rows are drawn together. By default rows that share
        a location are, given five or more locations. False draws each row by itself.

    Returns
    -------
    DataFrame
        By cluster: `jaccard`, the mean overlap (shared rows over rows in either) with the most
        similar cluster of a sample; `dissolved`, the share of samples in which that was 0.5 or
        less; the mean `firmness` of its rows; and `rows_resampled`. That is less than its size
        beyond 5,000 rows (fewer for the slowest methods), where a seeded sample stands in.

    References
    ----------
    Hennig (2007), Computational Statistics & Data Analysis 52.

    Examples
    --------
    >>> from archclust import cluster
    >>> stability(cluster([*range(20), *range(100, 120)], k=2))["jaccard"].tolist()
    [1.0, 1.0]
    """
    require_result(result, "stability")
    return _resample(result, replicates, block, executor, threads)[0]


@documented
def firmness(
    result: Clustering,
    *,
    replicates: int = 100,
    block: Hashable = None,
    executor: Executor | None = None,
    threads: int | None = None,
) -> pd.Series:
    """How firmly each row belongs, from 0 to 1.

    It is the share of the samples holding the row in which its cluster there is more like its own
    than like any other. Noise, rows left out, and rows outside a large table's sample have none.

    Parameters
    ----------
    result, replicates, block
        As for `stability`.

    Returns
    -------
    Series
        On the input's index.

    References
    ----------
    Hennig (2007), Computational Statistics & Data Analysis 52.
    """
    require_result(result, "firmness")
    return _resample(result, replicates, block, executor, threads)[1]
