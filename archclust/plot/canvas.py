"""The axes of a figure: their size, their panels, and text that shows as typed."""

import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any
from weakref import WeakSet

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.gridspec import GridSpec
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, MaxNLocator
from matplotlib.transforms import Bbox

from archclust.core import Floats
from archclust.errors import InputError

INK, GRAY, FAINT = "#222222", "#707070", "#e2e2e2"
#: Type sizes in points, for a figure printed at its own size.
NORMAL, SMALL = 8.0, 7.0
MARGIN_INCHES = 0.08
#: For letters that the figure's own font lacks: the fonts of Linux, Windows and macOS, by script.
FALLBACK_FONTS = (
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Noto Sans", "WenQuanYi Zen Hei"),
    *("Noto Sans Devanagari", "Noto Sans Thai", "Noto Sans Ethiopic", "Noto Sans Arabic"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Nirmala UI", "Leelawadee UI", "Ebrima"),
    *("Segoe UI Historic", "Hiragino Sans GB", "Apple SD Gothic Neo", "Arial Unicode MS"),
)

#: Keywords for one of matplotlib's artists.
Style = dict[str, Any]
#: Small type within a drawing.
TEXT: Style = {"size": SMALL, "color": INK}
#: The box behind words that stand on a drawing.
PAPER: Style = {"facecolor": "white", "edgecolor": "none", "alpha": 0.7, "pad": 0.5}

_unsized: "WeakSet[Axes]" = WeakSet()


def blank() -> Axes:
    """Axes that pyplot knows nothing of, whose figure `drawing` will size."""
    ax = FigureCanvasAgg(Figure()).figure.add_subplot()
    _unsized.add(ax)
    return ax


@contextmanager
def drawing(ax: Axes | None, width: float, height: float) -> Iterator[Axes]:
    """Yield the user's axes, or new ones of so many inches, whose figure then fits its labels."""
    if not isinstance(ax, Axes | None):
        raise InputError(f"ax must be one matplotlib Axes, not {type(ax).__name__}.")
    is_ours = ax is None or ax in _unsized
    if ax is None:
        from matplotlib import pyplot

        ax = pyplot.figure(layout="none").add_subplot()
    figure: Any = ax.figure
    _unsized.discard(ax)
    if is_ours:
        figure.set_size_inches(width, height)
        figure.subplots_adjust(0, 0, 1, 1)
    others = [other for other in figure.axes if other is not ax]
    _style(ax)
    yield ax
    panels = [panel for panel in figure.axes if panel not in others]
    for panel in panels:
        for text in panel.findobj(Text):
            _show_as_typed(text)
    if is_ours:
        _fit_figure(figure)
    elif figure.figure.get_layout_engine() is None:
        _make_room_for_legend(panels)


def split(ax: Axes, shares: Sequence[float], *, across: bool, spacing: float) -> list[Axes]:
    """Divide the room of `ax` among panels, of which it becomes the first."""
    if across:
        return grid(ax, 1, len(shares), width_ratios=shares, wspace=spacing)
    return grid(ax, len(shares), 1, height_ratios=shares, hspace=spacing)


def grid(ax: Axes, rows: int, columns: int, **spacing: Any) -> list[Axes]:
    """As `split`, into rows of panels. `spacing` has the keywords of a `GridSpec`."""
    figure: Any = ax.figure
    left, bottom, right, top = ax.get_position().extents
    room = ax.get_subplotspec() or GridSpec(1, 1, figure, left, bottom, right, top)[0]
    cells = room.subgridspec(rows, columns, **spacing)
    ax.set_subplotspec(cells[0])
    return [ax, *(_style(figure.add_subplot(cells[part])) for part in range(1, rows * columns))]


def inches(ax: Axes) -> tuple[float, float]:
    """The width and height of the plotting area."""
    return ax.bbox.width / ax.figure.dpi, ax.bbox.height / ax.figure.dpi


def set_equal_view(ax: Axes, corners: Floats, foot: float = 0.0, aspect: float = 1.0) -> float:
    """Fill the axes with a view that holds two corners, above a free `foot` of so many inches.

    A unit of y is drawn `aspect` times as long as one of x. Returns the units of x in an inch.
    """
    size, scales = np.array(inches(ax)), np.array([1, aspect])
    strip = np.array([0, min(foot, size[1] / 3)])
    per_inch = np.max(np.ptp(corners, axis=0) * scales / (size - strip)) / scales
    low = corners.mean(axis=0) - per_inch * (size + strip) / 2
    high = low + per_inch * size
    ax.set(xlim=(low[0], high[0]), ylim=(low[1], high[1]), aspect=aspect)
    return float(per_inch[0])


def per_inch(ax: Axes) -> Floats:
    """The change in x for an inch to the right, and in y for an inch upward."""
    return np.diff([ax.get_xlim(), ax.get_ylim()]).ravel() / inches(ax)


def to_inches(ax: Axes, points: Floats) -> Floats:
    """Points as inches from the lower left corner of the plotting area."""
    return (points - [ax.get_xlim()[0], ax.get_ylim()[0]]) / per_inch(ax)


def from_inches(ax: Axes, points: Floats) -> Floats:
    return points * per_inch(ax) + [ax.get_xlim()[0], ax.get_ylim()[0]]


def text_length(text: str) -> int:
    """A text's length in letters, of which a Chinese character takes two."""
    return len(text) + sum(unicodedata.east_asian_width(character) == "W" for character in text)


def shortened(name: object, most: int = 32) -> str:
    """A name on one line. One that is too long loses its middle, since names differ at the ends."""
    # Control characters and the like have no glyph, and are not allowed in SVG.
    text = " ".join(str(name).split())
    text = "".join(c for c in text if unicodedata.category(c) not in ("Cc", "Cs", "Cn"))
    if text_length(text) <= most:
        return text
    most = most * len(text) // text_length(text)
    return f"{text[: most - most // 3 - 1]}…{text[-(most // 3) :]}"


def number(value: float, digits: int = 3) -> str:
    """A number to so many significant digits, with all of its whole part."""
    if abs(value) >= 10 ** (digits - 1):
        text = f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.0f}"
    else:
        text = f"{value:.{digits}g}"
    return text.replace("-", "−")


