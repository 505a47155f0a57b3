"""The one table of methods. Python, the command line and QGIS offer whatever is in it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from archclust.core import Integers
from archclust.core.duplicates import distinct_rows
from archclust.core.hierarchy.ledger import require_ledger
from archclust.errors import InputError, choose
from archclust.features.prepared import Prepared
from archclust.features.space import Space
from archclust.features.spatial.counts import repeats
from archclust.features.transforms import METRICS
from archclust.keywords import MethodOptions
from archclust.methods import density, fitting, mixtures
from archclust.methods.fitting import Fit
from archclust.wording import listed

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
        Clusters one table into k groups. k is None where the method or a height settles it.
    sweep
        Labels a stack of tables at several k, each table with its own seed, for the randomization
        test. None for a method that finds its own k.
    keywords
        The fields of `MethodOptions` that apply.
    needs_points
        Whether it averages rows, which only Euclidean distance allows.
    most_rows, test_rows
        The most rows that it takes, and the most that the test gives it.
    test_starts, refits
        The starts for each table of the test, and whether k is chosen from a fit with many more.
    has_stand_in
        The test divides its tables by k-means, or k-medoids, which lower the dispersion further.
    refuses
        Gives the reason why it cannot take some rows, or None.
    instead
        The method to suggest where this one cannot average the rows.
    chains
        Its groups may be of any shape, so a new row goes with its nearest member.
    is_probabilistic
        A new row goes to its likeliest group.
    parts_by_valleys
        It keeps clusters apart only where it has found a valley itself.
    counts_absences
        It splits on absence as on presence, so a row with nothing present takes part.
    sums_squares
        Its tree's heights are sums of squares, as contiguity and the broken stick need.
    cuts_at_distance
        Its tree's heights are distances between rows, which mean the same in a sample.
    takes_counts
        It can work on rows that are repeated for each of their finds.
    references
        The source of each `algorithm` that has its own.
    find
        For a method that chooses its own model and number of groups: finds them, or `k` of them.
        Then `fit` and `sweep` only serve the test.

    """

    description: str
    reference: str
    fit: Callable[[Space, Any, MethodOptions], Fit]
    sweep: Sweep | None
    keywords: tuple[str, ...] = ()
    needs_points: bool = False
    most_rows: int | None = None
    test_rows: int = TEST_ROWS
    test_starts: int = 1
    refits: bool = False
    has_stand_in: bool = False
    refuses: Callable[[Prepared], str | None] | None = None
    instead: str = "fanny"
    chains: bool = False
    is_probabilistic: bool = False
    parts_by_valleys: bool = False
    counts_absences: bool = False
    sums_squares: bool = False
    cuts_at_distance: bool = False
    takes_counts: bool = True
    references: Mapping[str, str] = field(default_factory=dict)
    find: Callable[[Prepared, int | None], Fit] | None = None

    def run(self, prepared: Prepared, k: int | None, options: MethodOptions) -> Fit:
        """Cluster the rows."""
        if self.find:
            return self.find(prepared, k)
        finds, owners = prepared.finds() if prepared.weights is not None else (prepared, None)
        fit = self.fit(finds.space, k, options)
        return fit if owners is None else fitting.of_owners(fit, owners)

    @property
    def takes_k(self) -> bool:
        """Whether it makes as many groups as it is asked for, and does not find their number."""
        return self.sweep is not None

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


def _linkage(description: str, reference: str, **traits: Any) -> Method:
    fit, sweep = fitting.fit_agglomerative, each_table(fitting.cuts_of_agglomerative)
    return Method(description, reference, fit, sweep, ("height",), **traits)


def _fuzzy(description: str, reference: str, needs_points: bool, **traits: Any) -> Method:
    """A fuzzy method, whose test and number of clusters are those of its hard counterpart."""
    fit = partial(fitting.fit_fuzzy, needs_points)
    sweep = fitting.sweep_kmeans if needs_points else each_table(fitting.cuts_of_kmedoids)
    keywords = ("starts", "fuzziness", "max_iterations")
    return Method(description, reference, fit, sweep, keywords, needs_points, refits=True, **traits)


def _finder(description: str, reference: str, find: Any, **traits: Any) -> Method:
    test: dict[str, Any] = {
        "needs_points": True,
        "test_starts": 3,
        "refits": True,
        "instead": "kmedoids",
    }
    fit, sweep = fitting.fit_kmeans, fitting.sweep_kmeans
    return Method(description, reference, fit, sweep, find=find, **test | traits)


def _needs_locations(prepared: Prepared) -> str | None:
    if prepared.recipe.is_location:
        return None
    return 'is for locations alone. For measurements, use method="mixture".'


def _needs_no_angles(prepared: Prepared) -> str | None:
    return 'cannot take angles. Use method="kmeans".' if prepared.recipe.has_angles else None


def _needs_presence(prepared: Prepared) -> str | None:
    points = prepared.space.points
    in_order = prepared.recipe.blocks[0].columns if prepared.recipe.blocks else ()
    if 0 < len(in_order) == points.shape[1] and np.isin(points, (0, 1)).all():
        return None
    return (
        'splits on presence and absence. Give transform="presence" for counts or an array, or use '
        'method="diana" for other data.'
    )


def _never_fitted(space: Space, k: int, options: MethodOptions) -> Fit:
    raise InputError("Known groups were given, not found by a method.")


_BOOK = "Kaufman & Rousseeuw 1990"

