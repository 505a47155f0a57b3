"""A GeoPackage of a clustering, which QGIS opens already colored, or of a plain table."""

from pathlib import Path

import pandas as pd

from archclust.data.columns import geometry_name
from archclust.errors import InputError
from archclust.export import shapes
from archclust.export.geopackage_tables import OWN_LAYER, add_style, copy_other_layers
from archclust.export.members import flat_table
from archclust.export.naming import free_names
from archclust.export.styles import layer_style
from archclust.export.vectors import with_field_names, write_layer
from archclust.result import Clustering

MOST_COLUMNS = 1998
#: Older QGIS warns of anything later.
VERSION = "1.2"


def write_geopackage(
    table: pd.DataFrame, path: Path, result: Clustering | None, earlier: Path
) -> list[str]:
    """Write the table, and a result's shapes, beside the other layers of the `earlier` file."""
    layers = {path.stem: table} if result is None else {"members": table, **_shapes(result)}
    copy_other_layers(earlier, path, layers, keep_clusters=result is None)
    notes = []
    for name, layer in layers.items():
        notes += _write(layer, path, name, "" if result is None else OWN_LAYER)
        if result is not None and geometry_name(layer) is not None:
            add_style(path, name, layer_style(result, name, layer))
    return notes


def _shapes(result: Clustering) -> dict[str, pd.DataFrame]:
    layers = {
        "centers": shapes.center_points(result),
        "outlines": shapes.outlines(result),
        "radii": shapes.radius_circles(result),
    }
    return {name: flat_table(layer)[0] for name, layer in layers.items() if layer is not None}


def _write(table: pd.DataFrame, path: Path, name: str, description: str) -> list[str]:
    if table.shape[1] > MOST_COLUMNS:
        raise InputError(
            f"A GeoPackage layer holds {MOST_COLUMNS:,} columns, and this one needs "
            f"{table.shape[1]:,}. Write a .csv file."
        )
    table, notes = with_field_names(table, "A GeoPackage ignores the case of names")
    # The file's own two columns give way to the user's.
    key, geometry = free_names(["fid", "geom"], table.columns)
    options = {"FID": key, "GEOMETRY_NAME": geometry, "DESCRIPTION": description}
    return notes + write_layer(table, path, "GPKG", options, name, {"VERSION": VERSION})
