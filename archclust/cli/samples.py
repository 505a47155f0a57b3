"""The simulated sample project, which comes with the package."""

import shutil
from pathlib import Path

from archclust.errors import InputError
from archclust.export.files.atomic import Pathish, atomic_folder

_PACKAGE = Path(__file__).parents[1]
_SUFFIXES = (".csv", ".geojson", ".gpkg", ".md")


def sample_files() -> list[Path]:
    """The simulated files, wherever the package keeps them."""
    in_wheel = _PACKAGE / "sample_sites"
    source = in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "sample_sites"
    return sorted(path for path in source.iterdir() if path.suffix in _SUFFIXES)


def copy_samples(folder: Pathish) -> list[Path]:
    """Copy the sample files into a folder, which is made if need be. Nothing is replaced."""
    names = [path.name for path in sample_files()]
    copies = [Path(folder).expanduser() / name for name in names]
    for copy in copies:
        if copy.exists():
            raise InputError(f"{copy} already exists. Choose a new or empty folder.")
    with atomic_folder(folder, names, overwrite=False) as scratch:
        for path in sample_files():
            shutil.copyfile(path, scratch / path.name)
    return copies
