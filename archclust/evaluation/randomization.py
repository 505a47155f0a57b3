"""The randomization test: are the groups more than clustering would find in anything?"""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from archclust import progress
from archclust.core.compiled import Integers
from archclust.core.threads import map_on, map_threads
from archclust.errors import InputError, choose, whole_number
from archclust.evaluation import inference, sentences
from archclust.evaluation.curve import curve_table
from archclust.evaluation.inference import LEVEL
from archclust.evaluation.null_values import Draw
from archclust.evaluation.nulls import NULLS, default_null, fit_null
from archclust.evaluation.sampling import tested_rows
from archclust.evaluation.sentences import Evidence
from archclust.evaluation.separation import count_gaps
from archclust.evaluation.statistics import DESCRIPTIVE, Procedure, Statistics
from archclust.evaluation.zones import zone_count
from archclust.features.prepared import Prepared
from archclust.methods import METHODS, Tuning
from archclust.result import Clustering, RandomizationTest

LARGEST_K = 10
ROWS_PER_GROUP = 4


class Untestable(InputError):
    """These rows cannot be tested, though they can be clustered."""


@dataclass(frozen=True)
class Trial:
    """The keywords that steer the test. `randomization_test` explains each."""

    null: str | None = None
    ks: Iterable[int] | int | None = None
    replicates: int | None = None
    starts: int | None = None
    executor: Executor | None = None

    def __post_init__(self) -> None:
        if self.null is not None:
            choose(NULLS, self.null, "null model")
        if self.replicates is not None:
            whole_number(self.replicates, "replicates", 19, 1_000_000)
        if self.ks is not None:
            ks = self.ks
            if not isinstance(ks, Iterable):
                ks = range(1, whole_number(ks, "ks", 2, 1000) + 1)
            ks = sorted({1, *(whole_number(k, "Each of ks", 1, 1000) for k in ks)})
            if len(ks) < 2:
                raise InputError("ks must hold a number of clusters above 1.")
            object.__setattr__(self, "ks", ks)

    def given(self) -> dict[str, Any]:
        """What a result keeps for a later test."""
        return {"null": self.null, "ks": self.ks, "replicates": self.replicates}


def randomization_test(
    result: Clustering,
    *,
    ks: Iterable[int] | int | None = None,
    null: str | None = None,
    replicates: int | None = None,
    starts: int | None = None,
    executor: Executor | None = None,
) -> RandomizationTest:
    """Compare the grouping in the data with that in randomized tables that have none.

    Each null table goes through the result's own recipe and method, with equal effort. The test
    is of the data, at every k, so its answer does not depend on the k of `result`.

    Parameters
    ----------
    ks
        The numbers of clusters to try, or the largest. By default 1 to 10, and at most a quarter
        of the rows.
    null
        gaussian, uniform, multinomial, margins, shuffle or permute; by default the one that suits
        the data. permute is a test of correlation between columns, not of groups.
    replicates
        The null tables: by default 999 up to 60 rows, 499 up to 120, and then 199.
    starts
        The random starts of each fit.
    executor
        Where to cluster the null tables, such as ``client.get_executor()`` of a Dask cluster.
        The numbers are the same wherever they are made.
    """
    if result.tuning.method not in METHODS:
        raise Untestable("These groups were given, not found, so there is no clustering to test.")
    kept = result.settings
    trial = Trial(
        null=kept.get("null") if null is None else null,
        ks=kept.get("ks") if ks is None else ks,
        replicates=kept.get("replicates") if replicates is None else replicates,
        starts=starts,
        executor=executor,
    )
    return run_test(
        result.prepared, result.tuning, trial, given_k=result.k if not result.test else None
    )


def run_test(
    prepared: Prepared, tuning: Tuning, trial: Trial, given_k: int | None = None
) -> RandomizationTest:
    """Test prepared rows. `given_k` only lets the sentence speak of the user's own choice."""
    method = METHODS[tuning.method]
    sample = tested_rows(prepared, method.test_rows, tuning.seed)
    null = trial.null or default_null(sample)
    ks = _numbers_to_try(sample, trial)
    procedure = Procedure.plan(sample, _effort(tuning, trial, sample, prepared), ks, null)
    draw = fit_null(null, sample)
    replicates = trial.replicates or _default_replicates(sample, method.test_rows)
    null_statistics = partial(
        _null_statistics, procedure, replicates, tuning.threads, trial.executor
    )

    spaces, seeds = procedure.spaces(None), np.array([tuning.seed])
    observed = procedure.measure(spaces, procedure.labels(spaces, seeds), seeds)
    nulls = null_statistics(draw, 0)
    names = [name for name in observed if name not in DESCRIPTIVE]
    p_value = first_p_value = inference.p_value(observed, nulls, names)
    if p_value <= LEVEL and sample.recipe.kind == "location" and null == "uniform":
        # Several concentrations must beat one, as well as an even scatter.
        of_one = null_statistics(fit_null("gaussian", sample), 1)
        p_value = max(p_value, inference.p_value(observed, of_one, names))

    # The p-value needs equal effort. The curve and k deserve the best fit that can be had.
    thorough = _thorough(procedure)
    labels = thorough.labels(spaces, seeds)
    best = observed if thorough is procedure else thorough.measure(spaces, labels, seeds)
    best_k, determined, gaps = 1, True, 0
    if p_value <= LEVEL and method.sweep is None:
        best_k = int(labels.max()) + 1
        gaps = count_gaps(procedure, draw, labels[0, 0], best_k)
    elif p_value <= LEVEL:
        best_k, determined = inference.choose_k(best, nulls, ks[1:])
        gaps = count_gaps(procedure, draw, labels[0, np.searchsorted(ks, best_k)], best_k)
    evidence = Evidence(
        sample, null, replicates, p_value, first_p_value, best_k, determined, gaps, int(ks[-1])
    )
    evidence = _with_zones(evidence, prepared, tuning)
    return RandomizationTest(
        p_value=p_value,
        verdict=evidence.verdict,
        best_k=evidence.best_k,
        k_determined=evidence.determined,
        sentence=sentences.sentence(evidence, observed, nulls, len(prepared), given_k),
        curve=curve_table(thorough, spaces, labels[0], best, nulls),
        null=null,
        replicates=replicates,
        starts=procedure.tuning.starts or 1,
        rows=len(sample),
        notes=(*sample.notes, *sentences.advice(evidence, observed, nulls)),
    )


