"""How a criterion differs between clusters: the table, the effect, and what stands out."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers
from archclust.data.repeats import first_occurrences
from archclust.errors import InputError
from archclust.evaluation.criteria.permutation import block_means, indicators
from archclust.evaluation.criteria.radiocarbon import LAST_YEAR, probabilities, years_at
from archclust.evaluation.criteria.variables import Criterion
from archclust.features import angles
from archclust.notes import Note
from archclust.result import cluster_index

MOST_CELLS = 20_000_000
MOST_PERIODS = 20
NEIGHBORS = 8
#: An excess of fewer rows than this is not worth naming.
LEAST_EXCESS = 3
#: A radiocarbon date is tested by this many of its quantiles, and summed for so many clusters.
_QUANTILES, _MOST_SUMS = 40, 500
_DECILES = np.arange(1, 10) / 10

#: What a sentence calls each cluster.
Names = Sequence[str]


class Association(NamedTuple):
    """`features` takes some rows and their weights, and gives columns from 0 to 1 to test."""

    table: pd.DataFrame
    effect: float | None
    effect_name: str
    finding: Note | None = None
    features: Callable[[Integers, Floats], Floats] | None = None
    residuals: pd.DataFrame | None = None
    adjusted_rand: float | None = None
    probabilities: pd.DataFrame | None = None


def adjusted_rand(counts: Floats) -> float:
    """Agreement of two partitions beyond chance, from their cross-table (Hubert & Arabie 1985)."""
    both, first, second, every = (
        float((part * (part - 1)).sum())
        for part in (counts, counts.sum(axis=1), counts.sum(axis=0), counts.sum())
    )
    expected = first * second / (every or 1)
    room = (first + second) / 2 - expected
    return (both - expected) / room if room else 1.0


def _cramers_v(counts: Floats, expected: Floats) -> float | None:
    """Cramér's V without its upward bias in sparse tables (Bergsma 2013)."""
    total, held = counts.sum(), expected > 0
    rows, columns = held.any(axis=1).sum(), held.any(axis=0).sum()
    if min(rows, columns) < 2:
        return None
    excess = ((counts - expected)[held] ** 2 / expected[held]).sum() / total
    excess -= (rows - 1) * (columns - 1) / (total - 1)
    room = min(side - 1 - (side - 1) ** 2 / (total - 1) for side in (rows, columns))
    return float(np.sqrt(np.clip(excess / room, 0, 1))) if room > 0 else 0.0


def of_categories(
    criterion: Criterion, values: Floats, codes: Integers, called: Names
) -> Association:
    """The cross-table, with adjusted residuals (Haberman 1973)."""
    k = len(called)
    present = np.bincount(values[:, 0].astype(np.int64), minlength=len(criterion.levels)) > 0
    levels = (present.cumsum() - 1)[values[:, 0].astype(np.int64)]
    names = pd.Index(criterion.levels, name=criterion.name)[present]
    if k * len(names) > MOST_CELLS:
        raise InputError(
            f"{k:,} clusters by the {len(names):,} values of {criterion.name} make a table of "
            f"over {MOST_CELLS:,} cells. Is it an id? Compare with a column of fewer categories."
        )
    whole = np.bincount(codes * len(names) + levels, minlength=k * len(names))
    table = pd.DataFrame(whole.reshape(k, len(names)), cluster_index(k), names)
    counts, rows = table.to_numpy(np.float64), max(len(codes), 1)
    sizes, shares = counts.sum(axis=1, keepdims=True), counts.sum(axis=0) / rows
    expected = sizes * shares
    errors = np.sqrt(expected * (1 - sizes / rows) * (1 - shares))
    residuals = (counts - expected) / np.where(errors > 0, errors, np.nan)
    finding = None
    if (excess := np.nan_to_num(residuals) * (counts >= LEAST_EXCESS)).max(initial=0) > 0:
        row, column = np.unravel_index(excess.argmax(), excess.shape)
        level = f"its cluster {names[column]}" if criterion.kind == "clustering" else names[column]
        share, overall = counts[row, column] / sizes[row, 0], shares[column]
        finding = Note.of(
            "excess", category=level, cluster=called[row], share=share, overall=overall
        )
    return Association(
        table,
        _cramers_v(counts, expected),
        "Cramér's V",
        finding,
        lambda rows, weights: indicators(levels[rows]),
        pd.DataFrame(residuals, table.index, names),
        adjusted_rand(counts) if len(codes) > 1 else None,
    )


def _explained(features: Floats, codes: Integers) -> float | None:
    """The share of variance that lies between clusters, less what chance gives (Kelley 1935)."""
    groups, present = pd.factorize(codes)
    if not 1 < len(present) < len(codes) or not np.ptp(features, axis=0).any():
        return None
    total = features.var(axis=0, ddof=1).sum()
    within = ((features - block_means(features, groups)[groups]) ** 2).sum()
    return float(max(1 - within / (len(codes) - len(present)) / total, 0.0))


