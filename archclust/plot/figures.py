"""The one table of figures, and figures as files: the same bytes on any run."""

from collections.abc import Callable
from inspect import signature
from io import BytesIO
from pathlib import Path
from threading import Lock
from typing import Any, Literal, NamedTuple

import matplotlib
from matplotlib.axes import Axes
from matplotlib.text import Text

from archclust.data.columns import match_column
from archclust.errors import InputError, choose, real_number
from archclust.export.files.atomic import Pathish, atomic
from archclust.export.masking import masked
from archclust.options import documented
from archclust.plot import (
    biplots,
    by_cluster,
    comparisons,
    curves,
    diagnostics,
    matrices,
    provenance,
    stratigraphy,
    trees,
)
from archclust.plot.canvas import blank
from archclust.plot.maps import plan, section
from archclust.result import Clustering


class Figure(NamedTuple):
    """One figure.

    Attributes
    ----------
    lacks
        Gives what a result lacks for it, or None. A figure of more than a result has none.
    section, heading, caption
        Where the report shows it ("map", "evidence" or "clusters"), and under what words. The
        report's template places those without a section.
    needless
        Whether the report leaves it out, given the result as it is shown and the mask.
    masking
        Under a mask it is drawn from the "coarsened" result, takes the mask as its "own" keyword,
        or needs "none": it holds no location, and would be wrong if measured on coarse ones.
    """

    draw: Callable[..., Axes]
    lacks: Callable[[Clustering], str | None] | None = None
    section: str = ""
    heading: str = ""
    caption: str = ""
    needless: Callable[[Clustering, float | None], bool] | None = None
    masking: Literal["coarsened", "own", "none"] = "coarsened"
    takes_comparison: bool = False


FIGURES = {
    "plan": Figure(plan.plan, plan.lacks_plan, masking="own"),
    "section": Figure(
        section.section,
        section.lacks_section,
        "map",
        "Section",
        "The same rows seen from the side.",
        lambda shown, mask: mask is not None and shown.table.geometry.z.nunique() < 2,
        masking="own",
    ),
    "curve": Figure(curves.curve, curves.lacks_curve, masking="none"),
    "dendrogram": Figure(
        trees.dendrogram,
        trees.lacks_tree,
        "evidence",
        "The tree",
        "Branches that join early are alike. Any table gives a tree, with or without groups in it.",
        lambda shown, mask: not stratigraphy.lacks_zones(shown),  # The zones show the tree.
    ),
    "zones": Figure(
        stratigraphy.zones,
        stratigraphy.lacks_zones,
        "clusters",
        "Zones",
        "Each level in its order, with the borders between zones.",
    ),
    "silhouette": Figure(
        diagnostics.silhouette,
        diagnostics.lacks_silhouette,
        "evidence",
        "How well each row fits",
        "A width near 1 is a row deep inside its cluster, near 0 one on a border, and below 0 one "
        "that lies nearer to another. Wide silhouettes are no proof of groups: one cloud, cut in "
        "two, can average over 0.4.",
        masking="none",
    ),
    "biplot": Figure(
        biplots.biplot,
        biplots.lacks_biplot,
        "evidence",
        "The rows on two axes",
        "Rows that lie close are alike. Real groups have empty space between them, and clusters "
        "that only touch may be slices of one cloud. Groups can also lie apart along an axis that "
        "is not shown.",
    ),
    "pairs": Figure(
        provenance.pairs,
        provenance.lacks_pairs,
        "clusters",
        "Measurements in pairs",
        "Each ellipse should hold most of its group's members, if they form one cloud. Groups that "
        "overlap in one pair may lie apart in another.",
    ),
    "profiles": Figure(
        by_cluster.profiles, by_cluster.lacks_profiles, needless=lambda shown, mask: shown.k < 2
    ),
    "memberships": Figure(
        diagnostics.memberships,
        diagnostics.lacks_memberships,
        "evidence",
        "Memberships",
        "Each row is shared among the clusters, and is counted in the one that holds most of it.",
        masking="none",
    ),
    "weight_curve": Figure(
        curves.weight_curve,
        curves.lacks_weight_curve,
        "evidence",
        "The weight of location",
        "The rows were clustered again at each weight. A good weight is one at which the clusters "
        "have become much more compact on the ground, and fit the attributes only a little worse.",
        masking="none",
    ),
    "criterion": Figure(comparisons.criterion, takes_comparison=True),
    "percolation": Figure(curves.percolation, masking="none"),
    "ripley": Figure(curves.ripley, masking="none"),
    "similarity": Figure(matrices.similarity, masking="none"),
}

