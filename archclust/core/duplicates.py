"""Find equal rows, so that a method works on one of each and never splits them."""

from typing import NamedTuple

import numpy as np

from archclust.core import Floats, Integers
from archclust.core.distances import STORED, Source, subset
from archclust.core.runtime.compiling import exact_kernel, inlined

#: 2^64 over the golden ratio, the multiplier of Fibonacci hashing.
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


class Distinct(NamedTuple):
    """The first of each set of equal rows."""

    source: Source
    #: How many rows each stands for.
    counts: Floats
    #: For every row of the whole table, the first that equals it.
    first_equal: Integers


@inlined
def _are_equal(columns: Floats, row: int, other: int) -> bool:
    for variable in range(len(columns)):
        own, theirs = columns[variable, row], columns[variable, other]
        if own != theirs and (own == own or theirs == theirs):  # Two missing values are equal.
            return False
    return True


@exact_kernel
def match_rows(columns: Floats, table: Integers, first_equal: Integers, counts: Floats) -> int:
    """Enter the rows, plus one, in an empty hash table, and return how many are distinct."""
    for row in range(len(counts)):
        code = np.uint64(0)
        for variable in range(len(columns)):
            value = columns[variable, row]
            code ^= np.float64(value + 0.0 if value == value else 1.0).view(np.uint64)
            code = (code ^ (code >> np.uint64(32))) * _SCRAMBLE
            code = (code ^ (code >> np.uint64(29))) * _SCRAMBLE
        first_equal[row] = code >> np.uint64(32)
    distinct, mask = 0, len(table) - 1
    for row in range(len(counts)):
        slot = first_equal[row] & mask
        while table[slot] and not _are_equal(columns, row, table[slot] - 1):
            slot = (slot + 1) & mask
        if not table[slot]:
            table[slot] = row + 1
            distinct += 1
        first_equal[row] = table[slot] - 1
        counts[table[slot] - 1] += 1
    return distinct


def distinct_rows(source: Source) -> Distinct:
    """Collapse equal rows of features. The rows of a stored matrix are all kept."""
    rows = source.size
    if source.metric == STORED:
        return Distinct(source, np.ones(rows), np.arange(rows))
    first_equal, counts = np.empty(rows, dtype=np.int64), np.zeros(rows)
    table = np.zeros(4 << rows.bit_length(), dtype=np.int32)
    if match_rows(source.values, table, first_equal, counts) == rows:
        return Distinct(source, counts, first_equal)
    kept = np.flatnonzero(counts)
    return Distinct(subset(source, kept), counts[kept], first_equal)


def may_have_stacks(source: Source) -> bool:
    """Whether a sample has equal rows, as it will if some hundreds of the rows are equal."""
    rows = np.random.default_rng(0).choice(source.size, source.size // 32, False, shuffle=False)
    return distinct_rows(subset(source, rows)).source.size < len(rows)


def with_repeats(distinct: Distinct, pairs: Integers, heights: Floats) -> tuple[Integers, Floats]:
    """Turn merges of the distinct rows into merges of all rows, equal ones first, at height 0."""
    first_equal = distinct.first_equal
    if len(first_equal) == distinct.source.size:
        return pairs, heights
    is_first = first_equal == np.arange(len(first_equal))
    repeats = np.flatnonzero(~is_first)
    repeats = repeats[np.argsort(first_equal[repeats], kind="stable")]
    equal_pairs = np.column_stack([first_equal[repeats], repeats])
    return (
        np.concatenate([equal_pairs, np.flatnonzero(is_first)[pairs]]),
        np.concatenate([np.zeros(len(repeats)), heights]),
    )
