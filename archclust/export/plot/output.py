"""Figures as files: the same bytes for the same figure, on any run."""

from io import BytesIO
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.text import Text

from archclust.errors import InputError, choose, real_number
from archclust.export.files import Pathish, atomic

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
