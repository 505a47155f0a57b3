"""The one table of figures, and figures as files: the same bytes on any run."""

from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.text import Text

from archclust.errors import InputError, choose, real_number
from archclust.export.files.atomic import Pathish, atomic
from archclust.export.masking import masked
from archclust.plot import by_cluster, curves, diagnostics, maps, stratigraphy, trees
from archclust.plot.canvas import blank
from archclust.result import Clustering


class Figure(NamedTuple):
    """How a figure is drawn, and what a result lacks for it: None where it needs more than one."""

    draw: Callable[..., Axes]
    lacks: Callable[[Clustering], str | None] | None = None


FIGURES = {
    "plan": Figure(maps.plan, maps.lacks_plan),
    "section": Figure(maps.section, maps.lacks_section),
    "curve": Figure(curves.curve, curves.lacks_curve),
    "dendrogram": Figure(trees.dendrogram, trees.lacks_tree),
    "zones": Figure(stratigraphy.zones, stratigraphy.lacks_zones),
    "silhouette": Figure(diagnostics.silhouette, diagnostics.lacks_silhouette),
    "biplot": Figure(diagnostics.biplot, diagnostics.lacks_biplot),
    "profiles": Figure(by_cluster.profiles, by_cluster.lacks_profiles),
    "memberships": Figure(diagnostics.memberships, diagnostics.lacks_memberships),
    "weight_curve": Figure(curves.weight_curve, curves.lacks_weight_curve),
    "criterion": Figure(by_cluster.criterion),
    "percolation": Figure(curves.percolation),
    "similarity": Figure(trees.similarity),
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


#: Each format, and the metadata that would otherwise hold the time, or addresses on the web.
FORMATS: dict[str, dict[str, None]] = {
    "png": {"Software": None},
    "svg": {"Creator": None, "Date": None, "Format": None, "Type": None},
    "pdf": {"CreationDate": None},
}
DOTS_PER_INCH = 300
# Text stays text, which an editor can change; journals refuse the default Type 3 fonts.
_SETTINGS: Any = {"svg.hashsalt": "archclust", "svg.fonttype": "none", "pdf.fonttype": 42}


def as_bytes(ax: Axes, format: str, dpi: float = DOTS_PER_INCH) -> bytes:
    """The whole figure that holds `ax`. SVG comes as one bare element, to go into a page."""
    metadata, buffer = choose(FORMATS, format, "figure format"), BytesIO()
    figure: Any = ax.figure.figure
    with matplotlib.rc_context(_SETTINGS):
        if format == "pdf" and any(len(text.get_fontfamily()) > 1 for text in figure.findobj(Text)):
            matplotlib.rcParams["pdf.fonttype"] = 3  # A fallback font may not be TrueType.
        figure.savefig(buffer, format=format, dpi=dpi, metadata=metadata)
    content = buffer.getvalue()
    if format == "svg":
        # Its one style rule would apply to everything on the page.
        content = content[content.index(b"<svg") :].replace(b">*{", b">.archclust *{", 1)
        content = content.replace(b"<svg", b'<svg class="archclust"', 1)
    return content


def save(ax: Axes, path: Pathish, *, overwrite: bool = False, dpi: float = DOTS_PER_INCH) -> Path:
    """Write the figure that holds `ax`, whole or not at all, and return its path.

    Parameters
    ----------
    ax
        What a figure's function returned.
    path
        A file name that ends in .png, .svg or .pdf.
    overwrite
        Replace a file of that name.
    dpi
        Dots per inch of a PNG, and of very many points in the other formats.
    """
    if not isinstance(ax, Axes):
        raise InputError("save takes the Axes of a figure, as in save(plan(result), 'plan.pdf').")
    real_number(dpi, "dpi", least=10, most=2400)
    path = Path(path).expanduser()
    content = as_bytes(ax, path.suffix.lower().lstrip("."), dpi)
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)
    return path
