"""Compiled code is reused only by the code that it was compiled from."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import archclust

HELPER = """
from archclust.core.runtime.compiling import kernel

@kernel
def helper():
    return {}
"""
CALLER = """
from archclust.core.helper import helper, kernel

@kernel
def caller():
    return helper()
"""
RUN = "from archclust.core.caller import caller; print(caller(), len(caller.stats.cache_hits))"


@pytest.fixture
def package(tmp_path):
    """A copy of the package, with a kernel whose helper is in another file."""
    copy = tmp_path / "archclust"
    shutil.copytree(
        Path(archclust.__file__).parent, copy, ignore=shutil.ignore_patterns("__pycache__")
    )
    (copy / "core" / "helper.py").write_text(HELPER.format(1))
    (copy / "core" / "caller.py").write_text(CALLER)
    return copy


def answer_and_hits(package, first=""):
    settings = {name: value for name, value in os.environ.items() if name != "NUMBA_CACHE_DIR"}
    command = [sys.executable, "-B", "-c", first + RUN]
    return subprocess.check_output(command, cwd=package.parent, env=settings, text=True).split()


def test_a_changed_helper_or_version_is_compiled_again(package):
    assert answer_and_hits(package) == ["1", "0"]
    assert answer_and_hits(package) == ["1", "1"]
    (package / "core" / "helper.py").write_text(HELPER.format(2))
    assert answer_and_hits(package) == ["2", "0"]
    start = package / "__init__.py"
    start.write_text(start.read_text().replace(archclust.__version__, "99.0"))
    assert answer_and_hits(package) == ["2", "0"]
    assert len(list(package.rglob("caller*.nbc"))) == 1


def test_a_full_disk_costs_only_the_cache(package):
    pytest.importorskip("resource")
    limit = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)); "
    assert answer_and_hits(package, limit) == ["1", "0"]
    assert answer_and_hits(package) == ["1", "0"]
