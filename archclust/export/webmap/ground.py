"""What a web map shows beneath the finds, as JSON values: geography and the user's own layers."""

from base64 import b64encode
from io import BytesIO

import numpy as np
import shapely
from pyproj import CRS

from archclust.export.backdrops import geography, own_layers
from archclust.export.backdrops.own_layers import Backdrop
from archclust.export.backdrops.rasters import Raster
from archclust.export.backdrops.window import Window, plane_crs
from archclust.export.webmap.locations import LAST_LATITUDE, Json, WebProjection, geojson
from archclust.features.spatial.projection import EARTH_RADIUS, Shapes

#: Layers reach this share of the first view beyond it, for the reader who pans or zooms out.
_MARGIN = 1.0
#: Shapes are kept to about one in so many steps across the first view.
_GEOGRAPHY_STEPS, _OWN_STEPS = 1500, 20_000
_PIXELS = 2048
_METRES_IN_A_DEGREE = np.radians(EARTH_RADIUS)


def ground_data(
    frame: WebProjection, view: Json, backdrops: list[Backdrop], borders: bool, mask: float | None
) -> Json:
    """The layers, from the bottom up, and what the legend must say of them."""
    first = _window(frame, np.array(view["first"])[:, ::-1])
    window, layers, notes = first.widened(_MARGIN), [], []
    if frame.kind == "degrees":
        window.bounds[1::2] = np.clip(window.bounds[1::2], -LAST_LATITUDE, LAST_LATITUDE)
    if backdrops and mask is not None:
        backdrops, notes = [], [own_layers.WITHHELD]
    for layer, color in own_layers.colored(backdrops):
        if isinstance(layer, Raster):
            drawn = _image(frame, window, layer)
        else:
            tolerance = first.side / _OWN_STEPS
            shapes = _collection(frame, layer.within(window, tolerance), tolerance)
            drawn = shapes and {"shapes": shapes, "color": color, "fill": own_layers.FILL_OPACITY}
        if drawn:
            layers.append({"name": layer.name, **drawn})
    found = None if frame.kind == "local" else _geography(frame, first, window, borders)
    return {"geography": found, "backdrops": layers, "ground_notes": notes}


def _window(frame: WebProjection, corners: np.ndarray) -> Window:
    """Two corners on the map, as a window."""
    if frame.kind == "local":
        corners = (corners * frame.orientation.signs)[:, frame.orientation.order]
        return Window(frame.projection.crs, np.sort(corners, axis=0).ravel())
    crs = plane_crs(frame.projection) if frame.kind == "polar" else CRS.from_epsg(4326)
    return Window(crs, corners.ravel())


def _collection(frame: WebProjection, shapes: Shapes, tolerance: float) -> Json | None:
    """A window's shapes as one geometry on the map."""
    if not len(shapes):
        return None
    shapes = frame.shapes(shapes) if frame.kind == "local" else shapes
    decimals = int(np.ceil(-np.log10(tolerance / 2)))
    return geojson(np.array([shapely.geometrycollections(shapes)]), max(decimals, 0))[0]


def _geography(frame: WebProjection, first: Window, window: Window, borders: bool) -> Json | None:
    metres = first.side
    if frame.kind == "degrees":
        west, south, east, north = first.bounds
        across = (east - west) * np.cos(np.radians((south + north) / 2))
        metres = max(across, north - south) * _METRES_IN_A_DEGREE
    tolerance = first.side / _GEOGRAPHY_STEPS
    if (found := geography.geography(window, metres, tolerance, borders)) is None:
        return None
    shore = {"color": geography.SHORE, "weight": 0.8}
    styles = [
        {"color": geography.BORDER, "weight": 1},
        shore,
        shore | {"fillColor": geography.WATER, "fillOpacity": 1},
    ]
    layers = [_collection(frame, shapes, tolerance) for shapes in reversed(found)]
    return {
        "layers": [[shapes, style] for shapes, style in zip(layers, styles, strict=True) if shapes],
        "credit": f"Base map: {geography.CREDIT}",
        "least_view": max(geography.LEAST_VIEW, metres / 25),
    }


def _image(frame: WebProjection, window: Window, layer: Raster) -> Json | None:
    """A raster in the projection of the map, since Leaflet only stretches it."""
    from PIL import Image

    if frame.kind == "degrees":
        mercator = CRS(proj="merc", lon_0=window.bounds[::2].mean(), R=EARTH_RADIUS)
        own = Window(window.crs, window.bounds.copy())
        own.bounds[::2] = np.clip(own.bounds[::2], *own.bounds[::2].mean() + np.array([-179, 179]))
        picture = layer.picture(Window(mercator, own.bounds_in(mercator)), _PIXELS)
    else:
        picture = layer.picture(window, _PIXELS)
    if picture is None:
        return None
    pixels, corners = picture.pixels, picture.bounds.reshape(2, 2)
    if frame.kind == "degrees":
        corners = Window(mercator, picture.bounds).bounds_in(window.crs).reshape(2, 2)
        corners[:, 0] += 360 * np.round((window.bounds[::2].mean() - corners[:, 0].mean()) / 360)
    elif frame.kind == "local":
        across, up = frame.orientation.signs.astype(int)
        rising = pixels[::-1].swapaxes(0, 1) if frame.orientation.order[0] else pixels[::-1]
        pixels, corners = rising[::-up, ::across], np.sort(frame.points(corners), axis=0)
    Image.fromarray(pixels).save(content := BytesIO(), "WEBP", quality=85, method=2)
    return {
        "image": f"data:image/webp;base64,{b64encode(content.getvalue()).decode()}",
        "bounds": corners[:, ::-1].tolist(),
    }
