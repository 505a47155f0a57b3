"""DBSCAN and HDBSCAN, with defaults that allow for rows that share a spot."""

from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.density.dbscan import dbscan, knee_distance
from archclust.core.density.hdbscan import hdbscan
from archclust.core.duplicates import distinct_rows
from archclust.errors import InputError
from archclust.features.recording import lattice_step
from archclust.features.space import Space
from archclust.features.spatial.ground import spots
from archclust.keywords import MethodOptions
from archclust.methods.fitting import Fit, points_or_matrix
from archclust.notes import Note

#: With fewer distinct rows than this, a stack of equal rows may well be a group by itself.
_MANY_SPOTS = 20
#: Distances that are equal on paper may differ by this share once they are computed.
_ROUNDING = 1e-7


class _Counted(NamedTuple):
    """What is clustered, and each row's place in it. On a grid, its step and its fullest square."""

    rows: Floats
    is_matrix: bool
    of_row: Integers | slice = slice(None)
    step: float = 0.0
    stack: int = 0

    @property
    def notes(self) -> tuple[Note, ...]:
        return () if isinstance(self.of_row, slice) else (Note.of("spots_counted_once"),)


def _counted(space: Space, options: MethodOptions) -> _Counted:
    """One spot is no concentration, so by default it counts once, unless it is a grid's square."""
    rows, is_matrix = points_or_matrix(space)
    if is_matrix or (options.eps and options.min_size):
        return _Counted(rows, is_matrix)
    if not _MANY_SPOTS <= distinct_rows(space.source).source.size < len(rows):
        return _Counted(rows, False)
    distinct, of_row = spots(rows)
    if step := lattice_step(distinct):
        return _Counted(rows, False, step=step, stack=int(np.bincount(of_row).max()))
    return _Counted(rows, False) if options.min_size else _Counted(distinct, False, of_row)


def _min_size(rows: int, options: MethodOptions, most: int, stack: int = 0) -> int:
    """The user's, or 3% of the rows within limits: a fixed 5 finds clumps in any large scatter.

    To hdbscan a `stack` of equal rows is infinitely dense, so its clusters must hold more.
    """
    usual = min(max(5, round(0.03 * rows)), most)
    size = options.min_size or max(usual, min(stack + 1, rows // 4))
    if size > rows:
        raise InputError(f"min_size is {size}, and there are only {rows} rows.")
    return size


def _chosen(counted: _Counted, size: int) -> tuple[tuple[str, object], ...]:
    """A given min_size counts rows, so one that counted spots would not repeat the run."""
    return () if counted.notes else (("min_size", size),)


def fit_dbscan(space: Space, k: None, options: MethodOptions) -> Fit:
    counted = _counted(space, options)
    size = _min_size(len(counted.rows), options, 30)
    eps = options.eps or max(knee_distance(*counted[:2], size, options.threads), counted.step)
    labels = dbscan(*counted[:2], eps * (1 + _ROUNDING), size, options.threads)[counted.of_row]
    notes = (Note.of("dbscan_core", size=size, eps=eps), *counted.notes)
    return Fit(labels, notes=notes, chosen=(("eps", eps), *_chosen(counted, size)))


def fit_hdbscan(space: Space, k: None, options: MethodOptions) -> Fit:
    counted = _counted(space, options)
    size = _min_size(len(counted.rows), options, 500, counted.stack)
    labels = hdbscan(*counted[:2], size, options.threads)[counted.of_row]
    notes = (Note.of("hdbscan_size", size=size), *counted.notes)
    return Fit(labels, notes=notes, chosen=_chosen(counted, size))
