"""Random presence tables with given row and column totals."""

import numpy as np

from archclust.core.compiled import Booleans, Integers, kernel
from archclust.core.draws import new_stream, uniform

_TRADES_PER_ROW = 10


@kernel
def _trade(table: Booleans, trades: int, seed: int) -> None:
    """Curveball (Strona et al. 2014): two rows deal out anew what only one of them has."""
    stream = new_stream(seed)
    rows, columns = table.shape
    for _ in range(trades):
        first, second = table[int(uniform(stream) * rows)], table[int(uniform(stream) * rows)]
        unshared = owed = 0
        for column in range(columns):
            unshared += first[column] != second[column]
            owed += first[column] and not second[column]
        for column in range(columns):
            if first[column] != second[column]:
                first[column] = uniform(stream) * unshared < owed
                second[column] = not first[column]
                owed -= first[column]
                unshared -= 1


def with_same_margins(presence: Booleans, seeds: Integers) -> Booleans:
    """One shuffled table for each seed."""
    tables = np.repeat(np.ascontiguousarray(presence)[None], len(seeds), axis=0)
    for table, seed in zip(tables, seeds, strict=True):
        _trade(table, _TRADES_PER_ROW * len(presence) + 200, seed)
    return tables
