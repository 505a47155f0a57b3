"""The randomization test: are the groups more than clustering would find in anything?"""

from collections.abc import Iterable
from concurrent.futures import Executor
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from archclust.core import Integers
from archclust.errors import InputError
from archclust.evaluation.randomization import inference, number, verdict
from archclust.evaluation.randomization.borders import borders, has_clear_valley, pooled
from archclust.evaluation.randomization.null_models import NULLS, default_null, fit_null
from archclust.evaluation.randomization.number import ROWS_PER_GROUP, Choice
from archclust.evaluation.randomization.sampling import tested_rows
from archclust.evaluation.randomization.statistics import Procedure
from archclust.evaluation.randomization.verdict import Delivered, Evidence
from archclust.features.prepared import Prepared
from archclust.features.spatial.counts import repeats
from archclust.features.spatial.neighbors import islands
from archclust.keywords import MethodOptions, RandomizationOptions
from archclust.methods import METHODS, TEST_ROWS
from archclust.methods.fitting import Fit
from archclust.notes import Note
from archclust.options import documented
from archclust.result import Clustering, RandomizationTest, require_result
from archclust.wording import SIGNIFICANCE

LARGEST_K = 10
#: A given k up to this is among those tried. The test's time grows with the square of k.
LARGEST_GIVEN_K = 30
#: Past the numbers that were tested, the curve has this many null tables.
_CURVE_TABLES = 19
#: A cluster of this many rows or fewer is strays.
_STRAY_ROWS = 2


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
    is of the data, at every k; whether valleys separate them is asked of the clusters of `result`.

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
    return run_test(result, test_options)


def run_test(result: Clustering, test_options: RandomizationOptions) -> RandomizationTest:
    """As `randomization_test`, with its keywords gathered."""
    options, is_given = result.method_options, result.settings.get("k") != "auto"
    evidence = weigh(result.prepared, options, test_options, result.k if is_given else None)
    return conclude(evidence, favored(evidence, result.prepared, options)[0], result, is_given)


def tested(result: Clustering, executor: Executor | None = None) -> Clustering:
    """The result with its test, or with a note on why it can have none."""
    try:
        return replace(result, test=result.test or randomization_test(result, executor=executor))
    except Untestable as reason:
        return result.noting(Note.of("untestable", reason=str(reason)))


def weigh(
    prepared: Prepared,
    options: MethodOptions,
    test_options: RandomizationOptions,
    given_k: int | None = None,
) -> Evidence:
    """Test prepared rows. `given_k` is the user's own choice, which the numbers tried reach."""
    method = METHODS[options.method]
    sample = tested_rows(prepared, method.test_rows, method.parts_by_valleys)
    null = NULLS[null_name := test_options.null or default_null(sample)]
    ks = _numbers_to_try(sample, test_options, given_k if method.takes_k else None)
    procedure = Procedure.plan(sample, _effort(options, test_options, sample, prepared), ks, null)
    draw = fit_null(null_name, sample)
    replicates = test_options.replicates or _default_replicates(sample, method.is_slow)
    of_nulls = partial(procedure.of_nulls, replicates, options.threads, test_options.executor)

    observed, nulls = procedure.of_data().statistics, of_nulls(draw, 0)
    p_value = first_p_value = inference.overall_p_value(observed, nulls)
    if second := null.second(sample) if p_value <= SIGNIFICANCE else None:
        others = of_nulls(fit_null(second, sample), 1)
        p_value = max(p_value, inference.overall_p_value(observed, others))
    return Evidence(
        sample=sample,
        procedure=procedure,
        null_name=null_name,
        null=null,
        second=NULLS[second] if second else None,
        draw=draw,
        replicates=replicates,
        observed=observed,
        nulls=nulls,
        p_value=p_value,
        first_p_value=first_p_value,
        may_grow=test_options.ks is None,
        is_overruled=test_options.is_overruled,
    )


