"""Hot and cold spots: places whose neighborhoods hold more or less than chance would give."""

from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from scipy.sparse import csr_array

from archclust import progress
from archclust.analyses.study import Study
from archclust.analyses.typology import given_groups
from archclust.core import Floats, Integers
from archclust.core.runtime.random_numbers import random_subsets, start_seeds
from archclust.data import cells
from archclust.data.columns import match_column, unused_name
from archclust.errors import InputError
from archclust.evaluation.corrections import false_discovery_rates
from archclust.features.preparation import prepare
from archclust.features.prepared import Prepared
from archclust.features.recording import lattice_step
from archclust.features.spatial import neighbors as contiguity
from archclust.features.variables import Variable
from archclust.keywords import DataOptions
from archclust.notes import Note, collecting, note, warn
from archclust.options import check, documented
from archclust.result import Clustering, Display
from archclust.wording import SIGNIFICANCE

#: Each class, with its name in a legend, its color and its marker.
SPOTS = {
    "hot": ("Hot spot", "#d7301f", "^"),
    "cold": ("Cold spot", "#2b7bba", "s"),
    "none": ("Neither", "#bdbdb8", "o"),
}
DEFAULT_NEIGHBORS, LEAST_PLACES = 8, 8
MOST_LINKS = 50_000_000
#: The correction asks more of a p-value, the more places there are. So the shuffles grow with
#: them, within these limits, and draw at most so many values in all and in one batch.
_PER_PLACE, _SHUFFLES, _MOST_DRAWN, _BATCH = 10, (9999, 999_999), 200_000_000, 2_000_000


@dataclass(frozen=True, eq=False, repr=False)
class SpotStudy(Study):
    """How hot spots were found. `classes` has them as a result that maps can draw."""

    column: Hashable
    classes: Clustering
    permutations: int

    @property
    def overview(self) -> pd.DataFrame:
        places = self.classes.table.iloc[self.classes.prepared.positions]
        values = pd.Series(self.classes.prepared.rows.values[:, 0], places["spot"].array)
        found = values.groupby(level=0).agg(["size", "mean"]).reindex(list(SPOTS)).dropna()
        return found.set_axis(["places", f"mean {self.column}"], axis=1).astype({"places": int})


class HotSpots(gpd.GeoDataFrame):
    """A layer with `z`, `p_value`, `p_adjusted` and `spot`, and their `sentence` and `notes`.

    `explore`, `report` and `plot.plan` take it. A part or a copy of it is a plain layer.
    """

    _metadata: ClassVar[list[str]] = [*gpd.GeoDataFrame._metadata, "study"]
    study: SpotStudy

    @property
    def sentence(self) -> str:
        return self.study.sentence

    @property
    def notes(self) -> tuple[Note, ...]:
        return self.study.notes


def as_clustering(result: Any) -> Any:
    """Hot spots as a result that maps can draw. Anything else is returned as it is."""
    return result.study.classes if isinstance(result, HotSpots) else result


