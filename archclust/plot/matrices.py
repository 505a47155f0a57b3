"""The similarities of all pairs of assemblages, as a shaded matrix."""

from itertools import combinations

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

from archclust.analyses.similarity import Similarity
from archclust.core import Floats, Integers
from archclust.errors import InputError
from archclust.options import documented
from archclust.plot import canvas
from archclust.plot.canvas import Style

#: The best order of a tree's leaves takes time by the cube of their number.
MOST_BEST_ORDERED = 300
MOST_PIXELS = 500
_SHADES = LinearSegmentedColormap.from_list(
    "similarity", ["#ffffff", "#e3eef6", "#b5d4e8", "#4f9ac8", "#08375e"]
)


def _order(values: Floats) -> Integers:
    from scipy.cluster.hierarchy import leaves_list, linkage
    from scipy.spatial.distance import squareform

    apart = np.maximum(200 - squareform(values, checks=False), 0)
    return leaves_list(linkage(apart, "average", optimal_ordering=len(values) <= MOST_BEST_ORDERED))


@documented
def similarity(similarity: Similarity, *, ax: Axes | None = None) -> Axes:
    """Draw the similarities of all pairs, in the order of an average-linkage tree.

    Pairs that differ by no more than sampling error (p > 0.05) are marked above the diagonal.

    Parameters
    ----------
    similarity
        What `brainerd_robinson` returned.

    Returns
    -------
    Axes
    """
    if not isinstance(similarity, Similarity):
        raise InputError("The similarity figure takes what brainerd_robinson(counts) returns.")
    count = len(similarity.similarity)
    order = _order(similarity.similarity.to_numpy())[:: count // MOST_PIXELS + 1]
    values = similarity.similarity.to_numpy()[np.ix_(order, order)]
    side = float(np.clip(0.26 * count, 1.8, 5.0))
    with canvas.drawing(ax, side, side) as ax:
        image = ax.imshow(values, _SHADES, vmin=0, vmax=200, interpolation="none")
        canvas.frame(ax)
        cell = min(canvas.inches(ax)) / len(order)
        names = [canvas.shortened(name, 24) for name in similarity.similarity.index[order]]
        names = names if cell > 0.09 else []
        ax.xaxis.tick_top()
        canvas.name_ticks(ax.xaxis, range(len(names)), names, rotation=90)
        canvas.name_ticks(ax.yaxis, range(len(names)), names)
        if cell > 0.2:
            for column, line in combinations(range(len(order)), 2):
                value = values[line, column]
                style: Style = {"size": canvas.SMALL - 1, "ha": "center", "va": "center_baseline"}
                color = "white" if value > 150 else canvas.INK
                ax.text(column, line, f"{value:.0f}", color=color, in_layout=False, **style)
        bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0.25, 0.1 / side, 0.5)))
        bar.set_ticks([0, 50, 100, 150, 200])
        bar.set_label("Brainerd-Robinson", size=canvas.NORMAL)
        bar.ax.tick_params(labelsize=canvas.SMALL, width=0.6, length=2.5)
        bar.ax.spines[:].set_linewidth(0.6)
        if not names:
            canvas.write_caption(ax, f"{count:,} assemblages, with like ones side by side.")
        elif similarity.p_values is not None:
            alike = np.triu(similarity.p_values.to_numpy()[np.ix_(order, order)] > 0.05, 1)
            dot: Style = {"color": "white", "markeredgecolor": canvas.INK, "markeredgewidth": 0.4}
            ax.plot(*np.nonzero(alike.T), "o", markersize=min(40 * cell, 4), **dot)
            canvas.write_caption(
                ax, "A dot: the pair differs by no more than sampling error (p > 0.05)."
            )
    return ax
