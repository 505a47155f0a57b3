"""Where the `archclust` command is: one that the user has, or one in an environment of our own.

That environment lies in the QGIS profile, and is named after the wheel that it was built from.
QGIS's Python only fetches uv into it, and uv does the rest.
"""

from __future__ import annotations

import hashlib
import os
import shutil
import sys
import tempfile
from pathlib import Path
from threading import Lock
from urllib.parse import quote, urlsplit

from processing.core.ProcessingConfig import ProcessingConfig
from qgis.core import (
    QgsApplication,
    QgsNetworkAccessManager,
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingMultiStepFeedback,
)
from qgis.PyQt.QtNetwork import QNetworkProxy

from . import process

COMMAND_SETTING = "ARCHCLUST_COMMAND"
SETTING_PLACE = "Settings > Options > Processing > Providers > archclust"
#: The Pythons for which every library has wheels, and the one to fetch in the place of any other.
OLDEST_PYTHON, NEWEST_PYTHON, FETCHED_PYTHON = (3, 11), (3, 14), "3.12"
_PLUGIN = Path(__file__).parent
_SCRIPTS = "Scripts" if os.name == "nt" else "bin"
#: Written last. While it is missing, the folder is one that a build left unfinished.
_READY = "ready"
#: Runs on the sample files, which compile what most analyses need.
_REHEARSALS = (
    "excavation_finds.csv --compare material,age",
    "projectile_points.csv --by Length:Weight",
    "survey_artifacts.csv --unit site --category ware",
)
_building = Lock()


def installed_command() -> str:
    """The path that `archclust qgis install` left here, if any."""
    record = _PLUGIN / "command.txt"
    return record.read_text(encoding="utf-8") if record.exists() else ""


def users_command() -> str:
    """The archclust that the user has named, if any."""
    return ProcessingConfig.getSetting(COMMAND_SETTING) or installed_command()


def home() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath(), "archclust")


def needs_consent() -> bool:
    """Whether a run would download for the first time. An earlier yes covers updates."""
    return not users_command() and not any(home().glob(f"*/{_READY}"))


def what_is_downloaded() -> str:
    python = " It also downloads Python from GitHub (30 MB)"
    python += ", if that of QGIS will not serve." if _is_usable() else ", as QGIS's will not serve."
    return (
        "archclust needs scientific libraries such as NumPy, Numba and GeoPandas. It will download "
        f"them and their installer, uv, from the Python Package Index: about 290 MB.{python}\n\n"
        f"They take about 1 GB in {home()}, and nothing else on this computer changes. This takes "
        "a few minutes, now and when the plugin is updated. Your data are sent nowhere."
    )


def command(feedback: QgsProcessingFeedback) -> str:
    """The command to run. Our own environment is built first if it is missing or out of date."""
    if named := users_command():
        if shutil.which(named) is None:
            raise QgsProcessingException(
                f"There is no archclust command at {named}. Correct its path under "
                f"{SETTING_PLACE}, or install the plugin from its zip and leave the path empty."
            )
        return named
    return own_command(feedback)


def own_command(feedback: QgsProcessingFeedback, is_doubted: bool = False) -> str:
    """The command of our own environment. If that `is_doubted` and fails, it is built anew."""
    wheel = next(_PLUGIN.glob("*.whl"), None)
    if wheel is None:
        raise QgsProcessingException("Only the plugin from the zip can build an environment.")
    # An update of QGIS may take away the Python that the environment stands on.
    origin = wheel.read_bytes() + f"{sys.base_prefix} {sys.version_info[:2]}".encode()
    folder = home() / hashlib.sha256(origin).hexdigest()[:8]
    archclust = _program("archclust", folder / "env")
    with _building:
        if not (folder / _READY).exists() or (is_doubted and not _works(archclust, feedback)):
            shutil.rmtree(folder, ignore_errors=True)
            try:
                _build(folder, wheel, feedback)
            except process.FailureError as error:
                raise QgsProcessingException(
                    f"archclust could not be set up: {error}\nCheck the connection, and the proxy "
                    "under Settings > Options > Network. Then run the tool again."
                ) from None
            finally:
                is_ready = (folder / _READY).exists()
                for other in list(home().glob("*")):
                    if (other == folder) != is_ready:  # the earlier ones, or the unfinished one
                        shutil.rmtree(other, ignore_errors=True)
    return archclust


