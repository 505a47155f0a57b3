"""The record of which files a run wrote, by which the next run tells them from the user's own."""

import hashlib
import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

#: The summaries of the commands that write a folder. Each lists its run's files.
RECORDS = (
    "result.json",
    "each.json",
    "percolation.json",
    "similarity.json",
    "hot_spots.json",
    "ripley.json",
    "permanova.json",
)
#: What every clustering writes, if it has locations, and the tables that some add.
USUAL = ("clusters.gpkg", "members.csv", "map.html", "report.html", "result.json")
TABLES = ("stability.csv", "weight_curve.csv", "tree.csv", "uncounted.csv")
#: These differ between equal runs, by the time or the command, and the record should not.
_UNSUMMED = ("clusters.gpkg", "hot_spots.gpkg", "report.html", *RECORDS)
_SHAPEFILE = (".shp", ".shx", ".dbf", ".prj", ".cpg")
#: A run writes its figures within this many seconds of its summary.
_LONGEST_DRAWING = 3600

Record = dict[str, str | None]


def record(folder: Path, summary: str) -> Record:
    """Each file of a finished run, and the summary that is to list them, with its SHA-256."""
    names = sorted({summary, *(path.name for path in folder.iterdir())})
    return {name: None if name in _UNSUMMED else _checksum(folder / name) for name in names}


def earlier_files(folder: Path, figures: Iterable[str]) -> Record:
    """The files that an earlier run recorded, and that are still in the folder."""
    found: Record = {}
    for name in RECORDS:
        # A file of that name may be the user's own, and hold anything.
        with suppress(OSError, ValueError, LookupError, TypeError):
            summary = json.loads((folder / name).read_text(encoding="utf-8"))
            if summary["versions"]["archclust"]:
                found |= summary["files"] if "files" in summary else _unrecorded(folder, figures)
    present = {path.name for path in folder.iterdir() if path.is_file()} if found else set()
    return {name: checksum for name, checksum in found.items() if name in present}


def is_unchanged(folder: Path, name: str, earlier: Record) -> bool:
    """Whether a file is an earlier run's, as it was written. A Shapefile's parts count as one."""
    if name not in earlier:
        return False
    parts = [name]
    if Path(name).suffix in _SHAPEFILE:
        parts = [part for part in earlier if Path(part).suffix in _SHAPEFILE]
    return all(
        (folder / part).is_file() and earlier[part] in (None, _checksum(folder / part))
        for part in parts
    )


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _unrecorded(folder: Path, figures: Iterable[str]) -> Record:
    """The files of a run whose summary lists none. Its report says which formats were asked for."""
    report = (folder / "report.html").read_text(encoding="utf-8")
    command = "".join(re.findall(r"<pre>(archclust .*?)</pre>", report, re.DOTALL))
    asked = " ".join(re.findall(r"--(?:figures|export)[= ](?:(?! -).)*", command))
    formats = {f".{word}" for word in re.findall(r"\w+", asked)}
    formats |= set(_SHAPEFILE) if ".shp" in formats else set()
    stems = re.compile("|".join([*figures, r"criterion_\d+", "members"]))
    ended = (folder / "result.json").stat().st_mtime + _LONGEST_DRAWING
    return {
        # A later date shows that it was edited. No file has an empty checksum.
        path.name: None if path.name in _UNSUMMED or path.stat().st_mtime < ended else ""
        for path in folder.iterdir()
        if path.name in (*USUAL, *TABLES, "percolation.csv")
        or (path.suffix in formats and stems.fullmatch(path.stem))
    }
