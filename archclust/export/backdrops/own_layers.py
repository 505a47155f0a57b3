"""The user's own layers: trenches, walls, rivers or an orthophoto."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import cycle
from os import PathLike
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely
from pyproj.exceptions import ProjError

from archclust.data.columns import geometry_name
from archclust.data.coordinates.crs import crs_name
from archclust.data.readers.inputs import remember_input
from archclust.data.readers.layers import geopackage_layers
from archclust.data.readers.reading import existing_file, read_file, read_table
from archclust.errors import InputError
from archclust.export.backdrops.rasters import DRIVERS, Raster
from archclust.export.backdrops.window import Window
from archclust.features.spatial.projection import Shapes
from archclust.keywords import FileOptions
from archclust.notes import collecting

#: Dull, so that no layer is taken for a cluster.
COLORS = ("#8a857c", "#5f7f96", "#9c7b5b", "#6f8a6a", "#8d7490")
FILL_OPACITY = 0.1
WITHHELD = "The backdrop is left out, since it would give locations away."
#: A layer with more vertices in view is simplified further.
_MOST_VERTICES = 150_000


@dataclass(frozen=True, eq=False)
class Vectors:
    """A layer's shapes, and the ground that they cover."""

    name: str
    shapes: Shapes
    extent: Window

    def within(self, window: Window, tolerance: float) -> Shapes:
        """The single points, lines and polygons in a window, simplified."""
        parts = shapely.get_parts(shapely.get_parts(window.cut(self.shapes, self.extent.crs)))
        for factor in (1, 4, 16):
            simpler = shapely.simplify(parts, factor * tolerance)
            if shapely.get_num_coordinates(simpler).sum() <= _MOST_VERTICES:
                break
        return simpler


Backdrop = Vectors | Raster


def colored(backdrops: list[Backdrop]) -> Iterator[tuple[Backdrop, str]]:
    """From the bottom up, which is rasters first, each layer with the color of its lines."""
    yield from ((layer, COLORS[0]) for layer in backdrops if isinstance(layer, Raster))
    yield from zip((one for one in backdrops if isinstance(one, Vectors)), cycle(COLORS))


def read_backdrops(given: Any, table: Any) -> list[Backdrop]:
    """Read one layer or path, a list of them, or a dict by name. Each must lie near the rows."""
    if isinstance(given, Mapping):
        named = [(str(name), source) for name, source in given.items()]
    else:
        sources = given if isinstance(given, list | tuple) else [] if given is None else [given]
        named = [("", source) for source in sources]
    if named and geometry_name(table) is None:
        raise InputError("A backdrop needs a map, and this table has no locations.")
    with collecting():  # How a backdrop was read is no part of the analysis.
        layers = [
            layer
            for number, (name, source) in enumerate(named, 1)
            for layer in _layers(source, name, f"Backdrop {number}", table.crs)
        ]
    for layer in layers:
        _require_near(layer, table)
    return layers


def _layers(source: Any, name: str, unnamed: str, crs: Any) -> list[Backdrop]:
    if isinstance(source, Backdrop):
        return [source]
    if isinstance(source, str | PathLike):
        return _files_layers(existing_file(source), name, crs)
    if hasattr(source, "colorinterp"):  # An open dataset of rasterio.
        return [Raster.of(name or unnamed, source, crs)]
    if isinstance(source, shapely.Geometry):
        source = gpd.GeoSeries([source])
    if not isinstance(source, gpd.GeoDataFrame | gpd.GeoSeries):
        raise InputError(
            f"A backdrop is a layer, a shape, a raster or a path, not {type(source).__name__}."
        )
    return [_vectors(name or unnamed, source, crs)]


def _files_layers(path: Path, name: str, crs: Any) -> list[Backdrop]:
    suffix = path.suffix.lower()
    if suffix in DRIVERS:
        remember_input(path)
        return [Raster.of(name or path.stem, path, crs)]
    inner = geopackage_layers(path) if suffix == ".gpkg" else []
    if len(inner) > 1:
        return [_vectors(one, read_table(path, FileOptions(layer=one)), crs) for one in inner]
    layer = read_table(path, FileOptions(crs_given=crs is None))
    if geometry_name(layer) is None:
        layer = read_file(path, crs="local" if crs is None else None)
    if geometry_name(layer) is None:
        raise InputError(f"The backdrop {path.name} has no geometry.")
    if suffix == ".dxf" and "Text" in layer:  # Lettering comes as points, which look like finds.
        layer = layer[layer["Text"].isna() | (layer.geom_type != "Point")]
    return [_vectors(name or path.stem, layer, crs)]


def _vectors(name: str, layer: Any, crs: Any) -> Vectors:
    """`crs` is the table's. Where either has none, they are taken to share their grid."""
    shapes = shapely.force_2d(np.asarray(layer.geometry.array))
    shapes = shapes[np.isfinite(shapely.bounds(shapes)).all(axis=1)]
    if not len(shapes):
        raise InputError(f"The backdrop {name} has no shapes.")
    return Vectors(name, shapes, Window(crs and (layer.crs or crs), shapely.total_bounds(shapes)))


def _require_near(layer: Backdrop, table: gpd.GeoDataFrame) -> None:
    rows = Window(table.crs, table.total_bounds).widened(1)
    try:
        theirs = layer.extent.widened(0.1).bounds
        is_near = len(Window(layer.extent.crs, theirs).cut(_box(rows), rows.crs)) > 0
    except ProjError:
        is_near = False
    if not is_near:
        west, south, east, north = layer.extent.bounds
        raise InputError(
            f"The backdrop {layer.name} lies nowhere near the rows. It runs from {west:.8g}, "
            f"{south:.8g} to {east:.8g}, {north:.8g}, and its CRS was taken to be "
            f"{crs_name(layer.extent.crs)}. The rows' CRS is {crs_name(table.crs)}. Give both "
            "their CRS, or put them on the same grid."
        )


def _box(window: Window) -> Shapes:
    """The window as a shape. That of a single spot is a point."""
    return np.array([shapely.multipoints(window.bounds.reshape(2, 2)).envelope])
