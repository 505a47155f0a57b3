"""Ripley's K: at what distances finds are clustered, and whether two classes lie together."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby
from typing import Any

import numpy as np
import pandas as pd

from archclust import progress
from archclust.analyses.percolation import given_radii
from archclust.analyses.study import Study
from archclust.analyses.typology import given_groups
from archclust.core import Booleans, Floats, Integers
from archclust.core.runtime.threads import map_threads
from archclust.data import cells
from archclust.data.columns import match_column
from archclust.data.selecting import selected
from archclust.errors import InputError
from archclust.evaluation.corrections import holm
from archclust.evaluation.envelopes import global_envelope
from archclust.evaluation.point_pattern import Pattern
from archclust.evaluation.randomization import sampling
from archclust.features.preparation import prepare
from archclust.features.prepared import Prepared
from archclust.features.variables import as_table
from archclust.keywords import DataOptions
from archclust.notes import Note, arranged, carried, carrying, collecting, note
from archclust.options import check, documented
from archclust.result import Clustering
from archclust.wording import SIGNIFICANCE, listed

DEFAULT_RADII, MOST_RADII = 50, 2000
LEAST_ROWS, MOST_ROWS, MOST_CLASSES = 8, 10_000, 12
#: On the globe, the plane's distances are within 4% of the ground's up to this far from the middle.
_WIDEST = 3_500_000.0
_OF_ONE = "are clustered", "are evenly spaced"
_OF_CLASSES = "lie together", "lie apart"


@dataclass(frozen=True, eq=False, repr=False)
class Ripley(Study):
    """A pattern of points against random ones.

    Attributes
    ----------
    curve
        By radius: `k`; `l`, which is sqrt(k / π) and equals the radius for an even scatter; and
        `low` and `high`, the global 95% envelope of l, about its `expected` value. With `category`,
        it is of the pairs of finds whose classes differ.
    p_value
        One, for all radii. If l leaves the envelope anywhere, it is 0.05 or less.
    clark_evans
        The mean distance to the nearest neighbor over that of an endless even scatter.
    pairs
        With three classes or more, by pair: `p_adjusted`, and `relation` ("together", "apart",
        "both" or "none").
    groups
        The rows that took part, as a result whose groups are their classes.
    """

    curve: pd.DataFrame
    p_value: float
    clark_evans: float
    pairs: pd.DataFrame | None
    classes: tuple[str, ...]
    replicates: int
    seed: int
    groups: Clustering

    @property
    def unit(self) -> str:
        """The unit of the radii."""
        return self.groups.projection.unit if self.groups.projection else ""

    @property
    def overview(self) -> pd.DataFrame:
        return self.curve.iloc[:: -(len(self.curve) // 11 + 1)].sort_index()


@documented
def ripley(
    table: Any,
    *,
    boundary: Any = None,
    radii: Iterable[float] | float | None = None,
    category: Hashable | None = None,
    classes: Sequence[Any] | None = None,
    replicates: int | None = None,
    seed: int = 0,
    missing_values: cells.MissingValues = None,
    threads: int | None = None,
) -> Ripley:
    """Ask at what distances finds are clustered, or whether classes of finds lie together.

    K is the mean number of other finds within a radius, over their density, with Ripley's
    correction for circles that cross the boundary. It is compared with even scatters, or with
    `category` with the same places under shuffled classes.

    Parameters
    ----------
    table
        Finds or sites with geometry or coordinate columns.
    radii
        In metres or grid units. By default 50, up to a quarter of the ground's shorter side.
    category
        The classes, for cross-K.
    replicates
        The random patterns. By default 199, or more to allow for many pairs of classes.

    Returns
    -------
    Ripley
        With `curve`, `p_value`, `clark_evans` and `sentence`.

    References
    ----------
    Ripley (1977), Journal of the Royal Statistical Society B 39.
    Myllymäki et al. (2017), Journal of the Royal Statistical Society B 79.
    Clark & Evans (1954), Ecology 35.

    Examples
    --------
    >>> x, y = np.mgrid[:8, :8].reshape(2, -1) + 100
    >>> posts = ripley(pd.DataFrame({"x": x, "y": y}), radii=[0.5, 0.9])
    >>> posts.curve["k"].tolist(), posts.p_value < 0.05
    ([0.0, 0.0], True)
    """
    check(replicates=replicates, seed=seed, threads=threads)
    if classes is not None:
        if category is None:
            raise InputError("classes needs category, the column that holds them.")
        wanted = [classes] if isinstance(classes, str) else [*map(str, classes)]
        table = selected(carrying(as_table(table), carried(table)), {category: wanted})
    prepared = _inside(
        prepare(table, DataOptions(boundary=boundary, missing_values=missing_values))
    )
    with collecting() as notes:
        prepared, codes, names = _classes(prepared, category, missing_values)
        if len(prepared) < LEAST_ROWS:
            raise InputError(f"Ripley's K needs {LEAST_ROWS} places or more, not {len(prepared)}.")
        whole = pattern = Pattern.of(prepared, codes)
        if len(prepared) > MOST_ROWS:
            note("pattern_sample", size=MOST_ROWS, total=len(prepared))
            pattern = whole.thinned(MOST_ROWS, seed)
        pattern.note_recording()
    at, unit = _radii(radii, pattern), pattern.unit
    pairs = list(combinations(range(len(names)), 2))
    replicates = replicates or max(199, 40 * len(pairs) - 1)

    def simulated(replicate: int) -> Floats:
        return pattern.random(np.random.default_rng([seed, replicate])).k_functions(at)

    with progress.task("Random patterns", replicates) as advance:
        nulls = map_threads(simulated, range(replicates), threads, advance)
    ks = np.array([pattern.k_functions(at), *nulls])
    curve, p_value = _curve(ks[:, 0], at)
    if names:
        subject = listed(names) if len(pairs) == 1 else f"different {category}"
        findings = [*_findings(curve, p_value, f"finds of {subject}", _OF_CLASSES, unit)]
    else:
        findings = [*_findings(curve, p_value, "the finds", _OF_ONE, unit)]
        findings.append(_clark_evans(whole, pattern, seed))
    by_pair = None
    if len(pairs) > 1:
        by_pair = _by_pair(ks[:, 1:], at, [(names[one], names[other]) for one, other in pairs])
        linked = by_pair["relation"].replace("both", "together and apart").items()
        told = [f"{one} and {other} lie {how}" for (one, other), how in linked if how != "none"]
        if told:
            findings.append(Note.of("class_pairs", pairs="; ".join(told)))
    if not names and prepared.boundary is None:
        findings.append(Note.of("no_boundary"))
    numbers = curve, p_value, whole.clark_evans, by_pair, names, replicates, seed
    groups = given_groups(prepared, codes, names or ("All",), category, seed)
    return Ripley(
        *numbers, groups, findings=tuple(findings), notes=arranged([*prepared.notes, *notes])
    )


def _inside(prepared: Prepared) -> Prepared:
    """The rows within the boundary; or without one, those that are not far from all others."""
    prepared = sampling.without_far_locations(prepared) if prepared.boundary is None else prepared
    out, _ = sampling.kept_out(prepared)
    if prepared.boundary is not None and out.any():
        prepared = prepared.without(np.flatnonzero(out), "outside the boundary")
    projection = prepared.recipe.projection
    assert projection is not None
    reach = np.hypot(*projection.to_plane(prepared.rows.places).T).max()
    if projection.kind == "globe" and reach > _WIDEST:
        raise InputError(
            f"Ripley's K needs a flat map, and these sites reach over {_WIDEST / 1000:,.0f} km "
            "from their middle. Analyse one region at a time."
        )
    return prepared


def _classes(
    prepared: Prepared, category: Hashable | None, missing_values: cells.MissingValues
) -> tuple[Prepared, Integers, tuple[str, ...]]:
    if category is None:
        return prepared, np.zeros(len(prepared), np.int64), ()
    name = match_column(prepared.table, category)
    found = cells.categories(prepared.table, name, missing_values=missing_values)
    if len(unknown := np.flatnonzero(found.codes[prepared.positions] < 0)):
        prepared = prepared.without(unknown, f"missing {name}")
    found = found[prepared.positions].remove_unused_categories()
    if not 2 <= (count := len(found.categories)) <= MOST_CLASSES:
        raise InputError(
            f"category needs from 2 to {MOST_CLASSES} classes, and {name} has {count:,}. Name "
            "those to compare in classes."
        )
    return prepared, found.codes.astype(np.int64), tuple(found.categories)


def _radii(radii: Iterable[float] | float | None, pattern: Pattern) -> Floats:
    if radii is None:
        return np.linspace(0, float(f"{pattern.usual_reach:.2g}"), DEFAULT_RADII + 1)[1:]
    given = given_radii(radii)
    if len(given) > MOST_RADII or not 0 < given[-1] <= pattern.diameter:
        raise InputError(
            f"Give at most {MOST_RADII:,} radii, the largest above 0 and no more than the "
            f"{pattern.diameter:.4g} across the ground."
        )
    return given


def _curve(ks: Floats, radii: Floats) -> tuple[pd.DataFrame, float]:
    """The table and the p-value, from the data's K and those of the random patterns."""
    ls = np.sqrt(ks / np.pi)
    p_value, low, high = global_envelope(ls)
    columns = {"k": ks[0], "l": ls[0], "low": low, "high": high, "expected": ls[1:].mean(axis=0)}
    return pd.DataFrame(columns, pd.Index(radii, name="radius")), p_value


