"""Pairs of measurements, with the groups' ellipses and new finds over them."""

from collections.abc import Hashable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, NullFormatter

from archclust.analyses.typology import assign, new_table
from archclust.core import Booleans, Floats, Integers
from archclust.data.columns import match_columns
from archclust.errors import InputError
from archclust.features.recipe import Rows
from archclust.options import Columns, check, documented
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.result import Clustering

USUAL_SHARE, MOST_ELEMENTS = 0.95, 5
#: Fewer members give an ellipse too wide to mean much, and more groups a tangle.
LEAST_MEMBERS, MOST_ELLIPSES = 5, 30
_CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 121)).view(float).reshape(-1, 2)
_FIND: Style = {"marker": "o", "markersize": 4, "markeredgecolor": "black", "linestyle": "none"}


def ellipse_outlines(points: Floats, codes: Integers, share: float) -> dict[int, Floats]:
    """By group, the ellipse in which a new member falls with this chance (Hotelling 1931)."""
    from scipy.special import fdtri

    outlines = {}
    for code in range(min(codes.max() + 1, MOST_ELLIPSES) if share else 0):
        own = points[(codes == code) & np.isfinite(points).all(axis=1)]
        if (n := len(own)) >= LEAST_MEMBERS:
            variances, axes = np.linalg.eigh(np.cov(own.T))
            reach = 2 * (n**2 - 1) / (n * (n - 2)) * fdtri(2, n - 2, share)
            outlines[code] = (
                own.mean(axis=0) + _CIRCLE * np.sqrt(reach * variances.clip(0)) @ axes.T
            )
    return outlines


def draw_ellipses(ax: Axes, outlines: dict[int, Floats], share: float) -> list[symbols.Entry]:
    for code, outline in outlines.items():
        ax.plot(*outline.T, color=symbols.symbol(code)["color"], linewidth=0.7, zorder=2)
    label = f"Holds {100 * share:g}% of a group"
    return [symbols.key(label, color=canvas.GRAY, linewidth=0.7)] if outlines else []


class NewFinds(NamedTuple):
    """The new rows that could be assigned, each one's group, and whether it lies outside all."""

    rows: Rows
    codes: Integers
    outside: Booleans
    unplaced: int

    @classmethod
    def of(cls, result: Clustering, new: Any) -> Self | None:
        if new is None:
            return None
        rows, positions, _ = result.recipe.parse(new_table(result, new, None))
        found = assign(result, new)
        placed, own = found["nearest"].notna().to_numpy()[positions], found.iloc[positions]
        codes = own["nearest"].cat.codes if result.names else own["nearest"] - 1
        outside = own["outside"][placed].to_numpy(bool)
        codes = codes[placed].to_numpy(np.int64)
        return cls(rows.take(np.flatnonzero(placed)), codes, outside, len(found) - len(codes))

    def draw(self, ax: Axes, points: Floats) -> list[symbols.Entry]:
        """Each in the color of its group, or white where it fits none."""
        kinds = np.where(self.outside, -1, self.codes)
        for code in np.unique(kinds).tolist():
            color = "white" if code < 0 else symbols.symbol(code)["color"]
            ax.plot(*points[kinds == code].T, color=color, markeredgewidth=0.6, zorder=3.5, **_FIND)
        kinds_told = (
            ("New find, in its group's color", canvas.GRAY, (~self.outside).sum()),
            ("New find, outside every group", "white", self.outside.sum()),
        )
        entries = [
            symbols.key(f"{words} ({count:,})", color=color, markeredgewidth=0.6, **_FIND)
            for words, color, count in kinds_told
            if count
        ]
        return entries + symbols.absent(self.unplaced, "of the new finds")


def _measured(result: Clustering) -> list[int]:
    return [at for at, variable in enumerate(result.recipe.variables) if variable.role == "number"]


def lacks_pairs(result: Clustering) -> str | None:
    if not result.recipe.traits.is_continuous or len(_measured(result)) < 2:
        return "it needs two measurements or more among the columns in by"
    return symbols.lacks_clusters(result)


def _on_logs(result: Clustering) -> Booleans:
    is_logged = np.zeros(len(result.recipe.variables), bool)
    is_logged[result.recipe.columns_needing("positive")] = True
    return is_logged