def _numbers_to_try(sample: Prepared, trial: Trial) -> Integers:
    if isinstance(trial.ks, list):
        if (distinct := sample.space.distinct_rows(trial.ks[-1] + 1)) <= trial.ks[-1]:
            raise InputError(f"Each of ks must be below the {distinct} distinct rows tested.")
        return np.array(trial.ks)
    distinct = sample.space.distinct_rows(ROWS_PER_GROUP * LARGEST_K)
    independent = distinct if sample.recipe.kind == "location" else len(sample)
    largest = min(LARGEST_K, independent // ROWS_PER_GROUP, distinct - 1)
    if largest < 2:
        raise Untestable(
            f"{len(sample):,} rows, {distinct} of them distinct, are too few to test for groups: "
            f"that takes {2 * ROWS_PER_GROUP} rows or locations, and 3 distinct ones. "
            "Give k to make groups untested."
        )
    return np.arange(1, largest + 1)


def _effort(tuning: Tuning, trial: Trial, sample: Prepared, prepared: Prepared) -> Tuning:
    """The tuning that the data and every null table get."""
    starts = trial.starts
    if "starts" in METHODS[tuning.method].keywords:
        starts = (3 if tuning.method == "kmeans" else 1) if starts is None else starts
    elif starts is not None:
        raise InputError(f"starts does not apply to {tuning.method}.")
    size = tuning.min_size
    if size and len(sample) < len(prepared):
        size = max(round(size * len(sample) / len(prepared)), min(size, 3))
    return replace(tuning, starts=starts, threads=1, min_size=size, initial_centers=None)


def _thorough(procedure: Procedure) -> Procedure:
    tuning = procedure.tuning
    if tuning.method not in ("kmeans", "kmedoids"):
        return procedure
    starts = int(np.clip(6000 / len(procedure.rows.values), 10, 200))
    return replace(procedure, tuning=replace(tuning, starts=max(starts, tuning.starts or 1)))


def _default_replicates(sample: Prepared, test_rows: int) -> int:
    if test_rows < 2000 or len(sample) > 120:  # Slow methods are tested on fewer rows.
        return 199
    return 999 if len(sample) <= 60 else 499


def _null_statistics(
    procedure: Procedure,
    replicates: int,
    threads: int | None,
    executor: Executor | None,
    draw: Draw,
    stage: int,
) -> Statistics:
    """Each batch has its own seed and a fixed size, so that no number depends on the workers."""
    values, places = procedure.rows
    cells = len(values) * max(values.shape[1] + places.shape[1], 4) * max(procedure.ks[-1], 10)
    size = int(np.clip(200_000 // cells, 1, 125))
    if METHODS[procedure.tuning.method].test_rows < 2000:
        size = min(size, 8)
    batches = [
        ((procedure.tuning.seed, stage, first), min(size, replicates - first))
        for first in range(0, replicates, size)
    ]
    work = partial(procedure.measure_nulls, draw)
    with progress.task("Testing against randomized data", len(batches)) as advance:
        if executor is None:
            parts = map_threads(work, batches, threads, advance)
        else:
            parts = map_on(executor, work, batches, advance)
    return {name: np.vstack([part[name] for part in parts]) for name in parts[0]}


def _with_zones(evidence: Evidence, prepared: Prepared, tuning: Tuning) -> Evidence:
    """Levels in sequence are counted by the broken stick, as is the custom."""
    if not prepared.in_sequence or evidence.best_k == 1:
        return evidence
    tree = METHODS[tuning.method].fit(prepared.space, 1, replace(tuning, height=None)).tree
    if tree is None or (zones := zone_count(tree)) < 2:
        return evidence
    return replace(evidence, best_k=zones, determined=True, by_broken_stick=True)
