"""The one table of methods. Python, the command line and QGIS offer whatever is in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from archclust.core import Integers
from archclust.errors import InputError, choose, listed
from archclust.features.metrics import METRICS
from archclust.features.prepared import Prepared
from archclust.features.space import Space
from archclust.methods import densities, hierarchies, partitions
from archclust.methods.fitting import Fit, MethodOptions

#: The randomization test takes a sample of a table that has more rows than this.
TEST_ROWS = 2000

Cuts = Callable[[Space, Integers, MethodOptions], Integers]
Sweep = Callable[[Space, Integers, Integers, MethodOptions], Integers]


@dataclass(frozen=True)
class Method:
    """One way to cluster.

    Attributes
    ----------
    fit
        Clusters one table into k groups.
    sweep
        Labels a stack of tables at several k, each table with its own seed, for the randomization
        test. None for a method that finds its own k.
    keywords
        The fields of `MethodOptions` that apply.
    needs_points
        Whether it averages rows, which only Euclidean distance allows.
    most_rows, test_rows
        The most rows that it takes, and the most that the test gives it.
    """

    description: str
    reference: str
    fit: Callable[[Space, int, MethodOptions], Fit]
    sweep: Sweep | None
    keywords: tuple[str, ...] = ()
    needs_points: bool = False
    most_rows: int | None = None
    test_rows: int = TEST_ROWS

    @property
    def is_slow(self) -> bool:
        """Whether work that repeats it must do with fewer rows and tables."""
        return self.test_rows < TEST_ROWS


def _table_by_table(
    cuts: Cuts, spaces: Space, ks: Integers, seeds: Integers, options: MethodOptions
) -> Integers:
    seeded = "starts" in METHODS[options.method].keywords
    return np.array(
        [
            cuts(space, ks, replace(options, seed=int(seed)) if seeded else options)
            for space, seed in zip(spaces.tables(), seeds, strict=True)
        ]
    )


def each_table(cuts: Cuts) -> Sweep:
    """A sweep that labels the tables of a stack one by one."""
    return partial(_table_by_table, cuts)


def _linkage(description: str, reference: str) -> Method:
    sweep = each_table(hierarchies.cuts_of_agglomerative)
    return Method(description, reference, hierarchies.fit_agglomerative, sweep, ("height",))


_BOOK = "Kaufman & Rousseeuw 1990"
_FUZZY = ("starts", "fuzziness", "max_iterations")

METHODS = {
    "kmeans": Method(
        "k-means",
        "Hartigan & Wong 1979",
        partitions.fit_kmeans,
        partitions.sweep_kmeans,
        ("starts", "algorithm", "initial_centers", "max_iterations"),
        needs_points=True,
    ),
    "kmedoids": Method(
        "k-medoids",
        "Schubert & Rousseeuw 2021",
        partitions.fit_kmedoids,
        each_table(partitions.cuts_of_kmedoids),
        ("starts",),
    ),
    "fanny": Method(
        "fuzzy analysis (FANNY)",
        _BOOK,
        partitions.fit_fuzzy,
        each_table(partitions.cuts_of_fuzzy),
        _FUZZY,
        most_rows=20_000,
        test_rows=300,
    ),
    "cmeans": Method(
        "fuzzy c-means",
        "Bezdek 1981",
        partitions.fit_fuzzy,
        each_table(partitions.cuts_of_fuzzy),
        _FUZZY,
        needs_points=True,
        test_rows=1000,
    ),
    "single": _linkage("single linkage", "Sneath 1957"),
    "complete": _linkage("complete linkage", "Sørensen 1948"),
    "average": _linkage("average linkage (UPGMA)", "Sokal & Michener 1958"),
    "mcquitty": _linkage("weighted average linkage (WPGMA)", "McQuitty 1966"),
    "ward": _linkage("Ward's method (ward.D2 in R)", "Ward 1963"),
    "ward_d": _linkage("Ward's method on unsquared distances (ward.D in R)", "Ward 1963"),
    "centroid": _linkage("centroid linkage (UPGMC)", "Sokal & Michener 1958"),
    "median": _linkage("median linkage (WPGMC)", "Gower 1967"),
    "diana": Method(
        "divisive analysis (DIANA)",
        _BOOK,
        hierarchies.fit_diana,
        each_table(hierarchies.cuts_of_diana),
        ("height",),
        most_rows=200_000,
    ),
    "mona": Method(
        "monothetic analysis (MONA)",
        _BOOK,
        hierarchies.fit_mona,
        each_table(hierarchies.cuts_of_mona),
    ),
    "dbscan": Method(
        "DBSCAN", "Ester et al. 1996", densities.fit_dbscan, None, ("eps", "min_size")
    ),
    "hdbscan": Method(
        "HDBSCAN",
        "Campello et al. 2013",
        densities.fit_hdbscan,
        None,
        ("min_size",),
        most_rows=200_000,
        test_rows=1000,
    ),
    "gmm": Method(
        "a Gaussian mixture",
        "Dempster et al. 1977",
        partitions.fit_gmm,
        partitions.sweep_gmm,
        ("starts", "max_iterations"),
        needs_points=True,
        test_rows=500,
    ),
    "spectral": Method(
        "spectral clustering",
        "Shi & Malik 2000",
        partitions.fit_spectral,
        each_table(partitions.cuts_of_spectral),
        ("starts",),
        most_rows=100_000,
        test_rows=500,
    ),
}


def default_method(prepared: Prepared) -> str:
    """Ward where only neighbors merge, k-means where rows can be averaged, else k-medoids."""
    if prepared.space.edges is not None:
        return "ward"
    return "kmeans" if prepared.space.is_euclidean else "kmedoids"


def check_method(prepared: Prepared, options: MethodOptions) -> Method:
    """The method, if it suits the data and the keywords. Otherwise say what would."""
    name, space, recipe = options.method, prepared.space, prepared.recipe
    method = choose(METHODS, name, "method")
    for keyword, value in vars(options).items():
        if value is not None and keyword not in ("method", "seed", "threads", *method.keywords):
            users = [other for other, entry in METHODS.items() if keyword in entry.keywords]
            raise InputError(f"{keyword} does not apply to {name}, only to {listed(users, 10)}.")
    distance = METRICS[recipe.metric].description if space.matrix is None else "ready distances"
    ways = {"mixed": 'transform=["zscore", "dummies"]', "presence": 'metric="euclidean"'}
    way = ways.get(recipe.kind, 'transform="mds"') if space.matrix is None else None
    if space.edges is not None and not (name == "ward" and space.is_euclidean):
        raise InputError(
            'sequence and connectivity need method="ward" and Euclidean distance'
            + (f", not {name}." if name != "ward" else f", not {distance}. Give {way}.")
        )
    if method.needs_points and not space.is_euclidean:
        raise InputError(
            f"{name} averages rows, so it cannot use {distance}. Use "
            f'method="{"kmedoids" if name == "kmeans" else "fanny"}"'
            + (f", or keep {name} with {way}." if way else ".")
        )
    if name == "mona" and not _is_presence(prepared):
        raise InputError(
            'mona splits on presence and absence. Give transform="presence" for counts or an '
            'array, or use method="diana" for other data.'
        )
    if method.most_rows and len(space) > method.most_rows:
        raise InputError(
            f"{name} takes at most {method.most_rows:,} rows, not {len(space):,}. For more, use "
            "kmeans, cmeans, kmedoids, ward, single or dbscan."
        )
    return method


def _is_presence(prepared: Prepared) -> bool:
    points = prepared.space.points
    in_order = prepared.recipe.blocks[0].columns if prepared.recipe.blocks else ()
    return 0 < len(in_order) == points.shape[1] and bool(np.isin(points, (0, 1)).all())