def _sides(curve: pd.DataFrame) -> tuple[Booleans, Booleans]:
    """The radii at which the data lie above the envelope, and below it. A tie with it counts."""
    values, low, high, expected = curve[["l", "low", "high", "expected"]].to_numpy().T
    if ((values > high) | (values < low)).any():
        return values > high, values < low
    return (values >= high) & (values > expected), (values <= low) & (values < expected)


def _length(radius: float, unit: str) -> str:
    number, unit = (radius / 1000, "km") if unit == "m" and radius >= 1000 else (radius, unit)
    return f"{float(f'{number:.3g}'):,.10g} {unit}"


def _ranges(radii: Floats, chosen: Booleans, unit: str) -> str:
    runs = [[*run] for is_in, run in groupby(range(len(radii)), chosen.__getitem__) if is_in]
    ends = [dict.fromkeys(_length(radii[at], unit) for at in (run[0], run[-1])) for run in runs]
    return listed(
        [" to ".join(both).replace(f" {unit} to ", " to ", unit != "m") for both in ends], 4
    )


def _findings(
    curve: pd.DataFrame, p_value: float, subject: str, claims: tuple[str, str], unit: str
) -> Iterator[Note]:
    radii = curve.index.to_numpy()
    if p_value > SIGNIFICANCE:
        claim, reach = f"{claims[0]} or {claims[1].partition(' ')[2]}", _length(radii[-1], unit)
        yield Note.of("no_pattern", subject=subject, claim=claim, reach=reach, p=p_value)
        return
    sides = sorted(zip(_sides(curve), claims, strict=True), key=lambda side: -side[0].sum())
    (main, claim), (other, contrary) = sides
    facts = {"claim": claim, "ranges": _ranges(radii, main, unit), "p": p_value}
    yield Note.of("pattern", subject=subject[0].upper() + subject[1:], **facts)
    if main.sum() > 2:
        peak = (curve["l"] - curve["expected"])[main].abs().idxmax()
        if peak < radii[-1]:
            yield Note.of("pattern_peak", radius=_length(peak, unit))
    if other.any():
        yield Note.of("pattern_also", claim=contrary, ranges=_ranges(radii, other, unit))


def _clark_evans(whole: Pattern, tested: Pattern, seed: int) -> Note:
    """The ratio ignores the edge, so it is told beside that of random patterns."""
    chance = ", against about 1 by chance"
    if tested is whole:
        ratios = [whole.random(np.random.default_rng([seed, one])).clark_evans for one in range(19)]
        chance = f", against {np.mean(ratios):.2f} in the random patterns"
    return Note.of("clark_evans", ratio=whole.clark_evans, chance=chance)


def _by_pair(ks: Floats, radii: Floats, pairs: list[tuple[str, str]]) -> pd.DataFrame:
    curves, p_values = zip(*(_curve(ks[:, pair], radii) for pair in range(len(pairs))), strict=True)
    adjusted, words = holm(np.array(p_values)), ("none", "together", "apart", "both")
    relations = [
        words[(p <= SIGNIFICANCE) * (above.any() + 2 * below.any())]
        for p, (above, below) in zip(adjusted, map(_sides, curves), strict=True)
    ]
    index = pd.MultiIndex.from_tuples(pairs, names=["first", "second"])
    return pd.DataFrame({"p_adjusted": adjusted, "relation": relations}, index)
