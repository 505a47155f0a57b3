"""The rows on two axes of an ordination, with the variables."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from archclust.core import Floats
from archclust.errors import InputError, whole_number
from archclust.evaluation.ordination import ordination
from archclust.options import check, documented
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.plot.labels import write_labels
from archclust.plot.provenance import USUAL_SHARE, NewFinds, draw_ellipses, ellipse_outlines
from archclust.result import Clustering

SIDE = 4.2
MOST_ARROWS, MOST_CLASSES = 10, 20
_CLASS_STYLE: Style = {"marker": "+", "markersize": 5, "markeredgewidth": 0.8, "linestyle": "none"}


def lacks_biplot(result: Clustering) -> str | None:
    if result.recipe.is_location:
        return "the clusters are of locations, which the plan shows"
    if len(result.recipe.variables) == 1 and result.recipe.projection is None:
        return "only one variable was clustered. Draw it with criterion"
    return None


@documented
def biplot(
    result: Clustering,
    method: str | None = None,
    *,
    axes: Sequence[int] = (1, 2),
    new: Any = None,
    ellipses: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw the rows on two axes of an ordination, at one scale, with the variables.

    Arrows show the variables' correlations with the axes. For ca, the classes
    are points among the rows.

    Parameters
    ----------
    result
        A clustering.
    method
        "pca", "ca", "mds" or "lda". By default the one that suits the data, as in `ordination`.
    new
        Finds to assign and draw over the groups.

    Returns
    -------
    Axes
    """
    symbols.require("biplot", result, lacks_biplot)
    check(ellipses=ellipses)
    found, finds = ordination(result, method), NewFinds.of(result, new)
    count = len(found.explained)
    pair = [whole_number(axis, "Each of axes", 1, count) - 1 for axis in axes]
    if len(set(pair)) != 2 or len(pair) != 2:
        raise InputError(f"axes must be two different numbers from 1 to {count}.")
    points, codes = found.scores.to_numpy()[:, pair], result.row_codes
    known = np.isfinite(points).all(axis=1)
    points, codes = points[known], codes[known]
    near, is_ca = symbols.is_near(points), found.method == "ca"
    tips = _variables(result, found.loadings.iloc[:, pair], is_ca)
    if is_ca:
        tips = tips[np.hypot(*tips.to_numpy().T) <= 2 * np.hypot(*points[near].T).max()]
    elif len(tips):
        tips = tips * 0.75 * np.abs(points[near]).max() / (np.abs(tips.to_numpy()).max() or 1.0)
    share = USUAL_SHARE * bool(result.names) if ellipses is None else ellipses
    outlines = ellipse_outlines(points, codes, share)
    placed = points[:0] if finds is None else found.place(finds.rows)[:, pair]
    everything = np.vstack([points[near], placed, tips, [0, 0], *outlines.values()])
    room = (0.1 if len(tips) else 0.05) * np.ptp(everything, axis=0).max() or 1.0
    corners = np.array([everything.min(axis=0) - room, everything.max(axis=0) + room])
    size = np.maximum(SIDE * np.ptp(corners, axis=0) / np.ptp(corners, axis=0).max(), 2.0)
    with canvas.drawing(ax, *size) as ax:
        per_inch = canvas.set_equal_view(ax, corners)
        canvas.frame(ax)
        for axis, (name, held) in zip(
            (ax.xaxis, ax.yaxis), found.explained.iloc[pair].items(), strict=True
        ):
            axis.set_label_text(f"{name} ({held:.0%})")
            canvas.plain_numbers(axis, 7)
        ax.axhline(0, color=canvas.FAINT, linewidth=0.6, zorder=0)
        ax.axvline(0, color=canvas.FAINT, linewidth=0.6, zorder=0)
        symbols.draw_rows(ax, points[near], codes[near])
        entries = symbols.cluster_entries(result, codes)
        entries += symbols.point_to_outliers(ax, points[~near], codes[~near])
        entries += draw_ellipses(ax, outlines, share) + (finds.draw(ax, placed) if finds else [])
        if is_ca:
            ax.plot(*tips.to_numpy().T, color=canvas.INK, zorder=4, **_CLASS_STYLE)
            entries.append(symbols.key("Class", color=canvas.INK, **_CLASS_STYLE))
        else:
            _draw_arrows(ax, tips.to_numpy(), per_inch)
        ends, along = tips.to_numpy(), np.linspace(0.1, 0.95, 0 if is_ca else 18)[:, None, None]
        obstacles = np.vstack([points[near][:: len(points) // 1000 + 1], *(along * ends)])
        write_labels(ax, tips.index, ends, obstacles, np.arctan2(ends[:, 1], ends[:, 0]))
        if len(tips) < len(found.loadings):
            which = "commonest" if is_ca else "best shown"
            entries.append(
                symbols.remark(f"The {len(tips)} {which} of {len(found.loadings):,} variables")
            )
        symbols.legend(ax, entries)
    return ax


def _variables(result: Clustering, loadings: pd.DataFrame, is_ca: bool) -> pd.DataFrame:
    """The variables to draw, the most telling first."""
    weights = result.prepared.rows.values.sum(axis=0) if is_ca else np.hypot(*loadings.to_numpy().T)
    order = np.argsort(-weights, kind="stable")[: MOST_CLASSES if is_ca else MOST_ARROWS]
    return loadings.iloc[order[weights[order] > 0]]


def _draw_arrows(ax: Axes, tips: Floats, per_inch: float) -> None:
    ends = tips @ [1, 1j]
    barbs = ends[:, None] - 0.06 * per_inch * np.exp(1j * (np.angle(ends)[:, None] + [0.4, -0.4]))
    paths = np.column_stack([0 * ends, ends, barbs[:, 0], ends, barbs[:, 1]])
    lines = list(np.stack([paths.real, paths.imag], axis=-1))
    ax.add_collection(
        LineCollection(lines, colors=canvas.INK, linewidths=0.6, zorder=4), autolim=False
    )
