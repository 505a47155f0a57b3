"""A run that is stopped or killed leaves no hidden copy of the data for good."""

import os
import signal
import subprocess
import sys
from contextlib import contextmanager

import pytest

from archclust.export.files.atomic import atomic
from archclust.export.files.scratch import OLD, scratch_folder

pytestmark = [
    pytest.mark.posix,
    pytest.mark.skipif(os.name != "posix", reason="it sends POSIX signals"),
]

WRITER = f"""
import sys, time, pathlib
from archclust.export.files.scratch import scratch_folder
folder = pathlib.Path(sys.argv[1])
with scratch_folder(folder) as scratch:
    (scratch / "members.csv").write_text("exact")
    if (folder / "members.csv").exists():  # as in the midst of replacing it
        (aside := scratch.with_name({OLD!r})).mkdir()
        (folder / "members.csv").replace(aside / "members.csv")
    print(flush=True)
    time.sleep(60)
"""


@contextmanager
def writer(folder):
    with subprocess.Popen([sys.executable, "-c", WRITER, folder], stdout=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline()
            yield child
        finally:
            child.kill()


def next_run(folder):
    with atomic(folder / "other", overwrite=True) as scratch:
        scratch.touch()


def test_a_run_that_is_told_to_stop_clears_up_and_stops(tmp_path):
    with writer(tmp_path) as child:
        child.terminate()
        assert child.wait() == -signal.SIGTERM
    assert not list(tmp_path.iterdir())


def test_the_next_run_clears_up_after_a_killed_one_but_not_a_live_one(tmp_path):
    (tmp_path / "out").mkdir()
    with writer(tmp_path):
        next_run(tmp_path)
        assert len(list(tmp_path.rglob("members.csv"))) == 1
    next_run(tmp_path / "out")
    assert {path.name for path in tmp_path.iterdir()} == {"out", "other"}


def test_a_file_that_was_making_way_comes_back(tmp_path):
    (tmp_path / "members.csv").write_text("old")
    with writer(tmp_path):
        assert not (tmp_path / "members.csv").exists()
    next_run(tmp_path)
    assert (tmp_path / "members.csv").read_text() == "old"


def test_folders_in_use_and_the_users_own_stay(tmp_path):
    (tmp_path / ".archclust-notes").mkdir()
    for name, time in ((".archclust-old", (0, 0)), (".archclust-busy", None)):
        (tmp_path / name).mkdir()
        (tmp_path / name / "members.csv").touch()
        os.utime(tmp_path / name / "members.csv", time)
    with scratch_folder(tmp_path) as scratch:
        next_run(tmp_path)
        assert scratch.is_dir()
    kept = {".archclust-notes", ".archclust-busy", "other"}
    assert {path.name for path in tmp_path.iterdir()} == kept


def test_a_programs_own_handler_stays(tmp_path):
    before = signal.signal(signal.SIGTERM, signal.SIG_IGN)
    try:
        with scratch_folder(tmp_path):
            assert signal.getsignal(signal.SIGTERM) == signal.SIG_IGN
    finally:
        signal.signal(signal.SIGTERM, before)
    next_run(tmp_path)
    assert signal.getsignal(signal.SIGTERM) == before
