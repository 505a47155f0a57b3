"""Statistics of stacks of tables, for the randomization test. Tables are (table, row, column)."""

import numpy as np

from archclust.core.compiled import Floats, Integers, exact_kernel, kernel

#: Keeps determinants above zero where columns depend on each other, as log-ratios do.
_RIDGE = 1e-7


@exact_kernel
def _log_determinant(matrix: Floats) -> float:
    """Of a symmetric positive definite matrix, by elimination in its upper triangle."""
    total = 0.0
    for pivot in range(len(matrix)):
        diagonal = max(matrix[pivot, pivot], 1e-300)
        total += np.log(diagonal)
        for row in range(pivot + 1, len(matrix)):
            factor = matrix[pivot, row] / diagonal
            for column in range(row, len(matrix)):
                matrix[row, column] -= factor * matrix[pivot, column]
    return total


@exact_kernel
def _cluster_sums(table: Floats, labels: Integers, sums: Floats, sizes: Floats) -> None:
    for cluster in range(len(sizes)):
        sizes[cluster] = 0.0
        for column in range(table.shape[1]):
            sums[cluster, column] = 0.0
    for row in range(len(table)):
        sizes[labels[row]] += 1.0
        for column in range(table.shape[1]):
            sums[labels[row], column] += table[row, column]


@exact_kernel
def _within_log_determinant(total: Floats, sums: Floats, sizes: Floats, work: Floats) -> float:
    for first in range(len(total)):
        for second in range(first, len(total)):
            between = 0.0
            for cluster in range(len(sizes)):
                between += sums[cluster, first] * sums[cluster, second] / max(sizes[cluster], 1.0)
            work[first, second] = total[first, second] - between
        work[first, first] += _RIDGE * total[first, first] + 1e-200
    return _log_determinant(work)


@exact_kernel
def _fill_scatter(
    tables: Floats, labels: Integers, ks: Integers, totals: Floats, traces: Floats, logs: Floats
) -> None:
    columns = tables.shape[2]
    sums, sizes = np.empty((ks[-1], columns)), np.empty(ks[-1])
    work = np.empty((columns, columns))
    for number in range(len(tables)):
        table, squares = tables[number], 0.0
        for row in range(len(table)):
            for column in range(columns):
                squares += table[row, column] ** 2
        for place in range(len(ks)):
            k = ks[place]
            _cluster_sums(table, labels[number, place], sums, sizes[:k])
            between = 0.0
            for cluster in range(k):
                for column in range(columns):
                    between += sums[cluster, column] ** 2 / max(sizes[cluster], 1.0)
            traces[number, place] = max(squares - between, 0.0)
            if len(totals):
                logs[number, place] = _within_log_determinant(totals[number], sums, sizes[:k], work)


def within_scatter(
    tables: Floats, labels: Integers, ks: Integers, determinants: bool
) -> tuple[Floats, Floats]:
    """The trace and, if asked, the log determinant of the within-cluster scatter matrix.

    `labels` is (table, k, row), and both answers are (table, k).
    """
    rows = tables.shape[1]
    centered = np.ascontiguousarray(tables - np.ones((1, rows)) @ tables / rows)
    totals = centered.mT @ centered if determinants else np.empty((0, 0, 0))
    traces, logs = np.zeros((2, *labels.shape[:2]))
    _fill_scatter(centered, np.ascontiguousarray(labels, np.int16), ks, totals, traces, logs)
    return traces, logs


def best_splits(tables: Floats, least_share: float) -> Floats:
    """For each column, the share of its sum of squares left by its best division in two.

    Each side holds at least `least_share` of the rows. A column with gaps gives NaN.
    """
    columns = np.ascontiguousarray(tables.mT)
    columns = np.sort(columns - columns.mean(axis=-1, keepdims=True), axis=-1)
    rows = columns.shape[-1]
    least = max(int(least_share * rows), 1)
    sizes = np.arange(least, rows - least + 1)
    sums = np.cumsum(columns, axis=-1)[..., least - 1 : rows - least]
    between = (sums**2 * (rows / (sizes * (rows - sizes)))).max(axis=-1)
    return 1 - between / np.maximum(np.einsum("...i,...i", columns, columns), 1e-300)


@kernel
def _fill_densities(columns: Floats, bandwidth: float, densities: Floats, squares: Floats) -> None:
    for number in range(len(columns)):
        for row in range(len(squares)):
            for other in range(len(squares)):
                squares[other] = 0.0
            for column in range(columns.shape[1]):
                values = columns[number, column]
                own = values[row]
                for other in range(len(squares)):
                    squares[other] += (values[other] - own) ** 2
            total = 0.0
            for other in range(len(squares)):
                left = bandwidth * bandwidth - squares[other]
                total += left if left > 0.0 else 0.0
            densities[number, row] = total


def densities(tables: Floats, bandwidth: float) -> Floats:
    """How crowded each row's surroundings are: its neighbors, under an Epanechnikov kernel."""
    found = np.empty(tables.shape[:2])
    _fill_densities(np.ascontiguousarray(tables.mT), bandwidth, found, np.empty(tables.shape[1]))
    return found
