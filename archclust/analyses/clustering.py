"""The pipeline: prepare the rows, weigh the evidence for k, cluster, and assemble the result."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from archclust.analyses.automatic import answer, on_logs
from archclust.core import distances
from archclust.errors import InputError
from archclust.evaluation.randomization.testing import Untestable, conclude, favored, weigh
from archclust.features.distance_matrix import prepare_any
from archclust.features.prepared import Prepared, starting_centers
from archclust.keywords import DataOptions, MethodOptions, RandomizationOptions
from archclust.methods import check_method, default_method
from archclust.methods.fitting import Fit, check_k
from archclust.notes import Note
from archclust.options import Columns, Steps, documented
from archclust.result import Clustering, assemble
from archclust.settings import record_settings

#: With one of these keywords and no method, the method is the one that a given k has.
_OF_KMEANS = ("starts", "algorithm", "initial_centers", "max_iterations", "ks")
#: Many rows share a place where this share of the first so many repeat one.
_MANY_SHARED, _INSPECTED_ROWS = 0.2, 20_000
#: Ties between medoids are sought up to this many rows times clusters.
_MOST_CELLS = 5_000_000


class _Count(NamedTuple):
    """The number of clusters, or None where the test, the method or a height settles it."""

    k: int | None
    is_tested: bool = False


@documented
def cluster(
    data: Any,
    *,
    by: Columns | None = None,
    without: Columns | None = None,
    kind: str | None = None,
    transform: Steps | Mapping[Hashable, Steps] | None = None,
    metric: str | None = None,
    method: str | None = None,
    k: int | Literal["auto"] | None = "auto",
    seed: int = 0,
    starts: int | None = None,
    algorithm: str | None = None,
    initial_centers: Any = None,
    max_iterations: int | None = None,
    fuzziness: float | None = None,
    height: float | None = None,
    eps: float | None = None,
    min_size: int | None = None,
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
    boundary: Any = None,
    count: Hashable | None = None,
    use_z: bool = False,
    location_weight: float | None = None,
    category: Hashable | None = None,
    radius: float | None = None,
    cell_size: float | None = None,
    sequence: Hashable | None = None,
    connectivity: str | None = None,
    tolerance: float | None = None,
    neighbors: int | None = None,
    null: str | None = None,
    ks: Iterable[int] | int | None = None,
    replicates: int | None = None,
    threads: int | None = None,
    executor: Executor | None = None,
) -> Clustering:
    """Group the rows of a table by their attributes, their location, or both.

    A keyword that does not apply to the method or the data is an error.

    Parameters
    ----------
    data
        A table, an array of measurements, or `Distances`.
    k
        The number of clusters. "auto" tests the data against randomized tables, and gives one
        cluster where there is no evidence of more. None runs dbscan or hdbscan untested.

    Returns
    -------
    Clustering
        With `labels`, `centers`, `notes` and, where k is "auto", `test`.

    References
    ----------
    Banfield & Raftery (1993), Biometrics 49.
    Kaufman & Rousseeuw (1990), Finding groups in data.
    Kintigh & Ammerman (1982), American Antiquity 47.

    Examples
    --------
    >>> cluster([[1, 1], [1, 2], [8, 8], [9, 8], [9, 9]], k=2).labels.tolist()
    [2, 2, 1, 1, 1]
    """
    return run_pipeline(dict(locals()))


def run_pipeline(keywords: Mapping[str, Any]) -> Clustering:
    """As `cluster`, with its arguments by name."""
    data, k, method = keywords["data"], keywords.get("k", "auto"), keywords.get("method")
    data_options = DataOptions.from_keywords(keywords)
    prepared = prepare_any(data, data_options)
    is_open = _is_auto(k) and all(keywords.get(name) is None for name in _OF_KMEANS)
    options = MethodOptions.from_keywords(
        keywords,
        method=default_method(prepared, is_open) if method is None else method,
        initial_centers=starting_centers(prepared, keywords.get("initial_centers")),
    )
    entry = check_method(prepared, options)
    if (
        entry.counts_absences
        and not data_options.metric
        and "nothing present" in prepared.status.categories
    ):
        prepared = prepare_any(data, data_options := replace(data_options, metric="matching"))
    test_options = RandomizationOptions.from_keywords(keywords, starts=None)
    count, is_tested = _count(k, prepared, options, entry.takes_k)
    if entry.find and (logged := on_logs(prepared, data_options)):
        prepared, data_options = logged
    prepared = (
        _noting_shared_places(prepared, entry.parts_by_valleys) if entry.takes_k else prepared
    )

    evidence = None
    if is_tested and entry.takes_k:
        prepared, options, fit, evidence, choice = answer(
            prepared, options, test_options, is_default=method is None
        )
    else:
        if is_tested:
            try:
                evidence = weigh(prepared, options, test_options)
                choice = favored(evidence, prepared, options)[0]
            except Untestable:  # The method needs no test to settle k, so the rows are clustered.
                prepared = prepared.noting(Note.of("too_few_to_test"))
        fit = entry.run(prepared, count, options)
    asked = k if evidence else count
    settings = record_settings(prepared, data_options, options, fit, asked, test_options)
    result = assemble(_noting_ties(prepared, fit), fit, settings, options)
    return replace(result, test=conclude(evidence, choice, result)) if evidence else result


def _is_auto(k: object) -> bool:
    return isinstance(k, str) and k == "auto"


def _noting_shared_places(prepared: Prepared, counts_places: bool) -> Prepared:
    """Say how rows count, where many share a place."""
    places = prepared.rows.places[:_INSPECTED_ROWS]
    if (
        prepared.units
        or not prepared.recipe.is_location
        or pd.DataFrame(places).duplicated().mean() < _MANY_SHARED
    ):
        return prepared

    return prepared.noting(Note.of("places_counted_once" if counts_places else "shared_places"))


def _noting_ties(prepared: Prepared, fit: Fit) -> Prepared:
    """Name the rows whose medoid was a toss-up."""
    if fit.medoids is None or not len(prepared) < len(prepared) * len(fit.medoids) <= _MOST_CELLS:
        return prepared
    apart = distances.between(prepared.space.source, fit.medoids, np.arange(len(prepared)))
    tied = np.flatnonzero((apart <= apart.min(axis=0) * (1 + 1e-12)).sum(axis=0) > 1)
    return (
        prepared.noting(Note.of("tied_medoids", rows=prepared.name(tied)))
        if len(tied)
        else prepared
    )


def _count(k: object, prepared: Prepared, options: MethodOptions, takes_k: bool) -> _Count:
    """Read `k` beside the other keywords that can settle it."""
    open_k = k is None or _is_auto(k)
    if not takes_k or options.height is not None:
        if not open_k:
            decider = "height" if takes_k else options.method
            raise InputError(f"k does not apply here: {decider} settles the number of clusters.")
        return _Count(None, is_tested=not takes_k and k is not None)
    if options.initial_centers is not None:
        count = len(options.initial_centers)
        if options.starts is not None or not (open_k or k == count):
            raise InputError(f"initial_centers gives one start with k={count}: drop k and starts.")
        return _Count(check_k(count, prepared.space))
    if open_k and k is not None:
        return _Count(None, is_tested=True)
    return _Count(check_k(k, prepared.space))
