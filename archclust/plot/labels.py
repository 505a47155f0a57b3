"""Names written beside points, each where it hides least."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from archclust.core import Floats
from archclust.plot import canvas
from archclust.plot.canvas import Style

#: Of more names than this, the first are tried.
MOST_LABELS = 400
_TURNS = np.radians([0, 30, -30, 60, -60, 90, -90, 135, -135, 180])
_REACHES = (0.04, 0.12, 0.22, 0.35, 0.5)
_CLASH = 10.0


def write_labels(
    ax: Axes,
    names: Sequence[object],
    anchors: Floats,
    obstacles: Floats,
    angles: Floats | None = None,
    size: float = canvas.SMALL,
) -> int:
    """Put each name at the nearest place that is inside the frame and clear of other marks.

    With `angles`, each starts looking in its own direction and all are written. Otherwise those
    that find no room are left out. Returns how many were.
    """
    frame, ends = np.array(canvas.inches(ax)), canvas.to_inches(ax, anchors[:MOST_LABELS])
    marks = canvas.to_inches(ax, obstacles[:: len(obstacles) // 1500 + 1])
    turns, reaches = np.tile(_TURNS, len(_REACHES)), np.repeat(_REACHES, len(_TURNS))
    earlier = canvas.to_inches(ax, np.reshape([text.get_position() for text in ax.texts], (-1, 2)))
    taken, written = np.vstack([ends, earlier]), 0
    halves = np.vstack([np.full_like(ends, 0.02), np.full_like(earlier, 0.08)])
    style: Style = canvas.TEXT | {"size": size, "ha": "center", "va": "center_baseline"}
    for position, (name, end) in enumerate(zip(names, ends, strict=False)):
        text = canvas.shortened(name, 26)
        half = np.array([0.029 * canvas.text_length(text) + 0.02, 0.055]) * size / canvas.SMALL
        around = turns + (0.5 if angles is None else angles[position])
        directions = np.column_stack([np.cos(around), np.sin(around)])
        starts = end + directions * reaches[:, None]
        options = starts + half * np.clip(1.6 * directions, -1, 1)
        clashes = (np.abs(options[:, None] - taken) < half + halves).all(axis=2).sum(axis=1)
        hidden = (np.abs(options[:, None] - marks) < half + 0.02).all(axis=2).sum(axis=1)
        outside = ((options < half) | (options > frame - half)).any(axis=1)
        cost = _CLASH * (clashes + outside) + 0.3 * np.minimum(hidden, 4) + 3 * reaches
        best = int((cost + 0.1 * np.abs(turns)).argmin())
        if angles is None and cost[best] >= _CLASH:
            continue
        taken, halves = np.vstack([taken, options[best]]), np.vstack([halves, half])
        x, y = canvas.from_inches(ax, options[best])
        ax.text(x, y, text, zorder=5, in_layout=False, bbox=canvas.PAPER, **style)
        if reaches[best] > 0.1:
            leader = canvas.from_inches(ax, np.array([end, starts[best]]))
            ax.plot(*leader.T, color=canvas.INK, linewidth=0.35, zorder=2.9)
        written += 1
    return len(names) - written
