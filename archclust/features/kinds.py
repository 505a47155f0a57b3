"""The kinds of data, their defaults, and how the kind of a table is inferred."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from archclust.core import Floats
from archclust.errors import InputError, listed
from archclust.features.variables import Variable

#: A kind is inferred from about this many rows, evenly spaced.
INSPECTED_ROWS = 5000


@dataclass(frozen=True)
class Kind:
    """What suits one kind of data, unless the user says otherwise."""

    description: str
    transform: str
    metric: str
    null: str


KINDS = {
    "location": Kind("locations", "none", "euclidean", "uniform"),
    "mixed": Kind("numbers and categories", "none", "gower", "gaussian"),
    "presence": Kind("presence and absence", "none", "jaccard", "margins"),
    "counts": Kind("counts", "hellinger", "euclidean", "multinomial"),
    "composition": Kind("parts of a whole", "clr", "euclidean", "gaussian"),
    "measurements": Kind("measurements", "zscore", "euclidean", "gaussian"),
    "neighborhoods": Kind("the mix of classes around each place", "none", "euclidean", "shuffle"),
    "distances": Kind("a matrix of distances", "none", "euclidean", "gaussian"),
}


def are_whole(values: Floats) -> bool:
    """Whether nearly all values are whole numbers and none is negative, as counts are."""
    present = values[~np.isnan(values)]
    return bool(len(present) and present.min() >= 0 and np.mean(present % 1 == 0) >= 0.95)


def infer_kind(
    variables: Sequence[Variable], values: Floats, implied: str | None, ask: bool
) -> tuple[str, str]:
    """The kind of a table, and the reason.

    `implied` is the kind that the user's metric or transform suggests. `ask` means that there
    is neither, so that columns which could be counts as well as measurements are an error.
    """
    if categories := [variable.name for variable in variables if variable.is_category]:
        return "mixed", f"there are categories in {listed(categories)}"
    if implied:
        return implied, "the transform or metric is one for them"
    if all(variable.role in ("flag", "asymmetric") for variable in variables):
        return "presence", "every column holds only 0/1 or yes/no"
    values = values[:: len(values) // INSPECTED_ROWS + 1]
    if len(variables) >= 3 and are_whole(values):
        if np.mean(values == 0) >= 0.1 * np.mean(~np.isnan(values)):
            return "counts", "the columns hold whole numbers with many zeros"
        totals = values.sum(axis=1)
        totals = totals[totals > 0]
        if ask and len(totals) and totals.max() > 5 * totals.min():
            raise InputError(
                f"The columns {listed([variable.name for variable in variables])} could be counts "
                "or measurements: they hold whole numbers, and the rows' totals run from "
                f"{totals.min():,.0f} to {totals.max():,.0f}. Counts read as measurements cluster "
                'by sample size. Give kind="counts" or kind="measurements".'
            )
    if ask and (flags := [variable.name for variable in variables if variable.in_words]):
        return "mixed", f"there are numbers, and yes or no in {listed(flags)}"
    return "measurements", "the columns hold numbers that do not look like counts"
