"""Bearings by cluster, as rose diagrams."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Circle, Wedge

from archclust.core import Floats
from archclust.export import legends
from archclust.plot import canvas
from archclust.plot.canvas import Style
from archclust.result import Clustering

SECTORS, MOST_ROSES, ACROSS = 24, 12, 4
#: From the middle of one rose to the next, in radii: across and down.
_STEPS = np.array([2.7, -3.2])


def roses(
    ax: Axes | None, result: Clustering, degrees: Floats, table: pd.DataFrame, name: str
) -> Axes:
    """One rose for each cluster, with its mean vector. A sector's area shows its rows."""
    count, width = min(result.k, MOST_ROSES), 360 / SECTORS
    shape = np.array([min(count, ACROSS), -(-count // ACROSS)])
    style: Style = canvas.TEXT | {"ha": "center", "va": "center"}
    with canvas.drawing(ax, *(0.5 * shape * np.abs(_STEPS))) as ax:
        named = zip(legends.cluster_names(result), legends.colors(count), strict=False)
        for code, (title, color) in enumerate(named):
            x, y = _STEPS * [code % ACROSS, code // ACROSS]
            own = degrees[(result.row_codes == code) & ~np.isnan(degrees)]
            sizes = np.bincount(np.rint(own / width).astype(int) % SECTORS, minlength=SECTORS)
            ax.add_patch(Circle((x, y), 1, fill=False, color=canvas.FAINT, linewidth=0.6))
            for sector in np.flatnonzero(sizes):
                middle, reach = 90 - sector * width, np.sqrt(sizes[sector] / sizes.max())
                ends = middle - width / 2, middle + width / 2
                ax.add_patch(
                    Wedge((x, y), reach, *ends, facecolor=color, edgecolor="white", linewidth=0.3)
                )
            mean, length = np.radians(table["mean"].iloc[code]), table["concentration"].iloc[code]
            tip_x, tip_y = x + length * np.sin(mean), y + length * np.cos(mean)
            ax.plot([x, tip_x], [y, tip_y], color=canvas.INK, linewidth=0.9)
            ax.text(x, y + 1.16, "N", **style)
            ax.text(x, y - 1.25, f"{canvas.shortened(title, 16)} ({len(own):,})", **style)
        right, bottom = _STEPS * (shape - 1)
        ax.set(xlim=(-1.35, right + 1.35), ylim=(bottom - 1.6, 1.6), aspect=1)
        ax.set_axis_off()
        caption = f"{canvas.shortened(name)}: a sector's area shows how many rows it has. "
        caption += "The line is the mean direction, longer where the rows agree."
        if count < result.k:
            caption += f" The first {count} of {result.k:,} clusters are shown."
        canvas.write_caption(ax, caption)
    return ax
