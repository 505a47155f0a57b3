"""The pipeline: prepare the rows, weigh the evidence for k, cluster, and assemble the result."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, Literal, NamedTuple

from archclust.errors import InputError
from archclust.evaluation.randomization import sampling
from archclust.evaluation.randomization.testing import Untestable, run_test
from archclust.features.distance_matrix import Distances, prepare_distances
from archclust.features.preparation import prepare, with_boundary
from archclust.features.prepared import Prepared, starting_centers
from archclust.features.spatial.neighbors import islands
from archclust.methods import TEST_ROWS, check_method, default_method
from archclust.methods.fitting import check_k
from archclust.notes import Note
from archclust.options import (
    Columns,
    DataOptions,
    MethodOptions,
    RandomizationOptions,
    Steps,
    documented,
)
from archclust.result import Clustering, RandomizationTest, assemble, record_settings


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
    power: float | None = None,
    components: int | None = None,
    boundary: Any = None,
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
    Kaufman & Rousseeuw (1990), Finding groups in data.
    Kintigh & Ammerman (1982), American Antiquity 47.

    Examples
    --------
    >>> cluster([[1, 1], [1, 2], [8, 8], [9, 8], [9, 9]], k=2).labels.tolist()
    [2, 2, 1, 1, 1]
    """
    keywords = dict(locals())
    data_options = DataOptions.from_keywords(keywords)
    prepared = _prepare(data, data_options)
    options = MethodOptions.from_keywords(
        keywords,
        method=default_method(prepared) if method is None else method,
        initial_centers=starting_centers(prepared, initial_centers),
    )
    entry = check_method(prepared, options)
    test_options = RandomizationOptions.from_keywords(keywords, starts=None)
    (count, is_tested), test = _count(k, prepared, options, entry.takes_k), None
    if is_tested and entry.takes_k:
        prepared, count, test = _find_k(prepared, options, test_options)
    elif is_tested:
        try:
            test = run_test(prepared, options, test_options)
        except Untestable:  # The method needs no test to settle k, so the rows are clustered.
            prepared = prepared.noting(Note.of("too_few_to_test"))

    fit = entry.fit(prepared.space, count, options)
    settings = record_settings(
        prepared, data_options, options, fit, k if test else count, test_options
    )
    return _noting_chains(replace(assemble(prepared, fit, settings, options), test=test))


def _noting_chains(result: Clustering) -> Clustering:
    """Warn where k came from a sample, and all the rows divide in a way that it could not see."""
    if result.test is None or result.tree is None or len(result.codes) <= TEST_ROWS:
        return result
    small = int((result.sizes * result.test.rows < len(result.codes)).sum())
    return result.noting(Note.of("chained", small=small, k=result.k)) if small else result


def _prepare(data: Any, data_options: DataOptions) -> Prepared:
    if data_options.kind == "distances" and not isinstance(data, Distances):
        data = Distances.from_frame(data)
    if isinstance(data, Distances):
        return with_boundary(prepare_distances(data, data_options), data_options.boundary)
    return prepare(data, data_options)


def _find_k(
    prepared: Prepared, options: MethodOptions, test_options: RandomizationOptions
) -> tuple[Prepared, int, RandomizationTest]:
    """The rows to cluster, the k that the evidence favors, and the test."""
    prepared = sampling.without_outliers(prepared, sampling.outlying_locations(prepared))
    test = run_test(prepared, options, test_options)
    if prepared.space.edges is not None:
        return prepared, max(test.best_k, islands(prepared.space.edges, len(prepared))), test
    if test.best_k > 1:
        prepared = sampling.without_outliers(prepared, sampling.outlying_values(prepared))
    return prepared, test.best_k, test


def _count(k: object, prepared: Prepared, options: MethodOptions, takes_k: bool) -> _Count:
    """Read `k` beside the other keywords that can settle it."""
    open_k = k is None or (isinstance(k, str) and k == "auto")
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
