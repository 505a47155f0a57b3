"""The kinds of data, their defaults, and how the kind of a table is inferred."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from archclust.core import Booleans, Floats
from archclust.errors import InputError
from archclust.features.variables import Variable
from archclust.wording import listed

#: A kind is inferred from about this many rows, evenly spaced.
INSPECTED_ROWS = 5000
#: Rules of thumb for counts: the share of cells that are whole, the share that are zero, and how
#: far the rows' totals must vary for a table with fewer zeros to be in doubt.
WHOLE_SHARE, ZERO_SHARE, TOTALS_RATIO = 0.95, 0.1, 5
#: Percentages: the share of rows that must add up, since some hold a slip; and the least and the
#: most, in points, by which rounding may make a row miss 100.
ADDING_SHARE, LEAST_SLACK, MOST_SLACK = 0.9, 0.5, 5.0


@dataclass(frozen=True)
class Kind:
    """One kind of data: its defaults, and how the other parts treat it.

    Attributes
    ----------
    transform, metric, null
        The defaults. `transform_for` has another default transform for some metrics.
    recognize
        Gives the reason why a table is of this kind, or None. Its last argument says that the user
        gave neither transform nor metric. Kinds are tried in the order of `KINDS`.
    to_euclidean
        The advice where a method needs Euclidean distance.
    is_continuous
        Its numbers are measured: the test looks at each column and at their scatter matrix, and a
        value far from the rest is an outlier.
    is_normal, on_logs
        A group may be taken as multivariate normal; its null tables are always log-normal.
    has_size
        Overall size may hide differences in shape.
    is_counts, is_presence
        Figures and tables show each cell as a share of its row, or as present or absent.
    keeps_constants, from_matrix
        A constant column stays; the rows are known only by their distances.
    """

    description: str
    transform: str = "none"
    metric: str = "euclidean"
    null: str = "gaussian"
    recognize: Callable[[Sequence[Variable], Floats, bool], str | None] | None = None
    transform_for: Mapping[str, str] = field(default_factory=dict)
    to_euclidean: str = 'transform="mds"'
    is_continuous: bool = False
    is_normal: bool = False
    on_logs: bool = False
    has_size: bool = False
    is_counts: bool = False
    is_presence: bool = False
    keeps_constants: bool = False
    from_matrix: bool = False


def are_whole(values: Floats) -> bool:
    """Whether nearly all values are whole numbers and none is negative, as counts are."""
    present = values[~np.isnan(values)]
    return bool(len(present) and present.min() >= 0 and np.mean(present % 1 == 0) >= WHOLE_SHARE)


def _as_presence(variables: Sequence[Variable], values: Floats, is_open: bool) -> str | None:
    are_flags = all(variable.role in ("flag", "asymmetric") for variable in variables)
    return "every column holds only 0/1 or yes/no" if are_flags else None


def add_up(values: Floats) -> Booleans:
    """The rows that add up to 100, or all that add up to 1, as nearly as their rounding allows."""
    totals = np.nansum(values, axis=1)
    to_percent = 100 if 2 * (totals > 10).sum() < (totals > 0).sum() else 1
    errors = np.abs(totals * to_percent - 100)
    if not (errors <= MOST_SLACK).any() or (values < 0).any():
        return np.zeros(len(values), bool)
    cells = np.nan_to_num(values[:INSPECTED_ROWS]) * to_percent
    step = next((s for s in (1, 0.1) if np.allclose(cells / s, np.round(cells / s), 0, 1e-6)), 0)
    # A rounding error is uniform, so this is 3.5 standard deviations of the sum of a row's.
    return errors <= np.clip(step * np.sqrt(values.shape[1]), LEAST_SLACK, MOST_SLACK)


def _as_percentages(variables: Sequence[Variable], values: Floats, is_open: bool) -> str | None:
    if len(variables) < 2 or _as_presence(variables, values, is_open):
        return None
    adding = add_up(values)
    # A row that is empty, or that lacks a value, tells nothing against it.
    against = ~adding & (values.sum(axis=1) > 0)
    if adding.sum() < max(3, ADDING_SHARE * (adding | against).sum(), len(values) / 2):
        return None
    return f"the rows add up to {100 if np.nansum(values[adding.argmax()]) > 10 else 1}"


def _as_counts(variables: Sequence[Variable], values: Floats, is_open: bool) -> str | None:
    if len(variables) < 3 or not are_whole(values):
        return None
    if np.mean(values == 0) >= ZERO_SHARE * np.mean(~np.isnan(values)):
        return "the columns hold whole numbers with many zeros"
    totals = values.sum(axis=1)
    totals = totals[totals > 0]
    if is_open and len(totals) and totals.max() > TOTALS_RATIO * totals.min():
        raise InputError(
            f"The columns {listed([variable.name for variable in variables])} could be counts "
            "or measurements: they hold whole numbers, and the rows' totals run from "
            f"{totals.min():,.0f} to {totals.max():,.0f}. Counts read as measurements cluster "
            'by sample size. Give kind="counts" or kind="measurements".'
        )
    return None


def _as_mixed(variables: Sequence[Variable], values: Floats, is_open: bool) -> str | None:
    flags = [variable.name for variable in variables if variable.in_words]
    return f"there are numbers, and yes or no in {listed(flags)}" if is_open and flags else None


KINDS = {
    "location": Kind("locations", null="uniform"),
    "presence": Kind(
        "presence and absence",
        metric="jaccard",
        null="margins",
        recognize=_as_presence,
        to_euclidean='metric="euclidean"',
        is_presence=True,
    ),
    "percentages": Kind(
        "percentages",
        "hellinger",
        recognize=_as_percentages,
        transform_for={"dtw": "percent"},
        is_counts=True,
    ),
    "counts": Kind(
        "counts",
        "hellinger",
        null="multinomial",
        recognize=_as_counts,
        transform_for={"dtw": "percent"},
        is_counts=True,
    ),
    "mixed": Kind(
        "numbers and categories",
        "zscore",
        "gower",
        recognize=_as_mixed,
        to_euclidean='transform=["zscore", "dummies"]',
        is_continuous=True,
    ),
    "composition": Kind(
        "parts of a whole", "clr", is_continuous=True, is_normal=True, on_logs=True
    ),
    "measurements": Kind(
        "measurements", "zscore", is_continuous=True, is_normal=True, has_size=True
    ),
    "neighborhoods": Kind(
        "the mix of classes around each place", null="shuffle", keeps_constants=True
    ),
    "distances": Kind("a matrix of distances", is_continuous=True, from_matrix=True),
}


def infer_kind(
    variables: Sequence[Variable], values: Floats, implied: str | None, is_open: bool
) -> tuple[str, str]:
    """The kind of a table, and the reason. `implied` is that of the user's metric or transform."""
    if categories := [variable.name for variable in variables if variable.is_category]:
        return "mixed", f"there are categories in {listed(categories)}"
    if bearings := [variable.name for variable in variables if variable.role == "angle"]:
        has_flags = any(variable.in_words for variable in variables)
        is_mixed = has_flags or implied == "mixed"
        return "mixed" if is_mixed else "measurements", f"there are bearings in {listed(bearings)}"
    values = values[:: len(values) // INSPECTED_ROWS + 1]
    if implied == "counts" and (reason := _as_percentages(variables, values, is_open)):
        return "percentages", reason
    if implied:
        return implied, "the transform or metric is one for them"
    for name, kind in KINDS.items():
        if kind.recognize and (reason := kind.recognize(variables, values, is_open)):
            return name, reason
    return "measurements", "the columns hold numbers that do not look like counts"
