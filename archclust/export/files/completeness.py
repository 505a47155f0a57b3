"""Whether GDAL wrote all of a layer. It reports no error for what fails as it closes a file."""

import os
import struct
from collections.abc import Callable
from pathlib import Path

from archclust.errors import InputError


def cut_short(path: Path, cause: object) -> InputError:
    """The error for a file that a library gave up on."""
    reason = str(cause).rpartition("failed: ")[2].rstrip(". \n")  # not the SQL before it
    return InputError(
        f"{path.name} could not be written: {reason}. If the disk is full, make room on it or "
        "choose another place."
    )


def _geojson(path: Path, layer: str | None, rows: int) -> bool:
    """The features are one to a line, so only the end of the file has brackets on their own."""
    with path.open("rb") as file:
        file.seek(max(file.seek(0, os.SEEK_END) - 16, 0))
        return file.read().replace(b"\r", b"").endswith(b"\n]\n}\n")


def _shapefile(path: Path, layer: str | None, rows: int) -> bool:
    """Each part must be as long as its header says, and the CRS must close its brackets."""
    headers, sizes = {}, {}
    for suffix in (".shp", ".shx", ".dbf"):
        with path.with_suffix(suffix).open("rb") as file:
            headers[suffix], sizes[suffix] = file.read(32), file.seek(0, os.SEEK_END)
    if min(sizes.values()) < 32:
        return False
    (words,) = struct.unpack_from(">I", headers[".shp"], 24)
    records, start, width = struct.unpack_from("<IHH", headers[".dbf"], 4)
    crs = path.with_suffix(".prj")
    text = crs.read_bytes() if crs.exists() else b"[]"
    return (
        records == rows
        and sizes == {".shp": 2 * words, ".shx": 100 + 8 * rows, ".dbf": start + rows * width + 1}
        and text.count(b"[") == text.count(b"]") > 0
        and path.with_suffix(".cpg").stat().st_size > 0
    )


def _geopackage(path: Path, layer: str | None, rows: int) -> bool:
    """The rows are one transaction, but the spatial index is another, made on closing."""
    import pyogrio

    found = pyogrio.read_info(path, layer=layer)
    is_indexed = found["geometry_type"] is None or found["capabilities"]["fast_spatial_filter"]
    return bool(found["features"] == rows and is_indexed)


#: By driver: whether a file has all the rows of a layer.
IS_WHOLE: dict[str, Callable[[Path, str | None, int], bool]] = {
    "GeoJSON": _geojson,
    "ESRI Shapefile": _shapefile,
    "GPKG": _geopackage,
}
