"""Putting the plugin into a QGIS profile, or into a zip for QGIS's plugin manager."""

import json
import os
import re
import shutil
import sys
import sysconfig
from pathlib import Path

from archclust import __version__
from archclust.cli import wheel
from archclust.errors import InputError
from archclust.export.files.atomic import Pathish, atomic, atomic_folder
from archclust.options import OPTIONS
from archclust.wording import listed

#: Not "archclust", which would hide the package from anyone who has it in QGIS's Python too.
PLUGIN = "archclust_qgis"
_SOURCE = Path(__file__).parents[1] / "qgis_plugin"


def install(profile: str = "default", folder: Pathish | None = None) -> list[Path]:
    """Install and enable the plugin, set to run this environment's command. Returns its folders.

    Parameters
    ----------
    profile
        The name of a QGIS user profile.
    folder
        The profile's own folder, where it is not in the usual place. QGIS shows it under
        Settings > User Profiles > Open Active Profile Folder.
    """
    homes = _profile_folders(profile) if folder is None else [Path(folder).expanduser().absolute()]
    targets = [home / "python" / "plugins" / PLUGIN for home in homes]
    files = {**_files(), "command.txt": _command().encode()}
    for home, target in zip(homes, targets, strict=True):
        with atomic_folder(target, files, overwrite=True) as scratch:
            for name, content in files.items():
                (scratch / name).write_bytes(content)
        _enable(home)
    return targets


def package(path: Pathish, *, overwrite: bool = False) -> Path:
    """Build the zip for Plugins > Install from ZIP. It carries this package as a wheel."""
    path = Path(path).expanduser()
    if path.suffix.lower() != ".zip":
        raise InputError(f"Give a name that ends in .zip, not {path}.")
    with atomic(path, overwrite=overwrite) as scratch:
        files = {**_files(), wheel.NAME: wheel.build()}
        scratch.write_bytes(wheel.zipped({f"{PLUGIN}/{name}": files[name] for name in files}))
    return path


def _files() -> dict[str, bytes]:
    """The plugin, with the version and the options of this package."""
    sources = sorted(path for path in _SOURCE.iterdir() if path.suffix in (".py", ".svg", ".txt"))
    files = {path.name: path.read_bytes() for path in sources}
    files["metadata.txt"] = files["metadata.txt"].replace(b"{version}", __version__.encode())
    options = {
        name.upper(): {
            "form": option.form.python,
            "label": option.label,
            "help": option.help,
            "choices": option.choices,
            "least": max(option.least, option.above, 0),
        }
        for name, option in OPTIONS.items()
    }
    files["LICENSE"] = wheel.installed_text("licenses/LICENSE")
    return {**files, "options.json": json.dumps(options, indent=2).encode()}


def _command() -> str:
    beside_python = shutil.which("archclust", path=sysconfig.get_path("scripts"))
    found = beside_python or shutil.which("archclust")
    if found is None:
        raise InputError("This Python has no archclust command. Install the package with pip.")
    return str(Path(found).absolute())


def _profile_folders(profile: str) -> list[Path]:
    places = [folder / "profiles" for folder in _configuration_folders()]
    found = [place / profile for place in places]
    found = [folder for folder in found if profile == "default" or folder.is_dir()]
    if not found:
        names = sorted({path.name for place in places for path in place.glob("*") if path.is_dir()})
        raise InputError(
            f"There is no QGIS profile {profile!r} in {listed(places)}. The profiles there are: "
            f"{listed(names) or 'none'}. For one kept elsewhere, give its folder."
        )
    return found


def _configuration_folders() -> list[Path]:
    """Where each QGIS that has been started keeps its profiles, or else where QGIS 3 will."""
    if custom := os.environ.get("QGIS_CUSTOM_CONFIG_PATH"):
        return [Path(custom).absolute()]
    if sys.platform == "win32":
        data = Path(os.environ["APPDATA"])
    elif sys.platform == "darwin":
        data = Path.home() / "Library" / "Application Support"
    else:
        data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share")
    folders = [data / "QGIS" / name for name in ("QGIS3", "QGIS4")]
    return [folder for folder in folders if folder.is_dir()] or folders[:1]


def _enable(profile: Path) -> None:
    """Tick the plugin in the profile's settings, and forget an earlier path to the command.

    Only those two lines change, as Qt's dialect of INI does not survive `configparser`.
    """
    maker = "qgis.org" if sys.platform == "darwin" else "QGIS"
    usual = profile / maker / ("QGIS4.ini" if "QGIS4" in profile.parts else "QGIS3.ini")
    for path in sorted(profile.glob("*/QGIS[34].ini")) or [usual]:
        text = path.read_text(encoding="latin-1") if path.exists() else ""
        text = re.sub(rf"(?m)^({PLUGIN}|Configuration\\ARCHCLUST_COMMAND)=.*\n?", "", text)
        if not re.search(r"(?m)^\[PythonPlugins\]$", text):
            text += "\n[PythonPlugins]\n"
        text = re.sub(r"(?m)^\[PythonPlugins\]$", rf"\g<0>\n{PLUGIN}=true", text, count=1)
        with atomic_folder(path.parent, [path.name], overwrite=True) as scratch:
            (scratch / path.name).write_text(text, encoding="latin-1")
