"""What goes wrong only on Windows. `.ci/wine` runs these there."""

import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

import archclust as ac
from archclust.cli import run as run_module
from archclust.data.readers.layers import sqlite_address


def test_an_output_that_is_held_open_is_noticed_before_the_analysis(
    command, sample_sites, monkeypatch
):
    words = ["run", sample_sites / "survey_sites.geojson", "-k", "2", "--no-test", "-o", "out"]
    command(*words)
    before = Path("out/members.csv").read_bytes()
    monkeypatch.setattr(run_module, "read_input", lambda given: pytest.fail("The analysis began."))

    def refuse(path, target):
        raise PermissionError(13, "Sharing violation")

    if sys.platform != "win32":  # Elsewhere an open file can be replaced.
        monkeypatch.setattr(Path, "rename", refuse)
    with Path("out/members.csv").open("rb"):
        assert "is open in another program" in command(*words, "--overwrite").err
    assert Path("out/members.csv").read_bytes() == before


def test_a_geopackage_on_a_server_has_an_address_that_sqlite_takes(tmp_path):
    assert (
        sqlite_address(PureWindowsPath(r"\\server\dig\a b.gpkg"))
        == "file:////server/dig/a%20b.gpkg"
    )
    assert sqlite_address(PureWindowsPath(r"C:\dig\#1.gpkg")) == "file:///C:/dig/%231.gpkg"
    with closing(sqlite3.connect(sqlite_address(tmp_path / "é #%.db"), uri=True)) as database:
        database.execute("CREATE TABLE finds (x)")
    assert (tmp_path / "é #%.db").exists()


def test_arguments_are_not_expanded_as_file_patterns(tmp_path):
    (tmp_path / "pots.csv").write_text("pot,rim[1],*\na,1.5,2.5\nb,2,3.5\nc,4,1.5\n")
    (tmp_path / "rim1").touch()
    words = ["distances", "pots.csv", "--by", "rim[1]", "--by", "*", "-o", "m.csv"]
    subprocess.run([sys.executable, "-m", "archclust", *words], cwd=tmp_path, check=True)
    assert len(ac.read(tmp_path / "m.csv")) == 3
