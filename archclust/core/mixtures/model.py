"""The forms that a mixture can have."""

import math
from typing import NamedTuple

SPHERICAL, DIAGONAL, FULL = range(3)


class Model(NamedTuple):
    """The form of a mixture.

    Attributes
    ----------
    shape, is_shared
        The form of the covariances, and whether all components have the same.
    degrees
        The degrees of freedom of t components; infinite for Gaussians.
    log_background
        The log density of a uniform background; minus infinity for none.
    selects_columns
        With a shared diagonal covariance: means differ only in the columns where BIC says so.
    shrinkage
        Each variance gains this share of its component's mean variance, over the component's rows.
        That keeps a few rows in a line from making a component of no width.
    """

    shape: int = FULL
    is_shared: bool = False
    degrees: float = math.inf
    log_background: float = -math.inf
    selects_columns: bool = False
    shrinkage: float = 0.0
