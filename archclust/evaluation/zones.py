"""How many stratigraphic zones there are, by the broken-stick model (Bennett 1996)."""

import numpy as np
import pandas as pd

from archclust.core.compiled import Floats
from archclust.errors import InputError
from archclust.result import Clustering, require_result


def stick_table(tree: Floats) -> pd.DataFrame:
    """The share of the sum of squares that each further zone removes, and a broken stick's share.

    A Ward merge at height h adds h² / 2. A tree of n levels has n - 1 merges, and the i-th longest
    of that many pieces of a stick is expected to be (1/i + ... + 1/(n - 1)) / (n - 1) of it.
    """
    gains = tree[::-1, 2] ** 2 / 2
    pieces = len(gains)
    expected = np.cumsum(1 / np.arange(pieces, 0, -1))[::-1] / pieces
    shares = {"observed": gains / (gains.sum() or 1.0), "expected": expected}
    return pd.DataFrame(shares, index=pd.RangeIndex(2, pieces + 2, name="zones"))


def zone_count(tree: Floats) -> int:
    """The number of zones before the first that removes no more than the stick's share."""
    table = stick_table(tree)
    return 1 + int((table["observed"] > table["expected"]).cummin().sum())


def broken_stick(result: Clustering) -> pd.DataFrame:
    """Weigh each further zone of a sequence against a stick broken at random (Bennett 1996).

    Returns
    -------
    DataFrame
        By the number of zones, from 2: the `observed` share of the sum of squares that the last
        split removes, and the share `expected`. Zones count until observed first falls below.

    Examples
    --------
    >>> from archclust import cluster
    >>> levels = pd.DataFrame({"depth": range(6), "sand": [1, 2, 1, 8, 9, 8]})
    >>> stick = broken_stick(cluster(levels, by="sand", sequence="depth", k=2))
    >>> stick.query("observed > expected").index.tolist()
    [2]
    """
    require_result(result, "broken_stick")
    if result.tree is None or result.settings["method"] != "ward":
        raise InputError(
            "The broken stick needs a tree of sums of squares. Cluster with sequence= for zones, "
            'or with method="ward".'
        )
    return stick_table(result.tree)
