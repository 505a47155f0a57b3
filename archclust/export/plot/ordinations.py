"""The biplot: rows and variables on the first two axes of an ordination."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from archclust.core.compiled import Floats
from archclust.evaluation.ordination import ordination
from archclust.export.plot import marks
from archclust.export.plot.canvas import (
    FAINT,
    GRAY,
    INK,
    SMALL,
    Style,
    drawing,
    frame,
    inches,
    plain_numbers,
    set_equal_view,
    shortened,
    text_length,
)
from archclust.result import Clustering

SIDE = 4.2
MOST_ARROWS, MOST_CLASSES = 10, 20
_CLASS_STYLE: Style = {"marker": "+", "markersize": 5, "markeredgewidth": 0.8, "linestyle": "none"}


def lacks_biplot(result: Clustering) -> str | None:
    if result.recipe.kind == "location":
        return "the clusters are of locations, which the plan shows"
    if len(result.recipe.variables) == 1 and result.recipe.ground is None:
        return "only one variable was clustered. Draw it with criterion"
    return None


def biplot(result: Clustering, method: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Draw the rows on the first two axes of an ordination, at one scale, with the variables.

    For pca and mds, arrows show the variables' correlations with the axes. For ca, the classes
    are points among the rows.

    Parameters
    ----------
    method
        "pca", "ca" or "mds". By default the one that suits the data, as in `ordination`.
    ax
        The axes to draw on. By default a new figure.
    """
    marks.require("biplot", result, lacks_biplot)
    found = ordination(result, method)
    points, codes = found.scores.to_numpy()[:, :2], marks.row_codes(result)
    known = np.isfinite(points).all(axis=1)
    points, codes = points[known], codes[known]
    near, is_ca = marks.is_near(points), found.method == "ca"
    tips = _variables(result, found.loadings.iloc[:, :2], is_ca)
    if is_ca:
        tips = tips[np.hypot(*tips.to_numpy().T) <= 2 * np.hypot(*points[near].T).max()]
    elif len(tips):
        tips = tips * 0.75 * np.abs(points[near]).max() / (np.abs(tips.to_numpy()).max() or 1.0)
    everything = np.vstack([points[near].min(axis=0), points[near].max(axis=0), tips, [0, 0]])
    room = (0.1 if len(tips) else 0.05) * np.ptp(everything, axis=0).max() or 1.0
    corners = np.array([everything.min(axis=0) - room, everything.max(axis=0) + room])
    size = np.maximum(SIDE * np.ptp(corners, axis=0) / np.ptp(corners, axis=0).max(), 2.0)
    with drawing(ax, *size) as ax:
        per_inch = set_equal_view(ax, corners)
        frame(ax)
        for axis, (name, share) in zip((ax.xaxis, ax.yaxis), found.explained.items(), strict=False):
            axis.set_label_text(f"{name} ({share:.0%})")
            plain_numbers(axis, 7)
        ax.axhline(0, color=FAINT, linewidth=0.6, zorder=0)
        ax.axvline(0, color=FAINT, linewidth=0.6, zorder=0)
        marks.draw_rows(ax, points[near], codes[near])
        entries = marks.cluster_entries(result, codes)
        entries += marks.point_to_strays(ax, points[~near], codes[~near])
        if is_ca:
            ax.plot(*tips.to_numpy().T, color=INK, zorder=4, **_CLASS_STYLE)
            entries.append(marks.key("Class", color=INK, **_CLASS_STYLE))
        else:
            _draw_arrows(ax, tips.to_numpy(), per_inch)
        _name_variables(ax, tips, points[near], per_inch, has_shafts=not is_ca)
        if len(tips) < len(found.loadings):
            which = "commonest" if is_ca else "best shown"
            entries.append(
                marks.remark(f"The {len(tips)} {which} of {len(found.loadings):,} variables")
            )
        marks.legend(ax, entries)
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
    ax.add_collection(LineCollection(lines, colors=INK, linewidths=0.6, zorder=4), autolim=False)


def _name_variables(
    ax: Axes, tips: pd.DataFrame, points: Floats, per_inch: float, has_shafts: bool
) -> None:
    """Put each name at the nearest place that is inside the frame and clear of other marks."""
    origin, size = np.array([ax.get_xlim()[0], ax.get_ylim()[0]]), np.array(inches(ax))
    ends = (tips.to_numpy() - origin) / per_inch
    rows = (points[:: len(points) // 1000 + 1] - origin) / per_inch
    along = np.linspace(0.1, 0.95, 18 * has_shafts)[:, None, None]
    shafts = ((along * tips.to_numpy()).reshape(-1, 2) - origin) / per_inch
    turns = np.radians([0, 30, -30, 60, -60, 90, -90, 135, -135, 180])
    taken, halves = ends, np.full_like(ends, 0.02)
    for (name, tip), end in zip(tips.iterrows(), ends, strict=True):
        label = shortened(name, 26)
        half = np.array([0.027 * text_length(label) + 0.02, 0.06])
        angles = np.tile(np.arctan2(tip.iloc[1], tip.iloc[0]) + turns, 5)
        gaps = np.repeat([0.03, 0.12, 0.22, 0.35, 0.5], len(turns))
        directions = np.column_stack([np.cos(angles), np.sin(angles)])
        anchors = end + directions * gaps[:, None]
        options = anchors + half * np.clip(1.6 * directions, -1, 1)
        clashes = (np.abs(options[:, None] - taken) < half + halves).all(axis=2).sum(axis=1)
        hidden = (np.abs(options[:, None] - rows) < half + 0.02).all(axis=2).sum(axis=1)
        crossed = (np.abs(options[:, None] - shafts) < half).all(axis=2).any(axis=1)
        outside = ((options < half) | (options > size - half)).any(axis=1)
        cost = 10 * (clashes + outside) + 0.3 * np.minimum(hidden, 3) + crossed + 3 * gaps
        best = int((cost + 0.1 * np.abs(np.tile(turns, 5))).argmin())
        taken, halves = np.vstack([taken, options[best]]), np.vstack([halves, half])
        paper = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}
        style: Style = {"size": SMALL, "color": INK, "ha": "center", "va": "center", "bbox": paper}
        x, y = options[best] * per_inch + origin
        ax.text(x, y, label, zorder=5, **style)
        if gaps[best] > 0.1:
            leader = np.array([end, anchors[best]]) * per_inch + origin
            ax.plot(*leader.T, color=GRAY, linewidth=0.35, zorder=4)