def _chosen(result: Clustering, values: Floats, elements: Columns | None) -> list[int]:
    """The variables named, or else the three whose variation lies most between the groups."""
    measured, names = _measured(result), [variable.name for variable in result.recipe.variables]
    if elements is None:
        table = pd.DataFrame(values)[measured][result.codes >= 0]
        left = (table - table.groupby(result.codes[result.codes >= 0]).transform("mean")).var()
        return sorted((left / table.var()).nsmallest(3).index)
    wanted: list[Hashable] = match_columns(result.table, elements)
    if not 2 <= len(wanted) <= MOST_ELEMENTS or not set(wanted) <= {names[at] for at in measured}:
        raise InputError(f"elements must name from 2 to {MOST_ELEMENTS} of the measurements in by.")
    return [names.index(name) for name in wanted]


@documented
def pairs(
    result: Clustering,
    elements: Columns | None = None,
    *,
    new: Any = None,
    ellipses: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Draw each pair of some measurements, in their own units, with an ellipse for each group.

    A column that was clustered as logarithms gets a logarithmic axis. A find can lie within an
    ellipse here and still be far from the group in the other columns.

    Parameters
    ----------
    result
        A clustering of measurements, or `known_groups`.
    new
        Finds to assign and draw over the groups.

    Returns
    -------
    Axes
        The first panel.
    """
    symbols.require("pairs", result, lacks_pairs)
    check(ellipses=ellipses)
    share, is_logged = USUAL_SHARE if ellipses is None else ellipses, _on_logs(result)
    values, finds, codes = result.prepared.rows.values, NewFinds.of(result, new), result.codes
    scaled = np.where(is_logged, np.log(np.where(is_logged, values, 1)), values)
    chosen = _chosen(result, scaled, elements)
    side = len(chosen) - 1
    size = (3.8, 4.8, 5.4, 5.8)[side - 1]
    with canvas.drawing(ax, size, size) as ax:
        panels = np.reshape(
            np.array(canvas.grid(ax, side, side, wspace=0.06, hspace=0.06)), (side, side)
        )
        for (row, column), panel in np.ndenumerate(panels):
            if column > row:
                panel.set_axis_off()
                continue
            pair = [chosen[column], chosen[row + 1]]
            outlines = ellipse_outlines(scaled[:, pair], codes, share)
            for outline in outlines.values():
                outline[:, is_logged[pair]] = np.exp(outline[:, is_logged[pair]])
            for axis, at in zip((panel.xaxis, panel.yaxis), pair, strict=True):
                cells = (
                    values[:, at]
                    if finds is None
                    else np.append(values[:, at], finds.rows.values[:, at])
                )
                _set_axis(axis, cells, is_logged[at], 6 if side == 1 else 4)
                axis.set_label_text(canvas.shortened(result.recipe.variables[at].name))
            canvas.frame(panel)
            panel.label_outer()
            known = np.isfinite(values[:, pair]).all(axis=1)
            symbols.draw_rows(panel, values[known][:, pair], codes[known])
            entries = draw_ellipses(panel, outlines, share)
            entries += finds.draw(panel, finds.rows.values[:, pair]) if finds else []
        symbols.legend(
            panels[0, max(side - 2, 0)], symbols.cluster_entries(result, codes) + entries
        )
    return ax


def _set_axis(axis: Any, cells: Floats, is_logged: bool, ticks: int) -> None:
    """Limits that hold the cells, the same in every panel."""
    ends = np.array([np.nanmin(cells), np.nanmax(cells)])
    ends = np.log10(ends) if is_logged else ends
    limits = ends + (0.1 * np.ptp(ends) or 1) * np.array([-1, 1])
    canvas.plain_numbers(axis, ticks)
    if is_logged:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})
        canvas.plain_numbers(axis, ticks)
        if np.ptp(limits) > 0.7:
            axis.set_major_locator(LogLocator(subs=(1, 2, 5) if np.ptp(limits) < 2 else (1,)))
        axis.set_minor_formatter(NullFormatter())
    axis.axes.set(**{f"{axis.axis_name}lim": tuple(10**limits if is_logged else limits)})
