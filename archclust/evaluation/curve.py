"""The test's table by k."""

import numpy as np
import pandas as pd

from archclust.core.compiled import Integers
from archclust.evaluation.inference import BY_K, gaps
from archclust.evaluation.statistics import Procedure, Statistics, mean_silhouette
from archclust.features.space import Space

#: The padding that gives statistics by k their zero at k = 1.
_AT_ONE = [(0, 0), (1, 0)]
_QUANTILES = {"null_low": 0.025, "null_median": 0.5, "null_high": 0.975}


def curve_table(
    procedure: Procedure, spaces: Space, labels: Integers, observed: Statistics, nulls: Statistics
) -> pd.DataFrame:
    """`RandomizationTest.curve`, from the data as a stack of one table and its labels by k.

    A method that finds its own k has one row, whose dispersion is one minus the mean silhouette.
    """
    space = next(spaces.tables())
    if "overlap" in observed:
        ks, dispersion, envelope = labels.max(axis=1) + 1, observed["overlap"][0], nulls["overlap"]
        gap, deviation = gaps(observed["overlap"], envelope)
        variance_ratio = np.full(1, np.nan)
    else:
        ks, dispersion = procedure.ks, procedure.dispersions(spaces, labels[None])[0][0]
        envelope = dispersion[0] * np.exp(np.pad(nulls["dispersion"], _AT_ONE))
        gap, deviation = np.pad(gaps(observed["dispersion"], nulls["dispersion"]), _AT_ONE)
        with np.errstate(all="ignore"):
            variance_ratio = (dispersion[0] / dispersion - 1) * (len(space) - ks) / (ks - 1)
    columns = {
        "dispersion": dispersion,
        **dict(zip(_QUANTILES, np.quantile(envelope, [*_QUANTILES.values()], axis=0), strict=True)),
        "gap": gap,
        "gap_deviation": deviation,
        "silhouette": np.where(ks > 1, [mean_silhouette(space, own) for own in labels], np.nan),
        "calinski_harabasz": variance_ratio,
    }
    for name in (name for name in BY_K[1:] if name in observed):
        other = np.pad(gaps(observed[name], nulls[name]), _AT_ONE)
        columns[f"{name}_gap"], columns[f"{name}_gap_deviation"] = other
    return pd.DataFrame(columns, index=pd.Index(ks, name="k"))
