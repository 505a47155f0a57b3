"""MapInfo, File Geodatabase, DXF, GPX and GML, each read by its own GDAL driver and no other.

These may be text, in which another driver could find a link to follow. GDAL can be told to skip
drivers only as it starts, so they are read in a process of their own.
"""

import os
import pickle
import re
import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import pyogrio

from archclust.data.readers.column_types import with_numbers
from archclust.data.readers.layers import read_with_gdal
from archclust.errors import InputError
from archclust.keywords import FileOptions
from archclust.notes import collecting, note

DRIVERS = {
    ".tab": "MapInfo File",
    ".mif": "MapInfo File",
    ".gdb": "OpenFileGDB",
    ".dxf": "DXF",
    ".gpx": "GPX",
    ".gml": "GML",
}
SETTINGS = {
    "GML_DOWNLOAD_SCHEMA": "NO",
    "GML_DOWNLOAD_WFS_SCHEMA": "NO",
    "GML_SKIP_RESOLVE_ELEMS": "ALL",
    "GML_FIELDTYPES": "ALWAYS_STRING",  # or else 007 becomes 7
}
GML_BOX = ["lowerCorner", "upperCorner"]
MAPINFO_LINK = re.compile(rb"(?i)\b(create\s+view|open\s+table|isseamless)\b")


def read_pinned(path: Path, suffix: str, options: FileOptions) -> pd.DataFrame:
    """Read a layer with the driver of this suffix."""
    if suffix == ".tab" and MAPINFO_LINK.search(path.read_bytes()):
        raise InputError("It links to other tables, which is never followed. Name one of those.")
    skipped = ",".join(pyogrio.list_drivers().keys() - {DRIVERS[suffix]})
    settings = SETTINGS | {"GDAL_SKIP": skipped, "PYTHONPATH": os.pathsep.join(sys.path)}
    with TemporaryDirectory() as folder:
        if suffix == ".gml":  # Without its schema, which may hold links. GDAL writes beside it.
            path = shutil.copyfile(path, Path(folder, "layer.gml"))
        done = subprocess.run(
            [sys.executable, "-P", "-m", __name__, Path(folder, "answer")],
            input=pickle.dumps((path, options.layer, options.encoding)),
            env=os.environ | settings,
            capture_output=True,
            check=False,
        )
        if done.returncode:
            reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
            raise InputError(f"GDAL failed on it ({reason or done.returncode}).")
        table, notes = pickle.loads(Path(folder, "answer").read_bytes())
    if isinstance(table, InputError):
        raise table
    for one in notes:
        note(one.code, **one.facts)
    if suffix in (".dxf", ".gpx"):  # GDAL gives every field that the format knows
        table = table.dropna(axis="columns", how="all")
    if suffix == ".gml":  # without a schema, GDAL takes a feature's bounding box for fields
        table = with_numbers(table.drop(columns=GML_BOX, errors="ignore"), options)
    return table


if __name__ == "__main__":
    with collecting() as found:
        try:
            answer = read_with_gdal(*pickle.load(sys.stdin.buffer))
        except InputError as error:
            answer = error
    Path(sys.argv[1]).write_bytes(pickle.dumps((answer, found)))
