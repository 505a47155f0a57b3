"""Real QGIS, with the plugin installed in a profile of its own."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from archclust.cli import qgis_setup


@pytest.fixture(scope="session")
def qgis_process(tmp_path_factory):
    """Run an algorithm or a script, and return the finished process."""
    program = shutil.which(os.environ.get("ARCHCLUST_QGIS_PROCESS", "qgis_process"))
    if program is None:
        pytest.skip("there is no qgis_process on PATH or in ARCHCLUST_QGIS_PROCESS")
    home = tmp_path_factory.mktemp("qgis")
    qgis_setup.install(folder=home / "profiles" / "default")
    environment = {**os.environ, "QGIS_CUSTOM_CONFIG_PATH": str(home), "PROJ_NETWORK": "OFF"}
    environment["QT_QPA_PLATFORM"] = "offscreen"
    prefix = Path(program).resolve().parents[1]
    if (prefix / "conda-meta").is_dir():  # What activating its environment would set.
        python = prefix / "share" / "qgis" / "python"
        environment |= {
            "PATH": f"{prefix / 'bin'}{os.pathsep}{os.environ['PATH']}",
            "PYTHONPATH": f"{python}{os.pathsep}{python / 'plugins'}",
            "QGIS_PREFIX_PATH": str(prefix),
            "PROJ_DATA": str(prefix / "share" / "proj"),
            "GDAL_DATA": str(prefix / "share" / "gdal"),
        }

    def run(algorithm, **inputs):
        return subprocess.run(
            [program, "run", str(algorithm), "-"],
            input=json.dumps({"inputs": inputs}, default=str),
            env=environment,
            capture_output=True,
            text=True,
            timeout=600,
        )

    return run


@pytest.fixture(scope="session")
def run_tool(qgis_process):
    """Run an algorithm that must succeed, and return its results and its log."""

    def run(algorithm, **inputs):
        done = qgis_process(algorithm, **inputs)
        assert done.returncode == 0, done.stdout + done.stderr
        answer = json.loads(done.stdout[done.stdout.index("{") :])
        return answer["results"], "\n".join(answer["log"].get("info", []))

    return run
