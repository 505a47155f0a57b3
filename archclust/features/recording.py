"""How values were recorded: their unit, a floor that many share, and rows that are copies."""

import numpy as np

from archclust.core import Booleans, Floats, Integers

#: Rows are copies where the distinct ones are at least this many, under this share of all, and
#: this many recording units apart. Calibrated by benchmarks/calibration.py.
_LEAST_ORIGINALS, _ORIGINAL_SHARE, _ISOLATED_UNITS = 8, 0.8, 3
#: A floor holds this many times the rows of the average value, in a column of this many values.
_FLOOR_ROWS, _FLOOR_VALUES = 3, 10


def recording_unit(cells: Floats) -> float:
    """The round step, such as 0.1 or 5, of which every value is a multiple; or 0 if none."""
    finest = 10.0 ** (np.floor(np.log10(np.abs(cells).max() or 1.0)) - 6)
    steps = np.round(cells / finest)
    if np.abs(cells / finest - steps).max() > 0.01:
        return 0.0
    common = np.gcd.reduce(steps.astype(np.int64)) or 1
    return float(
        finest * max(s * 10**p for s in (1, 5) for p in range(7) if common % (s * 10**p) == 0)
    )


def at_floor(cells: Floats) -> Booleans:
    """The cells on a lowest value that stands for "too little to measure", or for a blank."""
    values, counts = np.unique(cells, return_counts=True)
    is_floor = len(values) >= _FLOOR_VALUES and (
        counts[0] >= _FLOOR_ROWS * counts[1:].mean() or values[0] == 0
    )
    return (cells == values[0]) & is_floor


def originals(values: Floats, numeric: Booleans) -> tuple[Integers, Integers] | None:
    """Where rows are copies, as of a site's values beside each find: the first of each, and whose.

    Equal rows are no accident of rounding if the distinct ones lie many recording units apart.
    """
    from scipy.spatial import KDTree

    values = np.nan_to_num(values)
    _, first_rows, of_row = np.unique(values, True, True, axis=0)
    if not numeric.any() or not _LEAST_ORIGINALS <= len(first_rows) < _ORIGINAL_SHARE * len(values):
        return None
    numbers = values[first_rows][:, numeric]
    steps = numbers / [recording_unit(cells) or 1e-12 for cells in numbers.T]
    apart = np.median(KDTree(steps).query(steps, [2], p=np.inf)[0])
    return (first_rows, of_row.ravel()) if apart > _ISOLATED_UNITS else None


def even_sample(values: Floats, most: int) -> Integers:
    """At most `most` rows, chosen and ordered by their values, so that no seed or order matters."""
    keys = np.nan_to_num(values) @ np.exp(np.sin(np.arange(values.shape[1])))
    order = np.argsort(keys)
    if len(order) <= most:
        return order
    return order[np.sort(np.random.default_rng(0).choice(len(order), most, replace=False))]
