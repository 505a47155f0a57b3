"""Real QGIS, with the plugin in a profile of its own.

With ARCHCLUST_QGIS_FROM_ZIP set, the tools run in the environment that the plugin builds.
"""

import json
import os
import shutil
import subprocess
import zipfile
from pathlib import Path

import pytest

from archclust.cli import qgis_setup


class Qgis:
    """`qgis_process` with a clean profile, and no archclust on its PATH."""

    def __init__(self, program, home, from_zip):
        self.program, self.profile = program, home / "profiles" / "default"
        folders = os.environ["PATH"].split(os.pathsep)
        folders = [folder for folder in folders if not shutil.which("archclust", path=folder)]
        self.variables = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(home), "PROJ_NETWORK": "OFF"}
        self.variables |= {"QT_QPA_PLATFORM": "offscreen", "PYTHONPATH": ""}
        prefix = Path(program).resolve().parents[1]
        if (prefix / "conda-meta").is_dir():  # What activating its environment would set.
            python = prefix / "share" / "qgis" / "python"
            folders.insert(0, str(prefix / "bin"))
            self.variables |= {
                "PYTHONPATH": f"{python}{os.pathsep}{python / 'plugins'}",
                "QGIS_PREFIX_PATH": str(prefix),
                "PROJ_DATA": str(prefix / "share" / "proj"),
                "GDAL_DATA": str(prefix / "share" / "gdal"),
            }
        self.variables["PATH"] = os.pathsep.join(folders)
        if from_zip:
            with zipfile.ZipFile(qgis_setup.package(home / "plugin.zip")) as archive:
                archive.extractall(self.profile / "python" / "plugins")
            self._call("plugins", "enable", qgis_setup.PLUGIN).check_returncode()
        else:
            qgis_setup.install(folder=self.profile)

    def _call(self, *words, given=""):
        return subprocess.run(
            [self.program, *words],
            input=given,
            env=self.variables,
            capture_output=True,
            text=True,
            timeout=1200,
        )

    def attempt(self, algorithm, **inputs):
        """Run an algorithm or a script, and return the finished process."""
        return self._call(
            "run", str(algorithm), "-", given=json.dumps({"inputs": inputs}, default=str)
        )

    def run(self, algorithm, **inputs):
        """Run an algorithm that must succeed, and return its results and its log."""
        done = self.attempt(algorithm, **inputs)
        assert done.returncode == 0, done.stdout + done.stderr
        answer = json.loads(done.stdout[done.stdout.index("{") :])
        return answer["results"], "\n".join(answer["log"].get("info", []))

    def sees(self, scene, **inputs):
        """What a function of in_qgis/scenes.py returns."""
        script = Path(__file__).with_name("in_qgis") / "scenes.py"
        results, _ = self.run(script, SCENE=scene, INPUTS=json.dumps(inputs, default=str))
        return json.loads(results["SEEN"])


@pytest.fixture(scope="session")
def new_qgis(tmp_path_factory):
    program = shutil.which(os.environ.get("ARCHCLUST_QGIS_PROCESS", "qgis_process"))
    if program is None:
        pytest.skip("there is no qgis_process on PATH or in ARCHCLUST_QGIS_PROCESS")
    return lambda from_zip: Qgis(program, tmp_path_factory.mktemp("qgis"), from_zip)


@pytest.fixture(scope="session")
def qgis(new_qgis):
    qgis = new_qgis(from_zip := "ARCHCLUST_QGIS_FROM_ZIP" in os.environ)
    if from_zip:
        results, _ = qgis.run("archclust:setuparchclust", DOWNLOAD=True)
        assert qgis.profile in Path(results["COMMAND"]).parents
    yield qgis
    shutil.rmtree(qgis.profile / "archclust", ignore_errors=True)
