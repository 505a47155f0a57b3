"""Rows that repeat earlier ones."""

import numpy as np
import pandas as pd

from archclust.core import Floats, Integers


def first_occurrences(rows: Floats) -> tuple[Integers, Integers]:
    """Where each distinct row first stands, in that order, and each row's place among them."""
    cells = pd.DataFrame(rows)
    of_row = cells.groupby(list(cells), sort=False, dropna=False).ngroup().to_numpy(np.int64)
    return np.unique(of_row, return_index=True)[1], of_row