def favored(
    evidence: Evidence, prepared: Prepared, options: MethodOptions
) -> tuple[Choice, Fit | None]:
    """The number of groups that the evidence favors; and their fit, if finding it made one."""
    method = METHODS[options.method]
    if not evidence.has_groups:
        is_heap = method.find and evidence.is_spatial and evidence.is_uneven
        return Choice(1, "none"), method.run(prepared, 1, options) if is_heap else None
    if not method.takes_k:
        return Choice(0, "k_by_method"), None
    if method.find:
        fit = method.find(prepared, None)
        if (k := np.count_nonzero(np.bincount(fit.labels + 1)[1:])) < 2:
            return Choice(1, "one_peak"), fit
        found = [] if method.parts_by_valleys else borders(prepared.space, fit.labels, whiten=True)
        is_natural = not found or any(border.is_deep for border in found)
        if found and fit.overlaps:  # Gaussians laid along a gradient meet where rows are sparse.
            is_natural = pooled(found).p_value < number.SURE
        return Choice(int(k), "k_by_model" if is_natural else "k_by_model_alone"), fit
    if prepared.in_sequence:
        tree = method.run(prepared, 1, replace(options, height=None)).tree
        if tree is not None and (zones := inference.zone_count(tree)) > 1:
            return Choice(zones, "broken_stick"), None
    return number.choose_k(evidence.procedure, evidence.may_grow), None


def _delivered(evidence: Evidence, choice: Choice, result: Clustering, is_given: bool) -> Delivered:
    space, method = result.prepared.space, result.method
    delivered = Delivered(
        k=result.k,
        rows=len(space),
        background=int((result.status == "background").sum()),
        islands=1 if space.edges is None else islands(space.edges, len(space)),
        is_given=is_given and method.takes_k,
    )
    if not evidence.has_groups or result.k < 2:
        return delivered
    if method.parts_by_valleys:
        return delivered._replace(has_valley=True)
    finds, owners = result.prepared.finds(TEST_ROWS)
    found = borders(finds.space, result.codes[owners], whiten=method.is_probabilistic)
    touching = [(min(one[:2]) + 1, max(one[:2]) + 1) for one in found if one.touches]
    # Slices of a gradient are cut where the rows happen to be sparse.
    has_valley = choice.is_determined and has_clear_valley(found, evidence.procedure, evidence.draw)
    strays = (
        ()
        if result.prepared.in_sequence or result.prepared.weights is not None
        else tuple(result.sizes.index[result.sizes <= _STRAY_ROWS])
    )
    return delivered._replace(
        has_valley=has_valley, touching=tuple(sorted(touching)), strays=strays
    )


def _curve(evidence: Evidence, k: int) -> pd.DataFrame:
    """The curve of the numbers tested, and from fewer null tables on to three past `k`."""
    procedure = evidence.procedure
    curves: list[pd.DataFrame] = []
    parts = [(procedure, evidence.nulls)]
    if evidence.may_grow and procedure.method.takes_k and k >= (last := procedure.ks[-1]):
        ks = np.arange(last + 1, min(k + 4, evidence.sample.space.distinct_rows(k + 5)))
        if len(ks := ks[(ks <= LARGEST_GIVEN_K) | (ks >= k - 1)]):
            further = replace(procedure, ks=np.append(1, ks))
            parts.append((further, further.of_nulls(_CURVE_TABLES, 1, None, evidence.draw, 3)))
    for part, nulls in parts:
        best = number.thorough(part)
        curves.append(inference.curve_table(best, *best.of_data(), nulls).iloc[len(curves) :])
    return pd.concat(curves)


def conclude(
    evidence: Evidence, choice: Choice, result: Clustering, is_given: bool = False
) -> RandomizationTest:
    """What the evidence says of the clusters of a result."""
    delivered = _delivered(evidence, choice, result, is_given)
    if evidence.has_groups and not delivered.is_given:
        choice = Choice(result.k, "one_peak" if result.k < 2 else choice.rule)
    return RandomizationTest(
        p_value=evidence.p_value,
        verdict=verdict.verdict(evidence, delivered),
        best_k=choice.k,
        k_determined=choice.is_determined,
        findings=tuple(verdict.findings(evidence, choice, delivered)),
        curve=_curve(evidence, choice.k),
        null=evidence.null_name,
        replicates=evidence.replicates,
        starts=evidence.procedure.options.starts or 1,
        rows=len(evidence.sample),
        notes=(*evidence.sample.notes, *verdict.advice(evidence)),
    )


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
    if "starts" in method.keywords or method.find:
        starts = starts or method.test_starts
    elif starts is not None:
        raise InputError(f"starts does not apply to {options.method}.")
    size = options.min_size
    rows = len(prepared) if prepared.weights is None else repeats(prepared.weights).sum()
    if size and len(sample) < rows:
        size = max(round(size * len(sample) / rows), min(size, 3))
    return replace(options, starts=starts, threads=1, min_size=size, initial_centers=None)


def _default_replicates(sample: Prepared, is_slow: bool) -> int:
    if is_slow or len(sample) > 120:
        return 199
    return 999 if len(sample) <= 60 else 499
