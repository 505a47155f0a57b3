"""Fixtures that every test may use."""

import os
from pathlib import Path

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


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With ARCHCLUST_NO_SKIPS set, as in CI, a skipped test fails."""
    report = yield
    if report.skipped and os.environ.get("ARCHCLUST_NO_SKIPS"):
        report.outcome = "failed"
    return report
