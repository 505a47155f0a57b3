"""A wheel of the installed package, which the QGIS plugin carries."""

import base64
import hashlib
import io
import zipfile
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path

from archclust import __version__
from archclust.cli.samples import sample_files

NAME = f"archclust-{__version__}-py3-none-any.whl"
_PACKAGE = Path(__file__).parents[1]
_WHEEL = "Wheel-Version: 1.0\nGenerator: archclust\nRoot-Is-Purelib: true\nTag: py3-none-any\n"


def zipped(files: Mapping[str, bytes]) -> bytes:
    """An archive with no times in it, so that the same files give the same bytes."""
    with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
        for name in files:
            entry = zipfile.ZipInfo(name)
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, files[name], zipfile.ZIP_DEFLATED)
    return content.getvalue()


def installed_text(name: str) -> bytes:
    """One of the files in which the installer described the package."""
    return (metadata.distribution("archclust").read_text(name) or "").encode()


def build() -> bytes:
    """The wheel, as the binary distribution format defines it."""
    files = {
        path.relative_to(_PACKAGE.parent).as_posix(): path.read_bytes()
        for path in sorted(_PACKAGE.rglob("*"))
        if path.is_file() and "__pycache__" not in path.relative_to(_PACKAGE).parts
    }
    files |= {f"archclust/sample_sites/{path.name}": path.read_bytes() for path in sample_files()}
    about = f"archclust-{__version__}.dist-info"
    for name in ("METADATA", "entry_points.txt", "licenses/LICENSE"):
        files[f"{about}/{name}"] = installed_text(name)
    files[f"{about}/WHEEL"] = _WHEEL.encode()
    record = [f"{name},sha256={_digest(data)},{len(data)}\n" for name, data in files.items()]
    return zipped({**files, f"{about}/RECORD": "".join([*record, f"{about}/RECORD,,\n"]).encode()})


def _digest(content: bytes) -> str:
    return base64.urlsafe_b64encode(hashlib.sha256(content).digest()).decode().rstrip("=")
