"""Curves that guide a choice: of k, of the weight of location, and of a radius."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Patch

from archclust.export import palette
from archclust.export.plot import marks
from archclust.export.plot.canvas import GRAY, INK, drawing, inches, plain_numbers, split
from archclust.result import Clustering, RandomizationTest

if TYPE_CHECKING:
    pass

OBSERVED: dict[str, Any] = {"color": INK, "linewidth": 1.1, "marker": "o", "markersize": 3.2}
EXPECTED: dict[str, Any] = {"color": GRAY, "linewidth": 0.8, "linestyle": (0, (4, 2))}
CHOSEN: dict[str, Any] = {"color": palette.colors(5)[-1], "linewidth": 0.9, "linestyle": ":"}
_ENVELOPE: dict[str, Any] = {"facecolor": "#cfd8e0", "linewidth": 0}
_COLUMNS = ["dispersion", "null_low", "null_median", "null_high"]


def lacks_curve(result: Clustering | RandomizationTest) -> str | None:
    test = result.test if isinstance(result, Clustering) else result
    if test is None:
        return 'the result is untested. Use k="auto", or draw curve(randomization_test(result))'
    if len(test.curve) < 2:
        return "the method settles its own number of clusters, so there is no curve over k"
    return None


def curve(result: Clustering | RandomizationTest, *, ax: Axes | None = None) -> Axes:
    """Draw the dispersion left at each k against that of the randomized tables.

    The upper panel is log10(100 W_k / W_1), Kintigh & Ammerman's (1982) log percent SSE. The lower
    one takes the randomized median away, so that the departure shows. Below the band, the data
    are more clustered than 97.5% of the randomized tables at that k.

    Parameters
    ----------
    result
        A tested clustering, or what `randomization_test` returns.
    ax
        The axes whose room the two panels share. The upper panel is returned.
    """
    marks.require(lacks_curve(result), "curve")
    test: Any = result.test if isinstance(result, Clustering) else result
    table = test.curve[_COLUMNS]
    logs = np.log10(100 * table.where(table > 0) / table["dispersion"].iloc[0])
    is_squares = isinstance(result, Clustering) and result.prepared.space.is_euclidean
    chosen = result.k if isinstance(result, Clustering) else test.best_k
    with drawing(ax, 3.7, 3.5) as ax:
        upper, lower = split(ax, [3, 2], across=False, gap=0.1)
        for panel, values in ((upper, logs), (lower, logs.sub(logs["null_median"], axis=0))):
            _against_envelope(panel, values)
            panel.axvline(chosen, **CHOSEN)
            panel.set_xlim(0.7, max(logs.index.max(), chosen) + 0.3)
            plain_numbers(panel.yaxis, 5)
        upper.set(ylabel=f"Log percent {'SSE' if is_squares else 'dispersion'}", xticks=[])
        lower.set(ylabel="Less the median", xlabel="Number of clusters, k")
        plain_numbers(lower.xaxis, 12, whole=True)
        for panel in (upper, lower):
            panel.yaxis.set_label_coords(-0.42 / inches(panel)[0], 0.5)
        entries = [
            marks.key("Observed", **OBSERVED),
            marks.key("Randomized: median", **EXPECTED),
            (Patch(**_ENVELOPE), "Randomized: middle 95%"),
            marks.key(f"Chosen, k = {chosen}", **CHOSEN),
        ]
        marks.legend(ax, [*entries, marks.remark(_about(test, chosen))])
    return ax


def _against_envelope(ax: Axes, values: pd.DataFrame) -> None:
    ks = values.index.to_numpy()
    observed, low, median, high = values.to_numpy().T
    ax.fill_between(ks, low, high, **_ENVELOPE)
    ax.plot(ks, median, **EXPECTED)
    ax.plot(ks, observed, **OBSERVED)


def _about(test: RandomizationTest, chosen: int) -> str:
    about = f"p\N{NO-BREAK SPACE}=\N{NO-BREAK SPACE}{test.p_value:.2g} over all k and statistics, "
    about += f"from {test.replicates:,} {test.null} tables"
    if test.verdict == "none":
        return f"{about}: no evidence of groups"
    if not test.k_determined:
        return f"{about}. The evidence does not settle on one k"
    return about if chosen == test.best_k else f"{about}. The evidence favors {test.best_k}"
