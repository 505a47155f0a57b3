"""The QML styles with which QGIS opens a layer already colored."""

from xml.etree.ElementTree import Element, SubElement, tostring

import geopandas as gpd
import numpy as np
import shapely

from archclust.analyses.hot_spots import SPOTS
from archclust.export import legends
from archclust.result import Clustering

#: Beyond this a legend is of no use, and slows QGIS down. The smaller clusters are then gray.
MOST_CATEGORIES = 1000
_SYMBOLS = (("marker", "SimpleMarker"), ("line", "SimpleLine"), ("fill", "SimpleFill"))
_WHITE, _INK = "255,255,255,255", "35,35,35,255"


#: A class's value, label, color and marker. QGIS gives an empty value all the other rows.
Category = tuple[str, str, str, str]


def cluster_style(name: str, layer: gpd.GeoDataFrame, result: Clustering) -> str:
    """The style of "members", "centers", "outlines" or "radii"."""
    return _style(name, layer, "cluster", _categories(result, name))


def _style(name: str, layer: gpd.GeoDataFrame, column: str, classes: list[Category]) -> str:
    dimensions = shapely.get_dimensions(layer.geometry.to_numpy())
    dimension = int(np.bincount(dimensions[dimensions >= 0], minlength=1).argmax())
    dimension = 2 if name in ("outlines", "radii") else dimension
    root = Element("qgis", version="3.22.0", styleCategories="Symbology|Labeling")
    renderer = SubElement(root, "renderer-v2", type="categorizedSymbol", attr=column)
    categories, symbols = SubElement(renderer, "categories"), SubElement(renderer, "symbols")
    symbol_type, symbol_class = _SYMBOLS[dimension]
    for position, (value, label, color, marker) in enumerate(classes):
        key = str(position)
        SubElement(categories, "category", value=value, label=label, symbol=key, render="true")
        symbol = SubElement(symbols, "symbol", name=key, type=symbol_type, alpha="1")
        part = SubElement(symbol, "layer", {"class": symbol_class, "enabled": "1"})
        options = SubElement(part, "Option", type="Map")
        for option, setting in _look(name, dimension, color, marker, len(layer)).items():
            SubElement(options, "Option", name=option, value=setting, type="QString")
    if name == "centers":
        _add_numbers(root)
    return tostring(root, encoding="unicode")


def spot_style(name: str, layer: gpd.GeoDataFrame) -> str:
    """The style of a layer of hot and cold spots."""
    sizes = layer["spot"].value_counts()
    classes = [
        (spot, f"{title} ({sizes[spot]:,})", color, marker)
        for spot, (title, color, marker) in SPOTS.items()
        if spot in sizes
    ]
    return _style(name, layer, "spot", classes)


def _categories(result: Clustering, name: str) -> list[Category]:
    k = min(result.k, MOST_CATEGORIES)
    values = [str(number) for number in range(1, k + 1)]
    labels = legends.cluster_names(result)[:k]
    if name == "members":
        labels = [f"{label} ({size:,})" for label, size in zip(labels, result.sizes, strict=False)]
    categories = list(zip(values, labels, legends.colors(k), legends.markers(k), strict=True))
    present = {
        "smaller clusters": result.k > k,
        result.unclustered: name == "members" and (result.codes < 0).any(),
        "left out": name == "members" and len(result.prepared) < len(result.table),
    }
    if others := [label for label, found in present.items() if found]:
        color = legends.LEFT_OUT_COLOR if others == ["left out"] else legends.NOISE_COLOR
        label = " or ".join(others).capitalize()
        if name == "members":
            label += f" ({len(result.table) - result.sizes.iloc[:k].sum():,})"
        categories.append(("", label, color, "o"))
    return categories


def _look(name: str, dimension: int, color: str, marker: str, rows: int) -> dict[str, str]:
    rgb = ",".join(map(str, bytes.fromhex(color[1:])))
    solid = f"{rgb},255"
    if name == "outlines":
        return {"color": f"{rgb},35", "outline_color": solid, "outline_width": "0.4"}
    if name == "radii":
        ring = {"style": "no", "outline_style": "dash", "outline_width": "0.4"}
        return {"color": solid, "outline_color": solid, **ring}
    if dimension == 1:
        return {"line_color": solid, "line_width": "0.6"}
    if dimension == 2:
        return {"color": f"{rgb},160", "outline_color": _WHITE, "outline_width": "0.1"}
    point = {"name": legends.QGIS_SHAPES[marker], "color": solid}
    if name == "centers":
        return {**point, "size": "4.4", "outline_color": _INK, "outline_width": "0.5"}
    if rows > 10_000:
        return {**point, "size": "1.2", "outline_style": "no"}
    return {**point, "size": "2.4", "outline_color": _WHITE, "outline_width": "0.15"}


def _add_numbers(root: Element) -> None:
    root.set("labelsEnabled", "1")
    settings = SubElement(SubElement(root, "labeling", type="simple"), "settings")
    text = SubElement(settings, "text-style", fieldName="cluster", fontSize="11", textColor=_INK)
    text.set("fontWeight", "75")
    SubElement(text, "text-buffer", bufferDraw="1", bufferSize="0.9", bufferColor=_WHITE)
    SubElement(settings, "placement", placement="0", dist="2.4", distUnits="MM")
    SubElement(settings, "rendering", drawLabels="1")
