"""KML, written here since GDAL loses either its colors or its columns."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from pathlib import Path

import pandas as pd
import shapely

from archclust.data.columns import id_column
from archclust.data.spelling import as_text
from archclust.export.files.members import free_names, note_renaming, renamed
from archclust.export.files.vectors import in_longitude_latitude
from archclust.export.legends import NOISE_COLOR
from archclust.notes import note

BLOCK_ROWS = 20_000
#: Fields that GIS programs make of KML's own tags, and would mix up with columns of these names.
TAG_FIELDS = (
    *("timestamp", "begin", "end", "altitudeMode", "tessellate", "extrude", "visibility"),
    *("drawOrder", "icon", "snippet"),
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_kml(table: pd.DataFrame, path: Path, colors: Sequence[str] = ()) -> None:
    """One placemark for each row, in order. With `colors`, each has that of its `cluster`."""
    table = in_longitude_latitude(table, "KML")
    names = free_names(table.columns, TAG_FIELDS)
    note_renaming(table.columns, names, "KML keeps some names for itself, and ignores case")
    table = renamed(table, names)
    fields = pd.DataFrame(table).drop(columns=table.active_geometry_name)
    named = [name for name in fields.columns if name.casefold() == "name"]
    title = named[0] if named else id_column(fields)
    with path.open("w", encoding="utf-8") as file:
        file.write(_head(fields, path.stem, colors))
        for start in range(0, len(table), BLOCK_ROWS):
            rows = slice(start, start + BLOCK_ROWS)
            marks = _placemarks(fields.iloc[rows], table.geometry.iloc[rows], title, bool(colors))
            text, replaced = _NOT_IN_XML.subn("\ufffd", "".join(marks))
            file.write(text)
            if replaced:
                note("control_characters")
        file.write("</Folder></Document></kml>\n")


def _head(fields: pd.DataFrame, name: str, colors: Sequence[str]) -> str:
    styles = [
        f'<Style id="cluster{number}"><IconStyle><color>ff{bgr}</color></IconStyle>'
        f"<LabelStyle><scale>0</scale></LabelStyle><LineStyle><color>ff{bgr}</color></LineStyle>"
        f"<PolyStyle><color>b3{bgr}</color></PolyStyle></Style>\n"
        for number, color in enumerate([NOISE_COLOR, *colors])
        for bgr in [color[5:7] + color[3:5] + color[1:3]]
    ]
    schema = [
        f'<SimpleField name="{escape(label)}" type="{_field_type(cells)}"/>\n'
        for label, cells in fields.items()
    ]
    head = (
        '<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n{"".join(styles)}'
        f'<Schema name="columns" id="columns">\n{"".join(schema)}</Schema>\n'
        f"<Folder><name>{escape(name)}</name>\n"
    )
    return _NOT_IN_XML.sub("\ufffd", head)


def _field_type(cells: pd.Series) -> str:
    if cells.dtype.kind in "iu":
        return "string" if (cells.abs() >= 2**31).any() else "int"
    return {"f": "double", "b": "bool"}.get(cells.dtype.kind, "string")


def _placemarks(
    fields: pd.DataFrame, shapes: pd.Series, title: str | None, colored: bool
) -> Iterator[str]:
    tags = [f'<SimpleData name="{escape(name)}">' for name in fields.columns]
    texts = {name: _texts(cells) for name, cells in fields.items()}
    titles = texts[title] if title else [""] * len(fields)
    numbers = texts["cluster"] if colored else [""] * len(fields)
    for shape, name, number, *cells in zip(shapes, titles, numbers, *texts.values(), strict=True):
        style = f"<styleUrl>#cluster{number or 0}</styleUrl>" if colored else ""
        data = "".join(
            f"{t}{cell}</SimpleData>" for t, cell in zip(tags, cells, strict=True) if cell
        )
        yield (
            f"<Placemark><name>{name}</name>{style}<ExtendedData>"
            f'<SchemaData schemaUrl="#columns">{data}</SchemaData></ExtendedData>'
            f"{_geometry(shape)}</Placemark>\n"
        )


def _texts(cells: pd.Series) -> list[str]:
    cells = cells.astype("Int8") if cells.dtype.kind == "b" else cells
    pairs = zip(cells.tolist(), cells.isna().tolist(), strict=True)
    return ["" if missing else escape(as_text(cell)) for cell, missing in pairs]


def _geometry(shape: shapely.Geometry | None) -> str:
    if shape is None or shape.is_empty:
        return ""
    if isinstance(shape, shapely.Polygon):
        holes = (
            f"<innerBoundaryIs>{_geometry(ring)}</innerBoundaryIs>" for ring in shape.interiors
        )
        outer = f"<outerBoundaryIs>{_geometry(shape.exterior)}</outerBoundaryIs>"
        return f"<Polygon>{outer}{''.join(holes)}</Polygon>"
    if hasattr(shape, "geoms"):
        return f"<MultiGeometry>{''.join(map(_geometry, shape.geoms))}</MultiGeometry>"
    vertices = " ".join(
        ",".join(map(repr, (x - 360 if x > 180 else x, *rest))) for x, *rest in shape.coords
    )
    return f"<{shape.geom_type}><coordinates>{vertices}</coordinates></{shape.geom_type}>"