METHODS = {
    "kmeans": Method(
        "k-means",
        "Hartigan & Wong 1979",
        fitting.fit_kmeans,
        fitting.sweep_kmeans,
        ("starts", "algorithm", "initial_centers", "max_iterations"),
        needs_points=True,
        test_starts=3,
        refits=True,
        instead="kmedoids",
        references={"lloyd": "Lloyd 1982"},
    ),
    "mixture": _finder(
        "a mixture model",
        "Biernacki et al. 2000; Hennig 2010",
        mixtures.find_groups,
        is_probabilistic=True,
        takes_counts=False,
        refuses=_needs_no_angles,
    ),
    "concentrations": _finder(
        "a mixture of concentrations and background",
        "Banfield & Raftery 1993; Chazal et al. 2013",
        mixtures.find_concentrations,
        chains=True,
        parts_by_valleys=True,
        refuses=_needs_locations,
    ),
    "kmedoids": Method(
        "k-medoids",
        "Schubert & Rousseeuw 2021",
        fitting.fit_kmedoids,
        each_table(fitting.cuts_of_kmedoids),
        ("starts",),
        refits=True,
    ),
    "fanny": _fuzzy("fuzzy analysis (FANNY)", _BOOK, needs_points=False, most_rows=20_000),
    "cmeans": _fuzzy("fuzzy c-means", "Bezdek 1981", needs_points=True, test_starts=3),
    "single": _linkage("single linkage", "Sneath 1957", chains=True, cuts_at_distance=True),
    "complete": _linkage("complete linkage", "Sørensen 1948"),
    "average": _linkage("average linkage (UPGMA)", "Sokal & Michener 1958"),
    "mcquitty": _linkage("weighted average linkage (WPGMA)", "McQuitty 1966"),
    "ward": _linkage("Ward's method (ward.D2 in R)", "Ward 1963", sums_squares=True),
    "ward_d": _linkage("Ward's method on unsquared distances (ward.D in R)", "Ward 1963"),
    "centroid": _linkage("centroid linkage (UPGMC)", "Sokal & Michener 1958"),
    "median": _linkage("median linkage (WPGMC)", "Gower 1967"),
    "diana": Method(
        "divisive analysis (DIANA)",
        _BOOK,
        fitting.fit_diana,
        each_table(fitting.cuts_of_diana),
        ("height",),
        most_rows=200_000,
    ),
    "mona": Method(
        "monothetic analysis (MONA)",
        _BOOK,
        fitting.fit_mona,
        each_table(fitting.cuts_of_mona),
        refuses=_needs_presence,
        counts_absences=True,
    ),
    "dbscan": Method(
        "DBSCAN", "Ester et al. 1996", density.fit_dbscan, None, ("eps", "min_size"), chains=True
    ),
    "hdbscan": Method(
        "HDBSCAN",
        "Campello et al. 2013",
        density.fit_hdbscan,
        None,
        ("min_size",),
        chains=True,
        test_rows=1000,
        takes_counts=False,
    ),
    "gmm": Method(
        "a Gaussian mixture",
        "Dempster et al. 1977",
        mixtures.fit_gmm,
        mixtures.sweep_gmm,
        ("starts", "max_iterations"),
        needs_points=True,
        test_rows=500,
        is_probabilistic=True,
    ),
    "spectral": Method(
        "spectral clustering",
        "Shi & Malik 2000",
        fitting.fit_spectral,
        each_table(fitting.cuts_of_spectral),
        ("starts",),
        chains=True,
        most_rows=100_000,
        test_rows=500,
        has_stand_in=True,
        takes_counts=False,
    ),
}


#: What stands in for the method where the groups were given.
KNOWN_GROUPS = Method("known groups", "", _never_fitted, None, is_probabilistic=True)


def default_method(prepared: Prepared, is_open: bool) -> str:
    """The method that suits the rows. `is_open` says that neither k nor an effort was given."""
    recipe, space = prepared.recipe, prepared.space
    if space.edges is not None:
        return "ward"
    if not space.is_euclidean:
        return "kmedoids"
    if is_open and recipe.is_location:
        return "concentrations"
    return "mixture" if is_open and recipe.is_normal else "kmeans"


def check_method(prepared: Prepared, options: MethodOptions) -> Method:
    """The method, if it suits the data and the keywords. Otherwise say what would."""
    name, space, recipe = options.method, prepared.space, prepared.recipe
    method = choose(METHODS, name, "method")
    for keyword in options.given():
        if keyword not in ("method", "seed", "threads", *method.keywords):
            users = [other for other, entry in METHODS.items() if keyword in entry.keywords]
            raise InputError(f"{keyword} does not apply to {name}, only to {listed(users, 10)}.")
    distance = METRICS[recipe.metric].description if space.matrix is None else "ready distances"
    way = recipe.traits.to_euclidean if space.matrix is None else None
    if space.edges is not None and not (method.sums_squares and space.is_euclidean):
        raise InputError(
            'sequence and connectivity need method="ward" and Euclidean distance'
            + (f", not {distance}. Give {way}." if method.sums_squares else f", not {name}.")
        )
    if method.needs_points and not space.is_euclidean:
        raise InputError(
            f"{name} averages rows, so it cannot use {distance}. Use "
            f'method="{method.instead}"' + (f", or keep {name} with {way}." if way else ".")
        )
    if method.refuses and (reason := method.refuses(prepared)):
        raise InputError(f"{name} {reason}")
    if prepared.weights is not None and not method.takes_counts:
        raise InputError(f"{name} cannot weigh rows by count. Use concentrations or kmeans.")
    rows = len(space) if prepared.weights is None else int(repeats(prepared.weights).sum())
    if method.most_rows and rows > method.most_rows:
        raise InputError(
            f"{name} takes at most {method.most_rows:,} rows, not {rows:,}. For more, use "
            "kmeans, cmeans, kmedoids, ward, single or dbscan."
        )
    if method.fit is fitting.fit_agglomerative and fitting.needs_matrix(space, name):
        require_ledger(distinct_rows(space.source).source.size)  # now, and not after the test
    return method
