"""Brainerd-Robinson similarity, and whether two assemblages differ by more than sampling error."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from archclust import progress
from archclust.core import Floats, Integers
from archclust.core.runtime.threads import map_threads
from archclust.errors import InputError, whole_number
from archclust.features.distance_matrix import distances
from archclust.features.kinds import are_whole
from archclust.features.prepared import Prepared
from archclust.notes import Note, arranged, bulleted
from archclust.options import Columns, check, documented
from archclust.wording import SIGNIFICANCE

#: The most pairs times replicates: 500 assemblages at the default.
MOST_DRAWS = 125_000_000
#: NumPy's limit on the finds that one draw divides.
_MOST_FINDS = 499_999_999
_PAIRS_PER_JOB = 20


@dataclass(frozen=True, eq=False, repr=False)
class Similarity:
    """Square tables, with the assemblages' ids as their index and columns.

    Attributes
    ----------
    similarity
        From 0 (no type in common) to 200 (the same percentages).
    p_values
        The chance of a similarity so low between two samples of these sizes from one population.
        They are not corrected for the number of pairs. None with ``replicates=0``.
    """

    similarity: pd.DataFrame
    p_values: pd.DataFrame | None
    notes: tuple[Note, ...] = ()

    def __repr__(self) -> str:
        lines = ["Brainerd-Robinson similarity, from 0 to 200."]
        if self.p_values is not None:
            pairs = self.p_values.to_numpy()[np.triu_indices(len(self.p_values), 1)]
            lines[0] += (
                f" {(pairs <= SIGNIFICANCE).sum():,} of {len(pairs):,} pairs differ by more than "
                "sampling error (p ≤ 0.05), as one in twenty would by chance."
            )
        lines.append(self.similarity.round().astype(int).to_string(max_rows=12, max_cols=12))
        return "\n".join([*lines, *bulleted(self.notes)])


def _p_value(first: Integers, second: Integers, replicates: int, rng: np.random.Generator) -> float:
    """Deal the pooled finds out again, as many to each side as it had."""
    held = first + second > 0
    smaller, pooled = min(first, second, key=np.sum)[held], (first + second)[held]
    size = int(smaller.sum())
    way: Any = "count" if size < 5 * len(pooled) and pooled.sum() < 100_000 else "marginals"
    dealt = rng.multivariate_hypergeometric(pooled, size, replicates, method=way)
    # In whole numbers, and so without rounding, this is proportional to 200 less the similarity.
    differences = np.abs(np.vstack([smaller, dealt]) * pooled.sum() - pooled * size).sum(axis=1)
    return float(np.mean(differences >= differences[0]))


def _p_values(counts: Integers, replicates: int, seed: int, pairs: Integers) -> list[float]:
    rng = np.random.default_rng([seed, *pairs[0]])
    return [_p_value(counts[one], counts[other], replicates, rng) for one, other in pairs]


def _whole_counts(prepared: Prepared) -> tuple[Integers, tuple[Note, ...]]:
    """The counts and notes on them. A few may be fractions, for finds of doubtful type."""
    values, notes = prepared.rows.values, []
    totals = values.sum(axis=1)
    if not are_whole(values) or totals.max() > _MOST_FINDS:
        raise InputError(
            f"The probabilities need counts of finds: whole numbers, up to {_MOST_FINDS:,} a row. "
            "For percentages or weights, replicates=0 gives the similarities alone."
        )
    if len(rows := np.flatnonzero((values % 1).any(axis=1))):
        notes.append(Note.of("fractions_rounded", rows=prepared.name(rows)))
    if (np.abs(totals - 100) <= 2).all():
        notes.append(Note.of("maybe_percentages"))
    return (values + 0.5).astype(np.int64), arranged((*prepared.notes, *notes))


def _square_of_p_values(
    counts: Integers, replicates: int, seed: int, threads: int | None
) -> Floats:
    rows = len(counts)
    if rows * (rows - 1) // 2 * replicates > MOST_DRAWS:
        raise InputError(
            f"{rows:,} assemblages at {replicates:,} replicates are too many: pairs times "
            f"replicates may be {MOST_DRAWS:,}. Give fewer, or replicates=0 for the similarities."
        )
    upper = np.triu_indices(rows, 1)
    jobs = np.array_split(np.column_stack(upper), len(upper[0]) // _PAIRS_PER_JOB + 1)
    with progress.task("Sampling error", len(jobs)) as advance:
        found = map_threads(partial(_p_values, counts, replicates, seed), jobs, threads, advance)
    square = np.ones((rows, rows))
    square[upper] = square.T[upper] = np.concatenate(found)
    return square


@documented
def brainerd_robinson(
    table: Any,
    *,
    by: Columns | None = None,
    replicates: int = 999,
    seed: int = 0,
    missing: str | None = None,
    missing_values: Sequence[Any] | None = None,
    threads: int | None = None,
) -> Similarity:
    """The similarity of each pair of assemblages, and the chance that their difference is sampling.

    The similarity is 200 less the sum of the differences between the types' percentages (Brainerd
    1951; Robinson 1951). For the probability, the two assemblages' finds are pooled and dealt out
    again at their real sample sizes. That takes each find to be drawn independently, which sherds
    of one pot are not.

    Parameters
    ----------
    table, by
        One row for each assemblage, and its columns of counts.
    replicates
        The deals for each pair. 0 gives the similarities alone, of percentages or weights too.

    Returns
    -------
    Similarity
        With `similarity` and `p_values`. Rows that cannot be used are left out, with a warning.

    References
    ----------
    Brainerd (1951) and Robinson (1951), American Antiquity 16.

    Examples
    --------
    >>> found = brainerd_robinson([[60, 40], [3, 7], [30, 70]])
    >>> found.similarity.iloc[0].round().tolist()
    [200.0, 140.0, 140.0]
    >>> (found.p_values.iloc[0] <= 0.05).tolist()
    [False, False, True]
    """
    whole_number(replicates, "replicates", 0, 100_000)
    whole_number(seed, "seed", 0)
    check(threads=threads)
    if by is None and isinstance(table, pd.DataFrame):
        raise InputError('Name the columns of counts in by, such as by="first:last".')
    apart = distances(
        table,
        by=by,
        kind="counts",
        metric="brainerd_robinson",
        missing=missing,
        missing_values=missing_values,
        threads=threads,
    )
    similarity = (200 - apart.to_frame()).clip(lower=0)
    if not replicates:
        return Similarity(similarity, None, apart.notes)
    counts, notes = _whole_counts(apart.prepared)
    square = _square_of_p_values(counts, replicates, seed, threads)
    return Similarity(similarity, pd.DataFrame(square, similarity.index, similarity.columns), notes)
