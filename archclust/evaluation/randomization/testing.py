"""The randomization test: are the groups more than clustering would find in anything?"""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from archclust.core import Integers
from archclust.errors import InputError, choose, whole_number
from archclust.evaluation.randomization import inference, verdict
from archclust.evaluation.randomization.inference import curve_table, zone_count
from archclust.evaluation.randomization.null_models import NULLS, default_null, fit_null
from archclust.evaluation.randomization.null_values import Draw
from archclust.evaluation.randomization.sampling import tested_rows
from archclust.evaluation.randomization.statistics import Observed, Procedure, Statistics
from archclust.evaluation.randomization.verdict import Evidence, count_valleys
from archclust.evaluation.significance import LEVEL
from archclust.features.prepared import Prepared
from archclust.features.spatial.contiguity import islands
from archclust.methods import METHODS, MethodOptions
from archclust.result import Clustering, RandomizationTest, require_result

LARGEST_K = 10
#: A given k up to this is among those tried. The test's time grows with the square of k.
LARGEST_GIVEN_K = 30
ROWS_PER_GROUP = 4


class Untestable(InputError):
    """These rows cannot be tested, though they can be clustered."""


@dataclass(frozen=True)
class RandomizationOptions:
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
    is of the data, at every k, not of the k of `result` alone.

    Parameters
    ----------
    ks
        The numbers of clusters to try, or the largest. By default 1 to 10, or to three past a
        given k of 11 to 30, and at most a quarter of the rows.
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
    require_result(result, "randomization_test")
    if result.method_options.method not in METHODS:
        raise Untestable("These groups were given, not found, so there is no clustering to test.")
    kept = result.settings
    test_options = RandomizationOptions(
        null=kept.get("null") if null is None else null,
        ks=kept.get("ks") if ks is None else ks,
        replicates=kept.get("replicates") if replicates is None else replicates,
        starts=starts,
        executor=executor,
    )
    return run_test(
        result.prepared,
        result.method_options,
        test_options,
        given_k=result.k if not result.test else None,
    )


def run_test(
    prepared: Prepared,
    method_options: MethodOptions,
    test_options: RandomizationOptions,
    given_k: int | None = None,
) -> RandomizationTest:
    """Test prepared rows. `given_k` is the user's own choice, which the numbers tried reach."""
    method = METHODS[method_options.method]
    sample = tested_rows(prepared, method.test_rows, method_options.seed)
    null = test_options.null or default_null(sample)
    ks = _numbers_to_try(sample, test_options, given_k if method.sweep else None)
    procedure = Procedure.plan(
        sample, _effort(method_options, test_options, sample, prepared), ks, null
    )
    draw = fit_null(null, sample)
    replicates = test_options.replicates or _default_replicates(sample, method.is_slow)
    null_statistics = partial(
        procedure.of_nulls, replicates, method_options.threads, test_options.executor
    )

    observed, nulls = procedure.of_data(), null_statistics(draw, 0)
    p_value = first_p_value = inference.overall_p_value(observed.statistics, nulls)
    if p_value <= LEVEL and sample.recipe.kind == "location" and null == "uniform":
        # Several concentrations must beat one, as well as an even scatter.
        of_one = null_statistics(fit_null("gaussian", sample), 1)
        p_value = max(p_value, inference.overall_p_value(observed.statistics, of_one))

    # The p-value needs equal effort. The curve and k deserve the best fit that can be had.
    thorough = _thorough(procedure)
    best = observed if thorough is procedure else thorough.of_data()
    evidence = Evidence(sample, null, replicates, p_value, first_p_value, int(ks[-1]))
    if p_value <= LEVEL:
        evidence = _with_groups(evidence, procedure, draw, best, nulls)
    evidence = _with_constraints(evidence, prepared, method_options)
    return RandomizationTest(
        p_value=p_value,
        verdict=evidence.verdict,
        best_k=evidence.best_k,
        k_determined=evidence.determined,
        sentence=verdict.sentence(evidence, observed.statistics, nulls, len(prepared), given_k),
        curve=curve_table(thorough, best.spaces, best.labels, best.statistics, nulls),
        null=null,
        replicates=replicates,
        starts=procedure.method_options.starts or 1,
        rows=len(sample),
        notes=(*sample.notes, *verdict.advice(evidence, observed.statistics, nulls)),
    )


