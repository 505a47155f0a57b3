"""The colors, symbols and names that clusters have in every figure, map and layer."""

from functools import cache
from itertools import cycle, islice, product
from typing import TYPE_CHECKING

import numpy as np

from archclust.core import Floats

if TYPE_CHECKING:
    from archclust.result import Clustering

NOISE_COLOR = "#8c8c8c"
LEFT_OUT_COLOR = "#cccccc"
DISTINCT_COLORS = 100
#: Matplotlib's marker codes, and the same shapes as QGIS calls them.
QGIS_SHAPES = {
    "o": "circle",
    "s": "square",
    "^": "triangle",
    "D": "diamond",
    "P": "cross_fill",
    "p": "pentagon",
    "*": "star",
}

# Okabe and Ito's colors, without their yellow, which is lost on white, and their black.
_FIRST_COLORS = ("#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9")
# Linear RGB as seen with all cones, with protanopia and with deuteranopia (Viénot et al. 1999).
_VISIONS = np.array(
    [
        np.eye(3),
        [[0.1124, 0.8876, 0], [0.1124, 0.8876, 0], [0.0040, -0.0040, 1]],
        [[0.2928, 0.7072, 0], [0.2928, 0.7072, 0], [-0.0223, 0.0223, 1]],
    ]
)
# The two matrices of the Oklab color space (Ottosson 2020).
_CONES = np.array([[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.63]])
_OPPONENTS = np.array(
    [[0.2105, 0.7936, -0.0041], [1.978, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]
)


def colors(k: int) -> list[str]:
    """The colors of clusters 1 to `k`. A cluster's color does not depend on `k`.

    The first six are Okabe and Ito's. Each later one is the farthest from all before it, with and
    without red-green color blindness. After 100 they repeat.
    """
    return list(islice(cycle(_FIRST_COLORS if k <= len(_FIRST_COLORS) else _palette()), k))


def markers(k: int) -> list[str]:
    """Matplotlib's marker codes for clusters 1 to `k`; `QGIS_SHAPES` translates them."""
    return list(islice(cycle(QGIS_SHAPES), k))


def cluster_names(result: "Clustering") -> list[str]:
    """What each cluster is called in a legend."""
    return list(result.names or (f"Cluster {number}" for number in range(1, result.k + 1)))


def _appearance(codes: list[str]) -> Floats:
    """Oklab coordinates, by kind of vision and color."""
    rgb = np.array([list(bytes.fromhex(code[1:])) for code in codes]) / 255
    linear = np.where(rgb > 0.04045, ((rgb + 0.055) / 1.055) ** 2.4, rgb / 12.92)
    seen = np.clip(linear @ _VISIONS.transpose(0, 2, 1), 0, 1)
    return np.cbrt(seen @ _CONES.T) @ _OPPONENTS.T


@cache
def _palette() -> list[str]:
    grid = ["#" + bytes(rgb).hex() for rgb in product(range(0, 256, 17), repeat=3)]
    candidates = _appearance(grid)
    lightness, chroma = candidates[0, :, 0], np.hypot(*candidates[0, :, 1:].T)
    usable = (lightness > 0.36) & (lightness < 0.78) & (chroma > 0.07) & (chroma < 0.19)

    def gaps(code: str) -> Floats:
        return np.linalg.norm(candidates - _appearance([code]), axis=2).min(axis=0)

    chosen = list(_FIRST_COLORS)
    nearest = usable * np.min([gaps(code) for code in (*chosen, NOISE_COLOR, LEFT_OUT_COLOR)], 0)
    while len(chosen) < DISTINCT_COLORS:
        chosen.append(grid[nearest.argmax()])
        nearest = np.minimum(nearest, gaps(chosen[-1]))
    return chosen