def _extremes(medians: pd.Series, what: str, called: Names) -> Note | None:
    if medians.nunique() < 2:
        return None
    low, high = (float(f"{value:.5g}") for value in (medians.min(), medians.max()))
    lowest, highest = called[medians.idxmin() - 1], called[medians.idxmax() - 1]
    return Note.of("medians", name=what, low=low, lowest=lowest, high=high, highest=highest)


def _ranks(numbers: Floats, weights: Floats) -> Floats:
    """One column: the share of the weight below each number, and half of that on it."""
    places = np.unique(numbers, return_inverse=True)[1]
    shares = np.bincount(places, weights) / weights.sum()
    return (shares.cumsum() - shares / 2)[places, None]


def of_numbers(criterion: Criterion, values: Floats, codes: Integers, called: Names) -> Association:
    """Summaries by cluster. The effect and the test use ranks, which no outlier can sway."""
    k = len(called)
    numbers = pd.Series(values[:, 0])
    summaries = ["count", "mean", "std", "min", "median", "max"]
    table = numbers.groupby(codes + 1).agg(summaries).reindex(cluster_index(k))
    table.columns = ["count", "mean", "deviation", "minimum", "median", "maximum"]
    table["count"] = table["count"].fillna(0).astype(np.int64)
    return Association(
        table,
        _explained(_ranks(values[:, 0], np.ones(len(values))), codes) if len(values) else None,
        "eta squared of ranks",
        _extremes(table["median"], criterion.name, called),
        lambda rows, weights: _ranks(values[rows, 0], weights),
    )


def of_angles(criterion: Criterion, values: Floats, codes: Integers, called: Names) -> Association:
    """Circular summaries. The effect and the test use the cosines and sines."""
    k, features = len(called), (angles.on_circle(values) + 1) / 2
    table = angles.summaries(values[:, 0], codes, k).set_axis(cluster_index(k))
    table.insert(0, "count", np.bincount(codes, minlength=k))
    finding, sizes = None, table["count"].to_numpy()
    if np.count_nonzero(sizes) > 1:
        excess = np.array([np.bincount(codes, own - own.mean(), k) for own in features.T])
        code = int(np.argmax((excess**2).sum(axis=0) / np.maximum(sizes * (len(codes) - sizes), 1)))
        both = angles.summaries(values[:, 0], 1 * (codes != code), 2)
        (mean, other_mean), (length, other_length) = both["mean"].fillna(0), both["concentration"]
        facts = {"mean": mean, "length": length}
        facts |= {"other_mean": other_mean, "other_length": other_length}
        finding = Note.of("bearings", cluster=called[code], name=criterion.name, **facts)
    effect = _explained(features, codes) if len(codes) else None
    return Association(
        table, effect, "eta squared of directions", finding, lambda rows, _: features[rows]
    )


def of_radiocarbon(values: Floats, codes: Integers, called: Names, sites: Integers) -> Association:
    """Summed probabilities. The effect and the test use each date's share before common deciles."""
    k = len(called)
    if k > _MOST_SUMS:
        raise InputError(f"Dates can be summed for at most {_MOST_SUMS} clusters, not {k:,}.")
    pairs = pd.factorize(sites * k + codes)[0]
    weights = np.column_stack([np.ones(len(codes)), 1 / np.bincount(pairs)[pairs]])
    sums, shares = np.zeros((k, 2, LAST_YEAR + 1)), (np.arange(_QUANTILES) + 0.5) / _QUANTILES
    firsts, of_row = first_occurrences(values)
    dates = values[firsts]
    held, of_pair = np.unique(of_row * k + codes, return_inverse=True)
    totals = np.column_stack([np.bincount(of_pair, own) for own in weights.T])[..., None]
    starts = held.searchsorted(np.arange(len(dates) + 1) * k).tolist()
    quantiles = np.empty((len(dates), _QUANTILES))
    for date, (years, probability) in enumerate(probabilities(dates)):
        quantiles[date] = years_at(shares, years, probability)
        for pair in range(starts[date], starts[date + 1]):
            sums[held[pair] % k, :, years] += totals[pair] * probability

    def features(rows: Integers, weights: Floats) -> Floats:
        each = np.repeat(np.bincount(of_row[rows], weights, len(dates)), _QUANTILES)
        cuts = np.quantile(quantiles.ravel(), _DECILES, method="inverted_cdf", weights=each)
        return np.column_stack([(quantiles <= cut).mean(axis=1) for cut in cuts])[of_row[rows]]

    counts, every_year = np.bincount(codes, minlength=k), slice(0, None)
    ends = [years_at(np.array([0.975, 0.5, 0.025]), every_year, own) for own in sums[:, 0]]
    table = pd.DataFrame(ends, cluster_index(k), ["oldest", "median", "youngest"], float)
    has_sites = pairs.max(initial=-1) + 1 < len(pairs)
    if has_sites:
        table["median_by_site"] = [years_at(np.array(0.5), every_year, own) for own in sums[:, 1]]
    table = table.where(pd.Series(counts > 0, table.index), axis=0)
    table.insert(0, "count", counts)
    table.insert(1, "sites", np.bincount(codes, weights[:, 1], k).round().astype(int))
    held = np.flatnonzero(sums[:, 0].any(axis=0))
    years = pd.RangeIndex(held.min(initial=LAST_YEAR), held.max(initial=0) + 1, name="cal_bp")
    columns = pd.MultiIndex.from_product([["by_date", "by_site"], cluster_index(k)])
    summed = sums.transpose(2, 1, 0).reshape(-1, 2 * k)[years]
    what = "date in years cal BP" + (", with each site weighing alike," if has_sites else "")
    every_row = np.arange(len(codes))
    return Association(
        table,
        _explained(features(every_row, weights[:, 1]), codes) if len(codes) else None,
        "eta squared of dates",
        _extremes(table.iloc[:, -1] if has_sites else table["median"], what, called),
        features,
        probabilities=pd.DataFrame(summed, years, columns),
    )


