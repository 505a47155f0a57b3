"""Fixtures that every test may use."""

import os
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import settings

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of R's answers and real field files, which is kept outside the project."""
    folder = ROOT.parent / "shared"
    if not (folder / "reference").is_dir():
        pytest.skip("the reference and field files (../shared) are absent")
    return folder


@pytest.fixture(scope="session")
def sample_sites():
    return ROOT / "sample_sites"


@pytest.fixture
def in_r(tmp_path):
    """Run R code with a package and with `table`, and return the numbers that it gives."""
    if not shutil.which("Rscript"):
        pytest.skip("R, with vegan and spatstat, is not installed")

    def run(package, table, code):
        table.to_csv(tmp_path / "table.csv", index=False)
        script = (
            f"suppressMessages(library({package})); set.seed(1)\n"
            "table <- read.csv('table.csv', stringsAsFactors = TRUE)\n"
            f"cat(sprintf('%.15g', {{{code}}}))"
        )
        (tmp_path / "script.R").write_text(script)
        return np.array(
            subprocess.check_output(["Rscript", "script.R"], cwd=tmp_path).split(), float
        )

    return run


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With ARCHCLUST_NO_SKIPS set, as in CI, a skipped test fails."""
    report = yield
    if report.skipped and os.environ.get("ARCHCLUST_NO_SKIPS"):
        report.outcome = "failed"
    return report