def _build(folder: Path, wheel: Path, feedback: QgsProcessingFeedback) -> None:
    steps = QgsProcessingMultiStepFeedback(4 + len(_REHEARSALS), feedback)
    variables = {
        **process.own_variables(),
        **_proxy(),
        "UV_NO_CACHE": "1",
        "UV_SYSTEM_CERTS": "1",  # which include those of an institution's proxy
        "UV_PYTHON_INSTALL_DIR": str(folder / "python"),
    }

    def step(number: int, text: str) -> None:
        steps.setCurrentStep(number)
        feedback.setProgressText(f"Setting up archclust: {text}")

    with tempfile.TemporaryDirectory(prefix="archclust-") as scratch:
        step(0, "fetching the installer")
        uv = _fetch_uv(Path(scratch, "uv"), steps)
        step(1, "making its environment")
        python = _make_environment(uv, folder / "env", variables, steps)
        step(2, "downloading the libraries")
        install = [uv, "pip", "install", "--python", python, "--only-binary", ":all:"]
        wanted = f"archclust[radiocarbon,raster] @ {wheel.as_uri()}"
        process.run(
            [*install, wanted],
            variables,
            steps,
            lambda line: "" if line.startswith(" +") else line,
        )
        archclust = _program("archclust", folder / "env")
        process.run([archclust, "sample", scratch], variables, steps, _unsaid)
        for number, rehearsal in enumerate(_REHEARSALS):
            step(3 + number, f"compiling, part {number + 1} of {len(_REHEARSALS)}")
            name, *options = rehearsal.split()
            places = [str(Path(scratch, name)), "-o", str(Path(scratch, str(number)))]
            process.run([archclust, "run", *places, *options], variables, steps, _unsaid)
    (folder / _READY).touch()


def _unsaid(line: str) -> str:
    return ""


def _works(archclust: str, feedback: QgsProcessingFeedback) -> bool:
    """Whether the command can load its libraries."""
    with tempfile.TemporaryDirectory(prefix="archclust-") as scratch:
        try:
            process.run([archclust, "sample", scratch], process.own_variables(), feedback, _unsaid)
        except process.FailureError:
            return False
    return True


def _fetch_uv(folder: Path, feedback: QgsProcessingFeedback) -> str:
    python = qgis_python()
    pip = [python, "-m", "pip", "install", "--disable-pip-version-check", "--no-cache-dir"]
    wanted = ["--retries", "2", "--only-binary", ":all:", "--target", str(folder), "uv>=0.11"]
    try:
        process.run([*pip, *wanted], {**os.environ, **_proxy()}, feedback)
    except process.FailureError as error:
        if "No module named pip" not in str(error):
            raise
        raise QgsProcessingException(
            "QGIS's Python has no pip. Install the package python3-pip, and run the tool again."
        ) from None
    return str(next(path for path in folder.glob("*/uv*") if path.name in ("uv", "uv.exe")))


def _make_environment(
    uv: str, folder: Path, variables: dict[str, str], feedback: QgsProcessingFeedback
) -> str:
    """Returns its Python."""
    venv = [uv, "venv", "--quiet", "--no-project", "--clear", str(folder), "--python"]
    if _is_usable():
        try:
            process.run([*venv, qgis_python()], variables, feedback)
            python = _program("python", folder)
            process.run([python, "-c", "import ctypes, sqlite3, ssl"], variables, feedback)
            return python
        except process.FailureError as error:
            feedback.pushInfo(f"QGIS's Python does not run outside QGIS: {error}")
    process.run([*venv, FETCHED_PYTHON, "--managed-python"], variables, feedback)
    return _program("python", folder)


def _is_usable() -> bool:
    return OLDEST_PYTHON <= sys.version_info[:2] <= NEWEST_PYTHON


def qgis_python() -> str:
    """Within QGIS, `sys.executable` may be QGIS itself."""
    beside, prefix = Path(sys.executable).parent, Path(sys.base_prefix)
    places = os.pathsep.join(map(str, [prefix, prefix / "bin", beside / "bin", beside]))
    names = ["python{}.{}".format(*sys.version_info), "python3", "python"]
    return next(filter(None, (shutil.which(name, path=places) for name in names)), sys.executable)


def _program(name: str, folder: Path) -> str:
    return str(folder / _SCRIPTS / (f"{name}.exe" if os.name == "nt" else name))


def _proxy() -> dict[str, str]:
    """QGIS's proxy as pip and uv take it. That of the system they find by themselves."""
    network = QgsNetworkAccessManager.instance()
    proxy = network.fallbackProxy()
    if not proxy.hostName():
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = ":".join(quote(part, safe="") for part in (proxy.user(), proxy.password()))
    address = f"{scheme}://{login + '@' if proxy.user() else ''}{proxy.hostName()}:{proxy.port()}"
    hosts = ",".join(urlsplit(url).hostname or url for url in network.noProxyList())
    found = {"HTTP_PROXY": address, "HTTPS_PROXY": address, "NO_PROXY": hosts}
    # Both spellings are read, but Windows holds only one.
    return found if os.name == "nt" else {**found, **{key.lower(): found[key] for key in found}}