def round_down(value: float) -> float:
    """The largest of 1, 2 or 5 times a power of ten that does not exceed `value`."""
    power = 10 ** np.floor(np.log10(value))
    return float(max(step for step in (1, 2, 5) if step * power <= value * (1 + 1e-9)) * power)


def plain_numbers(axis: Any, ticks: int = 6, *, whole: bool = False, grouped: bool = True) -> None:
    """Label an axis with round numbers written in full, never as an offset or a power of ten."""

    def label(value: float, _: int) -> str:
        comma = "," if grouped and max(map(abs, axis.get_view_interval())) > 100_000 else ""
        return f"{value + 0.0:{comma}.12g}".replace("-", "−")

    least = 1 if whole else 2  # One tick gives no scale, but a count may have only one value.
    axis.set_major_locator(
        MaxNLocator(ticks, steps=[1, 2, 5, 10], integer=whole, min_n_ticks=least)
    )
    axis.set_major_formatter(FuncFormatter(label))


def name_ticks(axis: Any, places: Iterable[float], names: Iterable[str], **style: Any) -> None:
    """Write names along an axis, without tick marks."""
    axis.set_tick_params(length=0)
    axis.set_ticks(list(places), list(names), **style)


def spaced(places: Iterable[float], least: float) -> list[int]:
    """Which places to label so that none is within `least` of another. Earlier ones win."""
    kept: dict[int, float] = {}
    for position, place in enumerate(places):
        if all(abs(place - other) >= least for other in kept.values()):
            kept[position] = place
    return list(kept)


def box(left: float, right: float, low: float, high: float) -> list[tuple[float, float]]:
    """The corners of a rectangle."""
    return [(left, low), (right, low), (right, high), (left, high)]


def write_caption(ax: Axes, caption: str) -> None:
    """Explain a figure in small type beneath it, and beneath the name of its axis."""
    ax.annotate(
        textwrap.fill(caption, max(int(inches(ax)[0] * 18), 48)),
        (0, 0),
        (0, -31 if ax.get_xlabel() else -6),
        xycoords="axes fraction",
        textcoords="offset points",
        size=SMALL,
        color=GRAY,
        va="top",
    )


def frame(ax: Axes) -> None:
    ax.spines[:].set_visible(True)


def _style(ax: Axes) -> Axes:
    ax.spines[["top", "right"]].set_visible(False)
    ax.spines[:].set(linewidth=0.6, color=INK)
    ax.tick_params(labelsize=SMALL, width=0.6, length=2.5, pad=2.5, colors=INK)
    for label in (ax.xaxis.label, ax.yaxis.label):
        label.set(size=NORMAL, color=INK)
    return ax


def _show_as_typed(text: Text) -> None:
    text.set_parse_math(False)
    text.set_usetex(False)
    typed = text.get_text()
    if typed.isascii():
        return
    own = font_manager.get_font(font_manager.findfont(text.get_fontproperties()))
    if not all(c == "\n" or own.get_char_index(ord(c)) for c in typed):
        installed = font_manager.get_font_names()
        text.set_fontfamily(
            [*text.get_fontfamily(), *(n for n in FALLBACK_FONTS if n in installed)]
        )


def _fit_figure(figure: Figure) -> None:
    """Grow the figure around its plotting area. Measuring once is far quicker than a layout."""
    size = figure.get_size_inches()
    boxes = [extent for ax in figure.axes if (extent := ax.get_tightbbox())]
    low, high = Bbox.union(boxes).get_points() / figure.dpi
    low, high = np.minimum(low, 0) - MARGIN_INCHES, np.maximum(high, size) + MARGIN_INCHES
    figure.set_size_inches(*(high - low))
    figure.subplots_adjust(*(-low / (high - low)), *((size - low) / (high - low)))


def _make_room_for_legend(panels: list[Axes]) -> None:
    """Narrow the panels, so that a legend beside them stays in the room that the user gave."""
    legends = [legend for panel in panels if (legend := panel.get_legend())]
    if not legends:
        return
    room = Bbox.union([panel.get_position(original=True) for panel in panels])
    needed = max(legend.get_window_extent().x1 - legend.axes.bbox.x1 for legend in legends)
    needed = max(needed, 0)
    share = max(1 - needed / (room.width * panels[0].figure.bbox.width), 0.4)
    for panel in panels:
        left, bottom, width, height = panel.get_position(original=True).bounds
        panel.set_position((room.x0 + (left - room.x0) * share, bottom, width * share, height))
