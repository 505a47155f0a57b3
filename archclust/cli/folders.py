"""The results folder, which holds one run and whatever the user has put there."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from archclust import plot
from archclust.cli.arguments import Given, input_paths, split
from archclust.errors import InputError, choose
from archclust.export.files import runs
from archclust.export.files.atomic import atomic_folder, is_input
from archclust.export.files.geopackage import other_layers
from archclust.export.files.writing import write_summary
from archclust.notes import Note, bulleted
from archclust.wording import listed

_EXPORTS = {"shp": "shp shx dbf prj cpg", "geojson": "geojson", "kml": "kml", "xlsx": "xlsx"}
_FIGURE_FORMATS = dict.fromkeys(("png", "svg", "pdf"))
_LAYERS = "clusters.gpkg"
#: What file managers leave in every folder.
_CLUTTER = (".DS_Store", "Thumbs.db", "desktop.ini")


@contextmanager
def output_folder(given: Given, *names: str) -> Iterator[Path]:
    """A scratch folder whose files become the output, all or none, in the place of an earlier run.

    `names` are the files that this run may write. Other files go only if an earlier run wrote
    them and nobody has changed them since.
    """
    folder, inputs = _folder(given), input_paths(given)
    earlier = runs.earlier_files(folder, plot.FIGURES)

    def is_stale(name: str) -> bool:
        # The user's layers in a GeoPackage are carried over.
        return name == _LAYERS or runs.is_unchanged(folder, name, earlier)

    others = [name for name in earlier if name not in names]
    stale = [name for name in others if is_stale(name) and not is_input(folder / name, inputs)]
    overwrite = "overwrite" in given
    if overwrite and "mask" in given and (kept := [name for name in others if name not in stale]):
        raise InputError(
            f"{folder} has files of an earlier run that you have changed or are reading, and they "
            f"may hold exact locations: {listed(kept)}. Move them, or choose another folder."
        )
    with atomic_folder(
        folder, [*names, *stale], overwrite=overwrite, inputs=inputs, is_stale=is_stale
    ) as scratch:
        yield scratch


def _folder(given: Given) -> Path:
    return Path(given["output"]).expanduser()


def figure_files(given: Given, *figures: str) -> list[str]:
    """The files of these figures in the formats asked for."""
    formats = split(given.get("figures", []))
    for suffix in formats:
        choose(_FIGURE_FORMATS, suffix, "figure format")
    return [f"{figure}.{suffix}" for figure in figures for suffix in formats]


def result_files(given: Given) -> list[str]:
    """Every file that a clustering may write with these options."""
    names = [*runs.USUAL, *figure_files(given, *plot.FIGURES)]
    compared = len(split(given.get("compare", []))) + ("radiocarbon" in given)
    names += figure_files(given, *(f"criterion_{number + 1}" for number in range(compared)))
    for suffix in split(given.get("export", [])):
        names += [f"members.{part}" for part in choose(_EXPORTS, suffix, "export format").split()]
    return [*names, *runs.TABLES, *(("summary.csv", "each.json") if "each" in given else ())]


def finish(scratch: Path, name: str, summary: Mapping[str, Any]) -> list[str]:
    """Write the summary, last of all since it lists the files, and return their names."""
    files = runs.record(scratch, name)
    write_summary({**summary, "files": files}, scratch / name)
    return list(files)


def closing_lines(written: list[str], given: Given) -> list[str]:
    """What is in the folder now. Under a mask, that includes whatever the run could not mask."""
    lines, folder = [f"Wrote {', '.join(written)} to {given['output']}"], _folder(given)
    if "mask" not in given:
        return lines
    others = sorted({path.name for path in folder.iterdir()} - {*written, *_CLUTTER})
    for file in (name for name in written if name.endswith(".gpkg")):
        others += [f"the layer {name!r} of {file}" for name in other_layers(folder / file)]
    return [*bulleted([Note.of("not_masked", names=others)] if others else []), *lines]


def show(lines: Iterable[str]) -> None:
    """Print paragraphs. Control characters in a cell must not steer the terminal."""
    for line in lines:
        line = "".join(letter if letter.isprintable() else " " for letter in line)
        print(line, flush=True)
