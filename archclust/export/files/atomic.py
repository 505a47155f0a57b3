"""Putting files in place whole or not at all, and never over an input."""

import errno
import os
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from archclust.data.readers.inputs import inputs_read, remember_output
from archclust.errors import InputError
from archclust.export.files.geopackage import copy_other_layers
from archclust.export.files.scratch import OLD, PREFIX, scratch_folder

Pathish = str | os.PathLike[str]
#: The other files of a Shapefile. An index left from an older one would hide features.
SHAPEFILE_PARTS = (".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx")
_NO_ROOM = (errno.ENOSPC, errno.EFBIG, errno.EDQUOT)


def check_target(path: Pathish, *, overwrite: bool, inputs: Collection[Pathish] = ()) -> Path:
    """Return the path if a file may be written there, or say why not.

    Besides `inputs`, every file that `read` has read in this process is protected.
    """
    path = Path(path).expanduser()
    with _explained(path):
        _check_folder(path.parent)
        _check_files(_parts(path), overwrite, inputs)
    return path


@contextmanager
def atomic(path: Pathish, *, overwrite: bool) -> Iterator[Path]:
    """Yield a path of the same name in a scratch folder, and move the file into place on success.

    Files written beside it, such as the parts of a Shapefile, move with it.
    """
    path = check_target(path, overwrite=overwrite)
    with _explained(path), scratch_folder(path.parent) as scratch:
        yield scratch / path.name
        _check_files(_parts(path), overwrite, ())
        _move_in(scratch, path.parent, [part.name for part in _parts(path)])


@contextmanager
def atomic_folder(
    folder: Pathish,
    names: Collection[str],
    *,
    overwrite: bool,
    inputs: Collection[Pathish] = (),
    is_stale: Callable[[str], bool] = lambda name: True,
) -> Iterator[Path]:
    """Yield a scratch folder, and move its files into `folder` on success.

    `names` are all the files that may be written or removed. One that was not written is removed
    if it `is_stale`. Nothing else is touched: where a GeoPackage has layers of the user's, the
    scratch folder starts with a copy that holds just those, so write there with
    ``overwrite=True``. On failure not even a new folder is left.
    """
    folder = Path(folder).expanduser()
    targets = [folder / name for name in names]
    with _explained(folder):
        existing = next(parent for parent in (folder, *folder.parents) if os.path.lexists(parent))
        _check_folder(existing)
        _check_files(targets, overwrite, inputs)
        with scratch_folder(existing) as scratch:
            for target in targets:
                if target.suffix == ".gpkg":
                    copy_other_layers(target, scratch / target.name)
            yield scratch
            _check_files(targets, overwrite, ())
            folder.mkdir(parents=True, exist_ok=True)
            replaced = [
                part.name
                for target in targets
                if (scratch / target.name).exists() or is_stale(target.name)
                for part in _parts(target)
            ]
            _move_in(scratch, folder, dict.fromkeys(replaced))


def _parts(path: Path) -> list[Path]:
    is_shapefile = path.suffix.lower() == ".shp"
    return [path, *(path.with_suffix(part) for part in SHAPEFILE_PARTS if is_shapefile)]


def _check_folder(folder: Path) -> None:
    if not folder.exists():
        raise InputError(f"There is no folder {folder}. Make it first, or choose another.")
    if not folder.is_dir():
        raise InputError(f"{folder} is a file, where a folder is needed. Choose another name.")
    if not os.access(folder, os.W_OK | os.X_OK):
        raise InputError(f"The folder {folder} cannot be written to. Choose another.")


def _check_files(paths: list[Path], overwrite: bool, inputs: Collection[Pathish]) -> None:
    present = [path for path in paths if path.exists()]
    for path in present:
        if not path.is_file():
            what = "a folder" if path.is_dir() else "not an ordinary file"
            raise InputError(f"{path} is {what}. Give the name of a file to write.")
        if is_input(path, inputs):
            raise input_in_the_way(path)
    if present and not overwrite:
        raise InputError(
            f"{present[0]} already exists. Choose another name, or replace it with overwrite=True "
            "(--overwrite on the command line)."
        )
    for path in present:
        if not os.access(path, os.W_OK):
            raise InputError(f"{path} is read-only. Choose another name.")
        try:
            path.rename(path)  # This changes nothing, but Windows refuses it for an open file.
        except PermissionError:
            raise InputError(
                f"{path} is open in another program, such as QGIS or Excel. Close it there, or "
                "choose another name."
            ) from None


def is_input(path: Path, inputs: Collection[Pathish]) -> bool:
    """Whether an existing file is one of `inputs`, or has been read in this process."""
    sources = (Path(source).expanduser() for source in (*inputs, *inputs_read()))
    return any(source.exists() and path.samefile(source) for source in sources)


def input_in_the_way(path: Path) -> InputError:
    """The refusal to replace an input."""
    return InputError(f"{path} is an input, and an input is never replaced. Choose another name.")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except BrokenPipeError:
        raise
    except OSError as error:
        is_scratch = any(part.startswith(PREFIX) for part in path.parts)
        is_full = error.errno in _NO_ROOM
        advice = "Make room on the disk" if is_full else "Close any program that has it open"
        raise InputError(
            f"{path.name if is_scratch else path} could not be written: "
            f"{error.strerror or error}. {advice}, or choose another place."
        ) from error


def _move_in(scratch: Path, folder: Path, replaced: Collection[str]) -> None:
    """Put the files of `scratch` in the place of those named. If one move fails, all go back."""
    written = sorted(scratch.iterdir())
    old = [folder / name for name in replaced if (folder / name).exists()]
    aside = scratch.with_name(OLD)
    aside.mkdir()
    moves = [(path, folder / path.name) for path in written]
    if len(written) != 1 or old != [moves[0][1]]:
        moves = [(path, aside / path.name) for path in old] + moves
    done: list[tuple[Path, Path]] = []
    try:
        for source, target in moves:
            _keep_permissions(target if target.exists() else aside / target.name, source)
            source.replace(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.replace(source)
        raise
    for path in written:
        remember_output(folder / path.name)


def _keep_permissions(old: Path, new: Path) -> None:
    """Site locations that were private stay private when their file is replaced."""
    with suppress(OSError):
        new.chmod(old.stat().st_mode)
