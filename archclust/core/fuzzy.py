"""What the fuzzy methods share: their result, their iteration, and checks of memberships."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np

from archclust.core.compiled import Floats
from archclust.errors import InputError
from archclust.progress import task

#: Starts are compared once they are this close to rest; only the best goes further.
ROUGH_TOLERANCE = 1e-4
#: Gives the objective of a state, and the state that one iteration leads to.
Step = Callable[[Floats], tuple[float, Floats]]

_ROUNDING = 1 + 1e-12


class FuzzyFit(NamedTuple):
    membership: Floats
    objective: float
    converged: bool
    iterations: int


class Descent(NamedTuple):
    state: Floats
    objective: float
    converged: bool
    iterations: int


def check_exponent(exponent: float) -> None:
    if not 1 < exponent < np.inf:
        raise InputError(f"The fuzziness exponent must be a number above 1, not {exponent!r}.")


def descend(step: Step, state: Floats, tolerance: float, max_iterations: int) -> Descent:
    """Iterate until no entry of the state would move by more than `tolerance`.

    Fuzzy iterations creep, so after every two the path is extrapolated, and the leap is kept if
    it lowers the objective (SQUAREM; Varadhan and Roland 2008).
    """
    (objective, following), iterations, longest = step(state), 1, 2.0
    with task("Refining memberships", max_iterations) as advance:
        while True:
            move, before = following - state, iterations
            converged = bool(np.abs(move).max() <= tolerance)
            if converged or iterations >= max_iterations:
                return Descent(state, objective, converged, iterations)
            lower, after = step(following)
            iterations += 1
            if lower > objective * _ROUNDING:  # Some distances make a full step overshoot.
                following = state + move / 2
                continue
            origin, bend = state, after - following - move
            state, objective, following = following, lower, after
            stretch = min(longest, np.sqrt((move**2).sum() / max((bend**2).sum(), 1e-300)))
            if stretch > 1 and iterations + 2 <= max_iterations:
                _, landing = step(origin + 2 * stretch * move + stretch**2 * bend)
                lower, after = step(landing)
                iterations += 2
                if lower <= objective * _ROUNDING:
                    state, objective, following = landing, lower, after
                    longest = max(longest, 3 * stretch)
                else:
                    longest = max(2.0, stretch / 3)
            advance(iterations - before)


def partition_coefficient(membership: Floats) -> float:
    """Dunn's coefficient, the mean over rows of the sum of squared memberships.

    It runs from 1/k, when every row is shared equally, to 1 for a hard partition.

    Examples
    --------
    >>> partition_coefficient(np.array([[1.0, 0.0], [0.5, 0.5]]))
    0.75
    """
    return float(np.einsum("ij,ij", membership, membership) / len(membership))


def cross_products(left: Floats, right: Floats) -> Floats:
    """`left.T @ right`, in pieces too small for BLAS's threads, which would spin on afterwards."""
    step = max(2**17 // max(left.shape[1] * right.shape[1], 1), 64)
    pieces = (slice(start, start + step) for start in range(0, len(left), step))
    return reduce(np.add, (left[piece].T @ right[piece] for piece in pieces))


def collapsed(membership: Floats) -> bool:
    """Whether the memberships show fewer than k clusters.

    They do if a cluster is no row's largest, or if two columns differ by less than a hundredth of
    their length, as all do when every membership is near 1/k.
    """
    k = membership.shape[1]
    if np.count_nonzero(np.bincount(membership.argmax(axis=1))) < k:
        return True
    products = cross_products(membership, membership)
    squares = np.add.outer(products.diagonal(), products.diagonal()) / 2
    return bool(np.triu(2 * (squares - products) < 0.01**2 * squares, 1).any())
