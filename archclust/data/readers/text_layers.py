"""GeoJSON and KML. They can hold links, so they are parsed as plain JSON and XML, without GDAL."""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from shapely.errors import ShapelyError
from shapely.geometry import shape

from archclust.data.columns import unused_name
from archclust.data.coordinates.crs import parse_crs
from archclust.data.coordinates.locating import with_geometry
from archclust.data.readers.column_types import from_objects, with_numbers
from archclust.data.readers.layers import choose_layer
from archclust.errors import InputError
from archclust.notes import note

MALFORMED = (ShapelyError, ValueError, TypeError, KeyError, IndexError, AttributeError)


def read_geojson(text: str, crs_given: bool) -> gpd.GeoDataFrame:
    """Read a feature collection, one feature or one geometry."""
    try:
        document = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"This is not valid JSON ({error}).") from None
    keys = document.keys() if isinstance(document, dict) else ()
    if {"features", "geometry", "coordinates"}.isdisjoint(keys):
        raise InputError("This is JSON, but not GeoJSON: it has no features.")
    lone = document if "geometry" in document else {"geometry": document}
    features = document.get("features", [lone])
    records, shapes = [], []
    for number, feature in enumerate(features if isinstance(features, list) else [], start=1):
        try:
            own_id = {"id": feature["id"]} if "id" in feature else {}
            records.append(own_id | (feature.get("properties") or {}))
            shapes.append(shape(feature["geometry"]) if feature.get("geometry") else None)
        except MALFORMED as error:
            raise InputError(f"Feature {number} is not valid GeoJSON ({error}).") from None
    table = from_objects(pd.DataFrame(records, index=range(len(records)), dtype=object))
    return with_geometry(table, shapes, None if crs_given else _stated_crs(document.get("crs")))


def _stated_crs(member: Any) -> Any:
    if not member:
        return "EPSG:4326"
    try:
        name = member["properties"].get("name") or member["properties"]["code"]
    except MALFORMED:
        raise InputError("Its CRS has no name, and links are never followed. Give crs.") from None
    return "EPSG:4326" if str(name).endswith("CRS84") else parse_crs(name)


def read_kml(raw: bytes, layer: str | int | None) -> gpd.GeoDataFrame:
    """Read the placemarks of every folder, or of the folder that `layer` names."""
    try:
        root = ElementTree.fromstring(raw)
        placemarks = list(_placemarks(root, ""))
    except (ElementTree.ParseError, ValueError, LookupError, RecursionError) as error:
        raise InputError(f"This is not valid KML ({error}).") from None
    if not placemarks:
        raise InputError("It has no placemarks. Links to other files are never followed.")
    folders = list(dict.fromkeys(folder for folder, _ in placemarks))
    if layer is not None:
        folders = [choose_layer(folders, layer, "folder")]
        placemarks = [pair for pair in placemarks if pair[0] in folders]
    shapes = []
    for number, (_, placemark) in enumerate(placemarks, start=1):
        try:
            shapes.append(_kml_shape(placemark))
        except MALFORMED as error:
            raise InputError(f"Placemark {number} has faulty coordinates ({error}).") from None
    if not np.nan_to_num(shapely.get_coordinates(shapes, include_z=True)[:, 2]).any():
        shapes = list(shapely.force_2d(shapes))  # Google Earth writes 0 for "on the ground"
    fields = [_fields(placemark) for _, placemark in placemarks]
    table = with_numbers(pd.DataFrame(fields, index=range(len(fields))))
    if len(folders) > 1:
        name = unused_name("folder", table.columns)
        table[name] = [folder for folder, _ in placemarks]
        note("kml_folders", name=name)
    return with_geometry(table, shapes, "EPSG:4326")


def _placemarks(parent: Element, folder: str) -> Iterator[tuple[str, Element]]:
    for child in parent:
        if child.tag.endswith("Placemark"):
            yield folder, child
        elif child.tag.endswith(("Folder", "Document")):
            yield from _placemarks(child, child.findtext("{*}name") or folder)


def _fields(placemark: Element) -> dict[str, str | None]:
    fields = {
        tag: text for tag in ("name", "description") if (text := placemark.findtext("{*}" + tag))
    }
    extended = {
        data.get("name", ""): data.findtext("{*}value") for data in placemark.iterfind(".//{*}Data")
    }
    extended |= {data.get("name", ""): data.text for data in placemark.iterfind(".//{*}SimpleData")}
    return fields | {name: text or None for name, text in extended.items()}


def _kml_shape(placemark: Element) -> shapely.Geometry | None:
    def positions(element: Element) -> list[list[float]]:
        text = element.findtext(".//{*}coordinates", "").replace(", ", ",")
        return [[float(value) for value in position.split(",")] for position in text.split()]

    points = [shapely.Point(*positions(e)) for e in placemark.iterfind(".//{*}Point")]
    lines = [shapely.LineString(positions(e)) for e in placemark.iterfind(".//{*}LineString")]
    polygons = [
        shapely.Polygon(
            positions(element.findall("{*}outerBoundaryIs")[0]),
            [positions(ring) for ring in element.iterfind("{*}innerBoundaryIs/{*}LinearRing")],
        )
        for element in placemark.iterfind(".//{*}Polygon")
    ]
    parts = points + lines + polygons
    if len(parts) < 2:
        return parts[0] if parts else None
    kinds = {
        shapely.MultiPoint: points,
        shapely.MultiLineString: lines,
        shapely.MultiPolygon: polygons,
    }
    several = next(
        (kind for kind, own in kinds.items() if own == parts), shapely.GeometryCollection
    )
    return several(parts)
