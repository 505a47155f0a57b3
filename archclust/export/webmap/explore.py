"""The interactive map: one file that works offline."""

from collections.abc import Hashable, Iterable
from html import escape
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from archclust.errors import InputError
from archclust.export.webmap.content import MapOptions, map_data
from archclust.export.webmap.locations import Json
from archclust.options import documented
from archclust.wording import suggestion

if TYPE_CHECKING:
    import folium

Names = Hashable | Iterable[Any]

#: The basemaps on offer, with their names in xyzservices.
BASEMAPS = {
    "Gray (Esri)": "Esri.WorldGrayCanvas",
    "Topographic (Esri)": "Esri.WorldTopoMap",
    "Relief (OpenTopoMap)": "OpenTopoMap",
    "Satellite (Esri)": "Esri.WorldImagery",
}


@documented
def explore(
    result: Any,
    *,
    compare: Names = (),
    popup: Names = (),
    mask: float | None = None,
    tiles: Any = None,
    backdrop: Any = None,
    borders: bool = False,
    label: Hashable | None = None,
    color_by: Hashable | None = None,
    grid_unit: str | None = None,
) -> "folium.Map":
    """Map the clusters, in a page that needs no network.

    The page holds each row's location, its id, its site's name, the columns analysed and those
    named here.

    Parameters
    ----------
    result
        A clustering of a table with geometry, or what `cluster_each` or `hot_spots` returned.
    compare
        Columns, or results of `compare`, that the reader can color the map by.
    label
        A column of names, by which the reader can search for a row.
    tiles
        A basemap to show at once: a name that folium knows, a URL with ``{z}/{x}/{y}``, or a
        `folium.TileLayer`. Its server learns which area is looked at. Without it, no tile is
        fetched until the reader picks a basemap.

    Returns
    -------
    folium.Map
        It shows in a notebook, takes further layers, and is written with ``.save(path)``.

    Examples
    --------
    >>> import archclust as ac, geopandas as gpd
    >>> finds = gpd.GeoDataFrame(geometry=gpd.points_from_xy([0, 1, 8, 9], [0, 1, 8, 9]))
    >>> ac.explore(ac.cluster(finds, k=2)).get_bounds()
    [[0.0, 0.0], [9.0, 9.0]]
    """
    options = MapOptions(compare, popup, mask, tiles, backdrop, borders, label, color_by, grid_unit)
    return web_map(map_data(result, options), tiles)


def web_map(data: Json, tiles: Any) -> "folium.Map":
    """The folium map of what `map_data` gathered."""
    from archclust.export.webmap.page import OfflineMap

    basemaps = []
    if data["view"]["frame"] == "degrees":
        basemaps = [_basemap(tiles)] if tiles is not None else []
        basemaps += [_basemap(provider) | {"name": name} for name, provider in BASEMAPS.items()]
    elif tiles is not None:
        raise InputError(
            "No basemap fits a local grid, or the ground near a pole. Leave tiles out, or read "
            "the table with its crs."
        )
    return OfflineMap(data | {"basemaps": basemaps, "basemap": int(tiles is not None)})


def _basemap(tiles: Any) -> Json:
    """The name, URL and Leaflet options of a tile layer."""
    import folium
    from folium.utilities import camelize

    is_url = isinstance(tiles, str) and "{z}" in tiles
    name = (urlsplit(tiles).hostname or "Own tiles") if is_url else getattr(tiles, "name", tiles)
    if isinstance(tiles, folium.TileLayer):
        layer, name = tiles, tiles.layer_name
    else:
        try:
            layer = folium.TileLayer(tiles, attr=escape(name) if is_url else None)
        except (ValueError, AttributeError) as error:
            raise InputError(
                f"tiles={tiles!r} is no basemap that works without a key."
                f"{suggestion(tiles, BASEMAPS.values())} Give a name such as OpenTopoMap, a URL "
                "with {z}/{x}/{y}, or a folium.TileLayer."
            ) from error
    options = {camelize(key): value for key, value in layer.options.items()}
    is_osm = (urlsplit(layer.tiles).hostname or "").endswith("openstreetmap.org")
    return {"name": str(name), "url": layer.tiles, "options": options, "needs_site": is_osm}