def _before(spans: Floats, year: float) -> Floats:
    """The share of each span that lies before a year."""
    start, end = spans.T
    lasting = end > start
    return np.where(lasting, np.clip((year - start) / (end - start + ~lasting), 0, 1), start < year)


def _shares_before_deciles(spans: Floats, weights: Floats) -> Floats:
    """Measuring at the dates' own deciles keeps one very early date from blurring the rest."""
    years = np.append(spans.T, spans.mean(axis=1))
    cuts = np.unique(
        np.quantile(years, _DECILES, method="inverted_cdf", weights=np.tile(weights, 3))
    )
    cuts = np.append(cuts, np.nextafter(cuts[-1], np.inf))
    return np.column_stack([_before(spans, year) for year in cuts])


def _period_edges(spans: Floats) -> Floats:
    """Round years, evenly spaced, that take in every span."""
    if not len(spans):
        return np.zeros(1)
    first, last = spans.min(), spans.max()
    least = (last - first) / MOST_PERIODS or 1.0
    steps = 10 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    ends_on_a_point = (spans[:, 0] == last).any()
    stop = np.floor(last / step) + 1 if ends_on_a_point else np.ceil(last / step)
    return np.arange(np.floor(first / step), stop + 1) * step + 0.0


def of_date_ranges(
    criterion: Criterion, spans: Floats, codes: Integers, called: Names
) -> Association:
    """Aoristic weights (Ratcliffe 2000): each row's weight of 1, spread evenly over its range."""
    k, edges = len(called), _period_edges(spans)
    inner = [np.bincount(codes, _before(spans, year), k) for year in edges[1:-1]]
    reached = [np.zeros(k), *inner, np.bincount(codes, minlength=k)][: len(edges)]
    is_whole = not (edges % 1).any() and np.abs(edges).max() < 2**53
    breaks = edges.astype(np.int64) if is_whole else edges
    periods = pd.IntervalIndex.from_breaks(breaks, closed="left", name="period")
    table = pd.DataFrame(np.diff(reached, axis=0).T, cluster_index(k), periods)
    effect = None
    if len(spans):
        effect = _explained(_shares_before_deciles(spans, np.ones(len(spans))), codes)
    return Association(
        table,
        effect,
        "eta squared of dates",
        _extremes(pd.Series(spans.mean(axis=1)).groupby(codes + 1).median(), "date", called),
        lambda rows, weights: _shares_before_deciles(spans[rows], weights),
    )


def nearest_blocks(places: Floats, blocks: Integers, seed: int) -> Integers:
    """The nearest other blocks of each. Among equally near ones, chance picks, not row order."""
    from scipy.spatial import KDTree

    middles = block_means(places, blocks)
    count = int(np.clip((len(middles) - 1) // 4, 1, NEIGHBORS))
    order = np.random.default_rng(seed).permutation(len(middles))
    found = order[KDTree(middles[order]).query(middles, count + 1)[1]]
    is_self = found == np.arange(len(middles))[:, None]
    return np.take_along_axis(found, np.argsort(is_self, axis=1, kind="stable"), axis=1)[:, :count]


def of_places(codes: Integers, k: int, blocks: Integers, neighbors: Integers | None) -> Association:
    """How often neighbors are of the same cluster, and Pielou's (1961) index of segregation."""
    from scipy.sparse import csr_array

    table = pd.DataFrame({"count": np.bincount(codes, minlength=k)}, cluster_index(k))
    if neighbors is None:
        return Association(table.assign(same=np.nan, expected=np.nan), None, "segregation")
    count = len(neighbors)
    shares = csr_array((1 / np.bincount(blocks)[blocks], (blocks, codes)), shape=(count, k))
    totals = shares.sum(axis=0)
    same = np.mean([(shares * shares[column]).sum(axis=0) for column in neighbors.T], axis=0)
    chance = (totals**2 - (shares * shares).sum(axis=0)) / (count - 1)
    totals = np.where(totals > 0, totals, np.nan)
    found, expected = same.sum() / count, chance.sum() / count
    return Association(
        table.assign(same=same / totals, expected=chance / totals),
        float((found - expected) / (1 - expected)) if expected < 1 - 1e-9 else None,
        "segregation",
        Note.of("neighbors", share=found, chance=expected),
    )
