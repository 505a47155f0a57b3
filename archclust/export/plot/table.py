"""The one table of figures, through which the report and the command draw them."""

from collections.abc import Callable
from threading import Lock
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes

from archclust.errors import InputError, choose
from archclust.export.masking import masked
from archclust.export.plot import (
    bars,
    criteria,
    curves,
    maps,
    matrices,
    ordinations,
    rows,
    stratigraphy,
    trees,
)
from archclust.export.plot.canvas import blank
from archclust.export.plot.output import FORMATS, as_bytes
from archclust.result import Clustering


class Kind(NamedTuple):
    """How a figure is drawn, and what a result lacks for it: None where it needs more than one."""

    draw: Callable[..., Axes]
    lacks: Callable[[Clustering], str | None] | None = None


FIGURES = {
    "plan": Kind(maps.plan, maps.lacks_plan),
    "section": Kind(maps.section, maps.lacks_section),
    "curve": Kind(curves.curve, curves.lacks_curve),
    "dendrogram": Kind(trees.dendrogram, trees.lacks_tree),
    "zones": Kind(stratigraphy.zones, stratigraphy.lacks_zones),
    "silhouette": Kind(rows.silhouette, rows.lacks_silhouette),
    "biplot": Kind(ordinations.biplot, ordinations.lacks_biplot),
    "profiles": Kind(bars.profiles, bars.lacks_profiles),
    "memberships": Kind(rows.memberships, rows.lacks_memberships),
    "weight_curve": Kind(curves.weight_curve, curves.lacks_weight_curve),
    "criterion": Kind(criteria.criterion),
    "percolation": Kind(curves.percolation),
    "similarity": Kind(matrices.similarity),
}

# The other figures hold no location, and would be wrong if measured on coarse ones.
_MAY_SHOW_COORDINATES = ("dendrogram", "zones", "biplot", "profiles", "criterion")
# Matplotlib's settings are the whole process's, so figures are rendered one at a time.
_rendering = Lock()


def applicable(result: Clustering) -> list[str]:
    """The names of the figures that can be drawn from this result alone."""
    return [name for name, kind in FIGURES.items() if kind.lacks and not kind.lacks(result)]


def render(
    name: str, result: Any, format: str, *, mask: float | None = None, comparison: Any = None
) -> bytes:
    """Draw a figure with no display, and return the bytes of its file.

    The same result gives the same bytes, whatever matplotlib's settings are.

    Parameters
    ----------
    name
        The figure's function.
    result
        What that function takes: usually a clustering.
    format
        "png", "svg" or "pdf".
    mask
        Coarsen every location to a grid of this size first.
    comparison
        For "criterion": a comparison, or a column.
    """
    draw = choose(FIGURES, name, "figure").draw
    choose(FORMATS, format, "figure format")
    if (comparison is None) == (name == "criterion"):
        raise InputError("The criterion figure needs a comparison, and no other figure takes one.")
    keywords = {} if comparison is None else {"comparison": comparison}
    if name in ("plan", "section"):
        keywords["mask"] = mask
    elif mask is not None and name in _MAY_SHOW_COORDINATES:
        result = masked(result, mask)
        if columns := getattr(comparison, "columns", None):  # They may be coordinates.
            keywords["comparison"] = columns[0] if len(columns) == 1 else columns
    with _rendering, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams["font.sans-serif"] = ["DejaVu Sans", "Arial"]  # SVG lists them all.
        return as_bytes(draw(result, ax=blank(), **keywords), format)
