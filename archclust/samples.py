"""The simulated sample project, which comes with the package."""

import shutil
from pathlib import Path

from archclust.errors import InputError
from archclust.export.files import Pathish, atomic_folder

_PACKAGE = Path(__file__).parent
_SUFFIXES = (".csv", ".geojson", ".gpkg", ".md")


def copy_samples(folder: Pathish) -> list[Path]:
    """Copy the sample files into a folder, which is made if need be. Nothing is replaced."""
    in_wheel = _PACKAGE / "sample_sites"
    source = in_wheel if in_wheel.is_dir() else _PACKAGE.parent / "sample_sites"
    names = sorted(path.name for path in source.iterdir() if path.suffix in _SUFFIXES)
    copies = [Path(folder).expanduser() / name for name in names]
    for copy in copies:
        if copy.exists():
            raise InputError(f"{copy} already exists. Choose a new or empty folder.")
    with atomic_folder(folder, names, overwrite=False) as scratch:
        for name in names:
            shutil.copyfile(source / name, scratch / name)
    return copies
