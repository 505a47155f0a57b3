"""What a plan shows beneath the finds: water and borders, and the user's own layers."""

import numpy as np
import shapely
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.image import AxesImage
from matplotlib.patches import Patch

from archclust.export.backdrops import geography
from archclust.export.backdrops.own_layers import FILL_OPACITY, Backdrop, Vectors, colored
from archclust.export.backdrops.rasters import Raster
from archclust.plot import canvas, symbols
from archclust.plot.canvas import Style
from archclust.plot.maps.layers import BENEATH, add_shapes
from archclust.plot.maps.view import View

#: The steps across a map that print can tell apart.
_DOTS = 1500
#: Layers are cut a little outside the frame, so that the cut does not show.
_OVERHANG = 0.02


def draw_geography(ax: Axes, view: View, borders: bool) -> list[symbols.Entry]:
    """Seas, lakes and rivers, if the map is regional. Returns their credit."""
    window = view.window(ax).widened(_OVERHANG)
    metres = np.max(np.abs(np.diff([ax.get_xlim(), ax.get_ylim()]).ravel()) * view.units)
    found = geography.geography(window, metres, window.side / _DOTS, borders)
    if found is None:
        return []
    water, rivers, lines = map(view.ordered, found)
    shore: Style = {"edgecolor": geography.SHORE, "linewidth": 0.45}
    border: Style = {"color": geography.BORDER, "linewidth": 0.6}
    add_shapes(ax, lines, 5 * BENEATH, **border)
    add_shapes(ax, rivers, 4 * BENEATH, **shore)
    add_shapes(ax, water, 3 * BENEATH, facecolor=geography.WATER, **shore)
    entries = [symbols.key("Border, 1990s", **border)] if len(lines) else []
    return [*entries, symbols.remark(f"Base map: {geography.CREDIT}")]


def draw_backdrops(ax: Axes, view: View, layers: list[Backdrop]) -> list[symbols.Entry]:
    """Each layer that reaches into the view."""
    entries = []
    for layer, color in colored(layers):
        if isinstance(layer, Raster):
            _draw_raster(ax, view, layer)
        else:
            entries += _draw_vectors(ax, view, layer, color)
    return entries


def _draw_raster(ax: Axes, view: View, layer: Raster) -> None:
    if (picture := layer.picture(view.window(ax), _DOTS)) is None:
        return
    order = view.orientation.order
    rising = picture.pixels[::-1]
    (left, right), (bottom, top) = picture.bounds.reshape(2, 2).T[order]
    image = AxesImage(
        ax, origin="lower", extent=(left, right, bottom, top), interpolation="none", zorder=BENEATH
    )
    image.set_data(rising.swapaxes(0, 1) if order[0] else rising)
    ax.add_image(image)
    image.set(clip_path=ax.patch, in_layout=False)


def _draw_vectors(ax: Axes, view: View, layer: Vectors, color: str) -> list[symbols.Entry]:
    window = view.window(ax).widened(_OVERHANG)
    shapes = view.ordered(layer.within(window, window.side / (2 * _DOTS)))
    if not len(shapes):
        return []
    dimensions, name = shapely.get_dimensions(shapes), canvas.shortened(layer.name)
    area: Style = {"facecolor": to_rgba(color, FILL_OPACITY), "edgecolor": color, "linewidth": 0.5}
    dot: Style = {"color": color, "marker": "+", "markersize": 3.5, "linestyle": "none"}
    add_shapes(ax, shapes, BENEATH / 2, **area)
    if len(points := shapely.get_coordinates(shapes[dimensions == 0])):
        is_image = len(points) > symbols.MOST_VECTOR_SYMBOLS
        ax.plot(*points.T, zorder=BENEATH / 2, markeredgewidth=0.6, rasterized=is_image, **dot)
    commonest = np.bincount(dimensions).argmax()
    if commonest == 2:
        return [(Patch(**area), name)]
    return [
        symbols.key(name, color=color, linewidth=0.8) if commonest else symbols.key(name, **dot)
    ]