# Matplotlib's settings are the whole process's, so figures are rendered one at a time.
_rendering = Lock()


def applicable(result: Clustering) -> list[str]:
    """Which figures can be drawn from a result alone.

    Parameters
    ----------
    result
        A clustering.

    Returns
    -------
    list of str
    """
    return [name for name, figure in FIGURES.items() if figure.lacks and not figure.lacks(result)]


@documented
def render(
    name: str,
    result: Any,
    format: str,
    *,
    mask: float | None = None,
    comparison: Any = None,
    **options: Any,
) -> bytes:
    """Draw a figure with no display.

    The same result gives the same bytes, whatever matplotlib's settings are.

    Parameters
    ----------
    name
        The figure's function.
    result
        What that function takes: usually a clustering.
    format
        "png", "svg" or "pdf".
    comparison
        For "criterion": a comparison, or a column.
    options
        Keywords of any figure, such as `backdrop`. This one takes those that it has.

    Returns
    -------
    bytes
        The content of its file.
    """
    figure = choose(FIGURES, name, "figure")
    choose(FORMATS, format, "figure format")
    if (comparison is None) == figure.takes_comparison:
        raise InputError("The criterion figure needs a comparison, and no other figure takes one.")
    if "ordination" in options:  # The biplot calls it `method`.
        options["method"] = options.pop("ordination")
    known = {key for entry in FIGURES.values() for key in signature(entry.draw).parameters}
    for keyword in options:
        choose(dict.fromkeys(sorted(known - {"ax", "result"})), keyword, "keyword of a figure")
    taken = signature(figure.draw).parameters.keys() & options.keys()
    keywords = {key: options[key] for key in taken if options[key] is not None}
    keywords |= {} if comparison is None else {"comparison": comparison}
    if figure.masking == "own":
        keywords["mask"] = mask
    elif mask is not None and figure.masking == "coarsened":
        exact, result = result, masked(result, mask)
        label = keywords.get("label")
        if label is not None and match_column(exact.table, label) not in result.table:
            del keywords["label"]  # The mask has withheld it.
        columns = getattr(comparison, "columns", None)
        if columns and comparison.kind not in ("angle", "radiocarbon"):  # They may be coordinates.
            keywords["comparison"] = columns[0] if len(columns) == 1 else columns
    with _rendering, matplotlib.rc_context():
        matplotlib.rcdefaults()
        matplotlib.rcParams["font.sans-serif"] = ["DejaVu Sans", "Arial"]  # SVG lists them all.
        return as_bytes(figure.draw(result, ax=blank(), **keywords), format)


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


@documented
def save(ax: Axes, path: Pathish, *, overwrite: bool = False, dpi: float = DOTS_PER_INCH) -> Path:
    """Write the figure that holds `ax`, whole or not at all.

    Parameters
    ----------
    ax
        What a figure's function returned.
    path
        A file name that ends in .png, .svg or .pdf.
    dpi
        Dots per inch of a PNG, and of very many points in the other formats.

    Returns
    -------
    Path
        The file written.
    """
    if not isinstance(ax, Axes):
        raise InputError("save takes the Axes of a figure, as in save(plan(result), 'plan.pdf').")
    real_number(dpi, "dpi", least=10, most=2400)
    path = Path(path).expanduser()
    content = as_bytes(ax, path.suffix.lower().lstrip("."), dpi)
    with atomic(path, overwrite=overwrite) as scratch:
        scratch.write_bytes(content)
    return path