@documented
def hot_spots(
    layer: Any,
    column: Hashable,
    *,
    radius: float | None = None,
    neighbors: int | None = None,
    tolerance: float | None = None,
    permutations: int | None = None,
    seed: int = 0,
    missing_values: cells.MissingValues = None,
) -> HotSpots:
    """Find where high or low values gather, by Getis and Ord's Gi*.

    The sum over each place and its neighbors is compared with sums in which the neighbors are
    drawn at random from all other places. The two-sided p-values are corrected so that about one
    in twenty of the spots is false.

    Parameters
    ----------
    layer, column
        Grid squares, tracts or points, and their counts or densities. Where tracts differ in size,
        give densities.
    radius, neighbors
        Neighbors lie within this many metres or grid units, or are this many nearest. By default
        they are the polygons that meet, the eight around a point of a grid, or the nearest eight.
    permutations
        By default ten for each place, and at least 9,999.

    Returns
    -------
    HotSpots
        The layer with `z`, `p_value`, `p_adjusted` and `spot`: "hot", "cold" or "none". Rows that
        cannot be tested have none of these, and a warning.

    References
    ----------
    Ord & Getis (1995), Geographical Analysis 27.
    Benjamini & Hochberg (1995), Journal of the Royal Statistical Society B 57.

    Examples
    --------
    >>> x, y = np.mgrid[:10, :10].reshape(2, -1) + 100
    >>> squares = pd.DataFrame({"x": x, "y": y, "sherds": 20 * (x + y < 205) + x % 3})
    >>> hot_spots(squares, "sherds")["spot"].iloc[[11, 99]].tolist()
    ['hot', 'none']
    """
    check(
        radius=radius,
        neighbors=neighbors,
        tolerance=tolerance,
        permutations=permutations,
        seed=seed,
    )
    if sum(option is not None for option in (radius, neighbors, tolerance)) > 1:
        raise InputError("Give only one of radius, neighbors and tolerance.")
    prepared = _prepared(layer, column, missing_values)
    name, values = prepared.recipe.variables[0].name, prepared.rows.values[:, 0]
    with collecting() as notes:
        links = _links(prepared, radius, neighbors, tolerance)
        sizes, count = np.diff(links.indptr), len(values)
        if (sizes == 0).all() or (sizes == count - 1).all():
            how = "no neighbors" if not sizes.any() else "every other for a neighbor"
            raise InputError(f"Every place has {how}. Give another radius, or neighbors.")
        if not (is_tested := (sizes > 0) & (sizes < count - 1)).all():
            note("no_neighbors", rows=prepared.name(np.flatnonzero(~is_tested)))
    if permutations is None:
        wanted = np.clip(_PER_PLACE * count - 1, *_SHUFFLES)
        permutations = int(max(min(wanted, _MOST_DRAWN // sizes.max()), 999))

    scores = (values - values.mean()) / values.std()
    around, own = links @ scores, np.where(is_tested, sizes + 1, np.nan)
    z = (scores + around) / np.sqrt(own * (count - own) / (count - 1))
    above, below = _tail_shares(scores, around, np.where(is_tested, sizes, 0), permutations, seed)
    p_values = np.where(is_tested, np.minimum(2 * np.where(z > 0, above, below), 1), np.nan)
    adjusted = np.full(count, np.nan)
    adjusted[is_tested] = false_discovery_rates(p_values[is_tested])
    codes = np.where(adjusted <= SIGNIFICANCE, z < 0, 2)

    found = {"z": z, "p_value": p_values, "p_adjusted": adjusted}
    found["spot"] = np.array([*SPOTS, None], object)[np.where(is_tested, codes, -1)]
    table = prepared.table
    for old in [label for label in table if str(label).casefold() in found and label != name]:
        table = table.rename(columns={old: (new := unused_name(f"{old}_input", table.columns))})
        notes.append(Note.of("spot_column_renamed", old=old, new=new))
    added = pd.DataFrame(found, prepared.positions).reindex(range(len(table)))
    spots = HotSpots(table.assign(**{key: added[key].array for key in found}))
    hot, cold, _ = np.bincount(codes, minlength=3).tolist()
    facts = {"total": int(is_tested.sum()), "name": name, "hot": hot, "cold": cold}
    finding = Note.of("spots" if hot + cold else "no_spots", **facts)
    prepared = replace(prepared, table=gpd.GeoDataFrame(spots)).noting(*notes)
    classes = _classes(prepared, codes, finding, seed)
    spots.study = SpotStudy(name, classes, permutations, findings=(finding,), notes=classes.notes)
    warn(spots.notes)
    return spots


def _prepared(layer: Any, column: Hashable, missing_values: cells.MissingValues) -> Prepared:
    """The rows that have a place and a value."""
    placed = prepare(layer, DataOptions(missing_values=missing_values))
    name = match_column(placed.table, column)
    if str(name).casefold() in ("z", "p_value", "p_adjusted", "spot"):
        raise InputError(f"The result has a column {name!r} of its own. Rename yours.")
    with collecting() as notes:
        values = cells.numbers(placed.table, name, missing_values=missing_values)
    if len(unknown := np.flatnonzero(np.isnan(values[placed.positions]))):
        placed = placed.without(unknown, f"missing {name}")
    values = values[placed.positions]
    if len(values) < LEAST_PLACES or not np.ptp(values):
        raise InputError(f"Hot spots need {LEAST_PLACES} places or more, whose {name} varies.")
    recipe = replace(placed.recipe, kind="measurements", variables=(Variable(name),))
    rows = placed.rows._replace(values=values[:, None])
    return replace(placed, recipe=recipe, rows=rows).noting(*notes)


def _links(
    prepared: Prepared, radius: float | None, neighbors: int | None, tolerance: float | None
) -> csr_array:
    """Places by places, with 1 for each neighbor but the place itself."""
    from scipy.spatial import KDTree

    projection, places, count = prepared.recipe.projection, prepared.rows.places, len(prepared)
    assert projection is not None
    geometry = prepared.table.geometry.iloc[prepared.positions]
    is_open = radius is None and neighbors is None
    if is_open and (tolerance is not None or (shapely.get_dimensions(geometry.array) == 2).all()):
        pairs, tolerance = contiguity.meeting(projection.flatten(geometry), tolerance)
        note("spot_neighbors", rule=f"the polygons within {tolerance:g} {projection.unit} of it")
        return _both_ways(pairs, count)
    tree = KDTree(places)
    if radius := radius or (is_open and 1.5 * lattice_step(places)):
        if tree.count_neighbors(tree, radius) > MOST_LINKS:
            raise InputError(f"That radius gives over {MOST_LINKS:,} links. Give a smaller one.")
        note("spot_neighbors", rule=f"the places within {radius:.4g} {projection.unit}")
        return _both_ways(tree.query_pairs(radius * (1 + 1e-9), output_type="ndarray"), count)
    size = neighbors or min(DEFAULT_NEIGHBORS, count // 2)
    if size > min(count - 2, MOST_LINKS // count):
        raise InputError(f"neighbors={size:,} is too many for {count:,} places.")
    found = tree.query(places, size + 1)[1]
    is_self = found == np.arange(count)[:, None]
    found = np.take_along_axis(found, np.argsort(is_self, axis=1, kind="stable"), axis=1)[:, :size]
    note("spot_neighbors", rule=f"its {size} nearest neighbors")
    starts = np.arange(0, found.size + 1, size)
    return csr_array((np.ones(found.size), found.ravel(), starts), shape=(count, count))


def _both_ways(pairs: Integers, count: int) -> csr_array:
    ends = np.vstack([pairs, pairs[:, ::-1]])
    return csr_array((np.ones(len(ends)), tuple(ends.T)), shape=(count, count))


def _tail_shares(
    scores: Floats, around: Floats, sizes: Integers, permutations: int, seed: int
) -> tuple[Floats, Floats]:
    """For each place, the shares of random neighborhoods that hold at least, and at most, its own.

    All places share the draws. A place of k neighbors takes the first k of each; where it is among
    those itself, the next one stands in for it.
    """
    count, width = len(scores), int(sizes.max()) + 1
    high, low = around + 1e-9, around - 1e-9
    above, below = np.ones((2, count))
    step = max(_BATCH // width, 1)
    starts = range(0, permutations, step)
    of_size = pd.Series(sizes).groupby(sizes).indices
    with progress.task("Hot spots", permutations) as advance:
        for start, own_seed in zip(starts, start_seeds(seed, len(starts)), strict=True):
            drawn = random_subsets(count, width, min(step, permutations - start), own_seed)
            sums = scores[drawn].cumsum(axis=1)
            for size, places in of_size.items():
                ascending = np.sort(sums[:, size - 1])
                above[places] += len(ascending) - ascending.searchsorted(low[places])
                below[places] += ascending.searchsorted(high[places], "right")
            lines, ranks = np.nonzero(sizes[drawn] > np.arange(width))
            places = drawn[lines, ranks]
            wrong = sums[lines, sizes[places] - 1]
            right = sums[lines, sizes[places]] - scores[places]
            least, most = low[places], high[places]
            above += np.bincount(places, 1.0 * (right >= least) - (wrong >= least), count)
            below += np.bincount(places, 1.0 * (right <= most) - (wrong <= most), count)
            advance(len(drawn))
    return above / (permutations + 1), below / (permutations + 1)


def _classes(prepared: Prepared, codes: Integers, finding: Note, seed: int) -> Clustering:
    """The spots as groups that are described by their values, and not by their places."""
    recipe, rows = replace(prepared.recipe, projection=None), prepared.rows
    prepared = replace(prepared, recipe=recipe, rows=rows._replace(places=rows.places[:, :0]))
    result = given_groups(prepared, codes, [look[0] for look in SPOTS.values()], "spot", seed)
    _, colors, markers = zip(*np.array([*SPOTS.values()])[np.unique(codes)].tolist(), strict=True)
    title = f"Hot and cold spots of {recipe.variables[0].name}"
    return replace(result, display=Display(title, str(finding), colors, markers))
