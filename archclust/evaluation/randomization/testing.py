"""The randomization test: are the groups more than clustering would find in anything?"""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np

from archclust.core import Integers
from archclust.errors import InputError
from archclust.evaluation.randomization import inference, verdict
from archclust.evaluation.randomization.null_models import NULLS, default_null, fit_null
from archclust.evaluation.randomization.null_values import Draw
from archclust.evaluation.randomization.sampling import tested_rows
from archclust.evaluation.randomization.statistics import Observed, Procedure, Statistics
from archclust.evaluation.randomization.verdict import Evidence, count_valleys
from archclust.features.prepared import Prepared
from archclust.features.spatial.neighbors import islands
from archclust.methods import METHODS
from archclust.notes import Note
from archclust.options import MethodOptions, RandomizationOptions, documented
from archclust.result import Clustering, RandomizationTest, require_result
from archclust.wording import SIGNIFICANCE

LARGEST_K = 10
#: A given k up to this is among those tried. The test's time grows with the square of k.
LARGEST_GIVEN_K = 30
ROWS_PER_GROUP = 4
#: The fit that chooses k has about this many rows times starts, within these limits on starts.
_THOROUGH_ROWS, _THOROUGH_STARTS = 6000, (10, 200)


class Untestable(InputError):
    """These rows cannot be tested, though they can be clustered."""


@documented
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
    result
        A clustering.
    starts
        The random starts of each fit.

    Returns
    -------
    RandomizationTest

    References
    ----------
    Tibshirani, Walther & Hastie (2001), Journal of the Royal Statistical Society B 63.
    Westfall & Young (1993), Resampling-based multiple testing.
    """
    require_result(result, "randomization_test")
    if result.names:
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


def tested(result: Clustering, executor: Executor | None = None) -> Clustering:
    """The result with its test, or with a note on why it can have none."""
    try:
        return replace(result, test=result.test or randomization_test(result, executor=executor))
    except Untestable as reason:
        return result.noting(Note.of("untestable", reason=str(reason)))


def run_test(
    prepared: Prepared,
    options: MethodOptions,
    test_options: RandomizationOptions,
    given_k: int | None = None,
) -> RandomizationTest:
    """Test prepared rows. `given_k` is the user's own choice, which the numbers tried reach."""
    method = METHODS[options.method]
    sample = tested_rows(prepared, method.test_rows, options.seed)
    null = NULLS[null_name := test_options.null or default_null(sample)]
    ks = _numbers_to_try(sample, test_options, given_k if method.takes_k else None)
    procedure = Procedure.plan(sample, _effort(options, test_options, sample, prepared), ks, null)
    draw = fit_null(null_name, sample)
    replicates = test_options.replicates or _default_replicates(sample, method.is_slow)
    null_statistics = partial(
        procedure.of_nulls, replicates, options.threads, test_options.executor
    )

    observed, nulls = procedure.of_data(), null_statistics(draw, 0)
    p_value = first_p_value = inference.overall_p_value(observed.statistics, nulls)
    if p_value <= SIGNIFICANCE and sample.recipe.is_location and null.then:
        # Several concentrations must beat one, as well as an even scatter.
        of_one = null_statistics(fit_null(null.then[0], sample), 1)
        p_value = max(p_value, inference.overall_p_value(observed.statistics, of_one))

    # The p-value needs equal effort. The curve and k deserve the best fit that can be had.
    thorough = _thorough(procedure)
    best = observed if thorough is procedure else thorough.of_data()
    evidence = Evidence(sample, null, replicates, p_value, first_p_value, int(ks[-1]))
    if p_value <= SIGNIFICANCE:
        evidence = _with_groups(evidence, procedure, draw, best, nulls)
    evidence = _with_constraints(evidence, prepared, options)
    return RandomizationTest(
        p_value=p_value,
        verdict=evidence.verdict,
        best_k=evidence.best_k,
        k_determined=evidence.determined,
        findings=(*verdict.findings(evidence, observed.statistics, nulls, len(prepared), given_k),),
        curve=inference.curve_table(thorough, best.spaces, best.labels, best.statistics, nulls),
        null=null_name,
        replicates=replicates,
        starts=procedure.options.starts or 1,
        rows=len(sample),
        notes=(*sample.notes, *verdict.advice(evidence, observed.statistics, nulls)),
    )


def _with_groups(
    evidence: Evidence, procedure: Procedure, draw: Draw, best: Observed, nulls: Statistics
) -> Evidence:
    """How many groups there are, and how many density valleys between them."""
    if not procedure.method.takes_k:
        k, determined, labels = int(best.labels.max()) + 1, True, best.labels[0]
    else:
        k, determined = inference.choose_k(best.statistics, nulls, procedure.ks[1:])
        labels = best.labels[np.searchsorted(procedure.ks, k)]
    valleys = count_valleys(procedure, draw, labels, k)
    return replace(evidence, best_k=k, determined=determined, valleys=valleys)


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
    independent = distinct if sample.recipe.is_location else len(sample)
    largest = min(wanted, independent // ROWS_PER_GROUP, distinct - 1)
    if largest < 2:
        raise Untestable(
            f"{len(sample):,} rows, {distinct} of them distinct, are too few to test for groups: "
            f"that takes {2 * ROWS_PER_GROUP} rows or locations, and 3 distinct ones. "
            "Give k to make groups untested."
        )
    return np.arange(1, largest + 1)


def _effort(
    options: MethodOptions, test_options: RandomizationOptions, sample: Prepared, prepared: Prepared
) -> MethodOptions:
    """The options that the data and every null table get."""
    starts, method = test_options.starts, METHODS[options.method]
    if "starts" in method.keywords:
        starts = starts or method.test_starts
    elif starts is not None:
        raise InputError(f"starts does not apply to {options.method}.")
    size = options.min_size
    if size and len(sample) < len(prepared):
        size = max(round(size * len(sample) / len(prepared)), min(size, 3))
    return replace(options, starts=starts, threads=1, min_size=size, initial_centers=None)


def _thorough(procedure: Procedure) -> Procedure:
    options = procedure.options
    if not procedure.method.refits:
        return procedure
    starts = int(np.clip(_THOROUGH_ROWS / len(procedure.rows.values), *_THOROUGH_STARTS))
    return replace(procedure, options=replace(options, starts=max(starts, options.starts or 1)))


def _default_replicates(sample: Prepared, is_slow: bool) -> int:
    if is_slow or len(sample) > 120:
        return 199
    return 999 if len(sample) <= 60 else 499


def _with_constraints(evidence: Evidence, prepared: Prepared, options: MethodOptions) -> Evidence:
    """Unlinked islands stay apart. Levels in sequence are counted by the broken stick."""
    if prepared.space.edges is not None:
        evidence = replace(evidence, islands=islands(prepared.space.edges, len(prepared)))
    if not prepared.in_sequence or evidence.best_k == 1:
        return evidence
    tree = METHODS[options.method].fit(prepared.space, 1, replace(options, height=None)).tree
    if tree is None or (zones := inference.zone_count(tree)) < 2:
        return evidence
    return replace(evidence, best_k=zones, determined=True, by_broken_stick=True)