def _with_groups(
    evidence: Evidence, procedure: Procedure, draw: Draw, best: Observed, nulls: Statistics
) -> Evidence:
    """How many groups there are, and how many gaps between them."""
    if METHODS[procedure.method_options.method].sweep is None:
        k, determined, labels = int(best.labels.max()) + 1, True, best.labels[0]
    else:
        k, determined = inference.choose_k(best.statistics, nulls, procedure.ks[1:])
        labels = best.labels[np.searchsorted(procedure.ks, k)]
    gaps = count_valleys(procedure, draw, labels, k)
    return replace(evidence, best_k=k, determined=determined, gaps=gaps)


def _numbers_to_try(
    sample: Prepared, test_options: RandomizationOptions, given_k: int | None
) -> Integers:
    if isinstance(test_options.ks, list):
        if (distinct := sample.space.distinct_rows(test_options.ks[-1] + 1)) <= test_options.ks[-1]:
            raise InputError(f"Each of ks must be below the {distinct} distinct rows tested.")
        return np.array(test_options.ks)
    wanted = LARGEST_K
    if given_k and LARGEST_K < given_k <= LARGEST_GIVEN_K:
        wanted = given_k + 3  # The evidence can level off only short of the last k tried.
    distinct = sample.space.distinct_rows(ROWS_PER_GROUP * wanted)
    independent = distinct if sample.recipe.kind == "location" else len(sample)
    largest = min(wanted, independent // ROWS_PER_GROUP, distinct - 1)
    if largest < 2:
        raise Untestable(
            f"{len(sample):,} rows, {distinct} of them distinct, are too few to test for groups: "
            f"that takes {2 * ROWS_PER_GROUP} rows or locations, and 3 distinct ones. "
            "Give k to make groups untested."
        )
    return np.arange(1, largest + 1)


def _effort(
    method_options: MethodOptions,
    test_options: RandomizationOptions,
    sample: Prepared,
    prepared: Prepared,
) -> MethodOptions:
    """The tuning that the data and every null table get."""
    starts = test_options.starts
    if "starts" in METHODS[method_options.method].keywords:
        starts = (3 if method_options.method == "kmeans" else 1) if starts is None else starts
    elif starts is not None:
        raise InputError(f"starts does not apply to {method_options.method}.")
    size = method_options.min_size
    if size and len(sample) < len(prepared):
        size = max(round(size * len(sample) / len(prepared)), min(size, 3))
    return replace(method_options, starts=starts, threads=1, min_size=size, initial_centers=None)


def _thorough(procedure: Procedure) -> Procedure:
    method_options = procedure.method_options
    if method_options.method not in ("kmeans", "kmedoids"):
        return procedure
    starts = int(np.clip(6000 / len(procedure.rows.values), 10, 200))
    return replace(
        procedure,
        method_options=replace(method_options, starts=max(starts, method_options.starts or 1)),
    )


def _default_replicates(sample: Prepared, is_slow: bool) -> int:
    if is_slow or len(sample) > 120:
        return 199
    return 999 if len(sample) <= 60 else 499


def _with_constraints(
    evidence: Evidence, prepared: Prepared, method_options: MethodOptions
) -> Evidence:
    """Unlinked islands stay apart. Levels in sequence are counted by the broken stick."""
    if prepared.space.edges is not None:
        evidence = replace(evidence, islands=islands(prepared.space.edges, len(prepared)))
    if not prepared.in_sequence or evidence.best_k == 1:
        return evidence
    tree = (
        METHODS[method_options.method]
        .fit(prepared.space, 1, replace(method_options, height=None))
        .tree
    )
    if tree is None or (zones := zone_count(tree)) < 2:
        return evidence
    return replace(evidence, best_k=zones, determined=True, by_broken_stick=True)
