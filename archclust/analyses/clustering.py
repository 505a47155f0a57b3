"""The pipeline: prepare the rows, weigh the evidence for k, cluster, and assemble the result."""

from collections.abc import Hashable, Iterable, Mapping, Sequence
from concurrent.futures import Executor
from dataclasses import fields, replace
from typing import Any, Literal

from archclust.errors import InputError
from archclust.evaluation.randomization import sampling
from archclust.evaluation.randomization.testing import RandomizationOptions, Untestable, run_test
from archclust.features.distance_matrix import Distances, prepare_distances
from archclust.features.preparation import prepare, with_boundary
from archclust.features.prepared import Prepared, starting_centers
from archclust.features.spatial.contiguity import islands
from archclust.methods import MethodOptions, check_k, check_method, default_method
from archclust.methods.table import TEST_ROWS
from archclust.options import Columns, DataOptions, Steps
from archclust.result import Clustering, RandomizationTest, assemble, record_settings

_Weighed = tuple[Prepared, int, RandomizationTest | None]


def cluster(
    data: Any,
    *,
    by: Columns | None = None,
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
    by
        Columns; "first:last" is a run of them. "geometry", the default, stands for location.
    kind
        The kind of data, which sets the other defaults. It is inferred where not given.
    transform
        One transform, a list of them in order, or {column: steps}.
    metric
        The distance between rows.
    method
        The method. By default kmeans, or kmedoids where the distance is not Euclidean.
    k
        The number of clusters. "auto" tests the data against randomized tables, and gives one
        cluster where there is no evidence of more. None runs dbscan or hdbscan untested.
    seed
        The seed of every random choice.
    starts
        Random starts, of which the best is kept. By default many on small tables.
    algorithm
        For kmeans: "hartigan" (the default) or "lloyd".
    initial_centers
        For kmeans: one row for each starting center, in the table's own units.
    max_iterations
        The limit on iterations. A note says when it was reached.
    fuzziness
        For fanny and cmeans: the exponent, above 1. By default 2, or less if that collapses.
    height
        Cut a tree at this height instead of into k groups.
    eps
        For dbscan: the radius of a neighborhood. By default the knee of the neighbor distances.
    min_size
        For dbscan, the rows within eps of a core row; for hdbscan, the smallest cluster.
    missing
        Rows with gaps: "omit" them (the default), or fill with the "median" or with "zero".
    missing_values
        Cells that count as missing, besides the usual marks.
    below_detection
        What stands in for cells such as "<0.2": "half", "limit", "zero" or "missing".
    weights
        For gower: {column: weight}.
    ordered
        Categories that have an order: {column: [lowest, ..., highest]}.
    asymmetric
        For gower: presence columns in which a shared absence is no likeness.
    power
        For minkowski: the exponent, by default 2.
    components
        The axes that pca, ca or mds keep. By default those that hold 90% of the variation.
    boundary
        The ground that was excavated or surveyed: a layer, a path or a shape.
    use_z
        Count height as part of location.
    location_weight
        With attributes and "geometry" in `by`: from 0 (attributes alone) to 1 (location alone).
    category
        Unconstrained clustering: group places by the mix of this column's classes around them.
    radius
        For unconstrained clustering: the radius of the neighborhood, in metres or grid units.
    cell_size
        For unconstrained clustering: group grid cells of this width instead of the finds.
    sequence
        Stratigraphic zones (CONISS): merge only rows that are adjacent in this column.
    connectivity
        Contiguous regions: merge only "polygons" that meet, or nearest "neighbors".
    tolerance
        The gap across which polygons still meet. By default 1% of their typical width.
    neighbors
        How many nearest neighbors each row has. By default 6.
    null
        The null model of the test. By default the one that suits the kind of data.
    ks
        The numbers of clusters that the test tries, or the largest. By default 1 to 10.
    replicates
        The randomized tables of the test. By default 999, falling to 199 on larger tables.
    threads
        The cores to use. By default all. The result does not depend on it.
    executor
        Where the randomized tables are clustered, such as a Dask cluster.

    Examples
    --------
    >>> cluster([[1, 1], [1, 2], [8, 8], [9, 8], [9, 9]], k=2).labels.tolist()
    [2, 2, 1, 1, 1]
    """
    keywords = dict(locals())
    data_options = DataOptions.from_keywords(keywords)
    prepared = _prepare(data, data_options)
    keywords["method"] = default_method(prepared) if method is None else method
    keywords["initial_centers"] = starting_centers(prepared, initial_centers)
    method_options = MethodOptions(
        **{field.name: keywords[field.name] for field in fields(MethodOptions)}
    )
    entry = check_method(prepared, method_options)
    test_options = RandomizationOptions(null=null, ks=ks, replicates=replicates, executor=executor)
    count = _given_k(k, prepared, method_options, takes_k=entry.sweep is not None)

    test = None
    if count is None:
        weigh = _find_k if entry.sweep else _test_own_k
        prepared, count, test = weigh(prepared, method_options, test_options)

    fit = entry.fit(prepared.space, count, method_options)
    settings = record_settings(
        prepared, data_options, method_options, fit, k if test else count, test_options.given()
    )
    result = assemble(prepared, fit, settings, method_options)
    return replace(result, test=test, fit_notes=(*fit.notes, *_splinter_notes(result, test)))


def _splinter_notes(result: Clustering, test: RandomizationTest | None) -> list[str]:
    """Warn where k came from a sample, and all the rows divide in a way that it could not see."""
    if test is None or result.tree is None or len(result.codes) <= TEST_ROWS:
        return []
    if not (tiny := int((result.sizes * test.rows < len(result.codes)).sum())):
        return []
    return [
        f"{tiny} of the {result.k} clusters are too small to have been in the tested sample, so "
        "they are not the groups that the test found. With every row present, this method chains "
        "those together and cuts off outlying rows. Use ward, kmeans or hdbscan."
    ]


def _prepare(data: Any, data_options: DataOptions) -> Prepared:
    if data_options.kind == "distances" and not isinstance(data, Distances):
        data = Distances.from_frame(data)
    if isinstance(data, Distances):
        return with_boundary(prepare_distances(data, data_options), data_options.boundary)
    return prepare(data, data_options)


def _find_k(
    prepared: Prepared, method_options: MethodOptions, test_options: RandomizationOptions
) -> _Weighed:
    """The rows to cluster, the k that the evidence favors, and the test."""
    prepared = sampling.without_outliers(prepared, sampling.outlying_locations(prepared))
    test = run_test(prepared, method_options, test_options)
    if prepared.space.edges is not None:
        return prepared, max(test.best_k, islands(prepared.space.edges, len(prepared))), test
    if test.best_k > 1:
        prepared = sampling.without_outliers(prepared, sampling.outlying_values(prepared))
    return prepared, test.best_k, test


def _test_own_k(
    prepared: Prepared, method_options: MethodOptions, test_options: RandomizationOptions
) -> _Weighed:
    """A method that settles k itself needs no test, so a table too small for one is clustered."""
    try:
        return prepared, 0, run_test(prepared, method_options, test_options)
    except Untestable:
        return prepared.noting("There are too few distinct rows to test for groups."), 0, None


def _given_k(
    k: object, prepared: Prepared, method_options: MethodOptions, takes_k: bool
) -> int | None:
    """The number of clusters: 0 where the method settles it, and None where the test does."""
    open_k = k is None or (isinstance(k, str) and k == "auto")
    if not takes_k or method_options.height is not None:
        if not open_k:
            decider = "height" if takes_k else method_options.method
            raise InputError(f"k does not apply here: {decider} settles the number of clusters.")
        return 0 if takes_k or k is None else None
    if method_options.initial_centers is not None:
        count = len(method_options.initial_centers)
        if method_options.starts is not None or not (open_k or k == count):
            raise InputError(f"initial_centers gives one start with k={count}: drop k and starts.")
        return check_k(count, prepared.space)
    return None if open_k and k is not None else check_k(k, prepared.space)
