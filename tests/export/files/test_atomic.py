import os
from pathlib import Path

import pytest

from archclust.errors import InputError
from archclust.export.files.atomic import atomic, atomic_folder, check_target


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir()}


def test_a_new_file_has_normal_permissions_and_a_replaced_one_keeps_its_own(tmp_path):
    target, plain = tmp_path / "a.txt", tmp_path / "plain"
    plain.touch()
    with atomic(target, overwrite=False) as scratch:
        scratch.write_text("first")
    assert target.stat().st_mode == plain.stat().st_mode
    target.chmod(0o600)
    private = target.stat().st_mode
    with atomic(target, overwrite=True) as scratch:
        scratch.write_text("second")
    assert target.stat().st_mode == private
    assert contents(tmp_path) == {"a.txt": "second", "plain": ""}


def test_a_failure_leaves_the_old_file(tmp_path):
    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a.txt", overwrite=True) as scratch:
        scratch.write_text("half")
        raise KeyboardInterrupt
    assert contents(tmp_path) == {"a.txt": "old"}


@pytest.mark.parametrize(
    ("name", "overwrite", "message"),
    [
        ("a.dbf", False, "already exists.*overwrite"),
        ("a.shp", False, r"a\.dbf already exists"),
        ("absent/a.txt", True, "no folder"),
        ("a.dbf/a.txt", True, "is a file"),
        ("folder", True, "is a folder"),
    ],
)
def test_bad_targets(tmp_path, name, overwrite, message):
    (tmp_path / "a.dbf").touch()
    (tmp_path / "folder").mkdir()
    with pytest.raises(InputError, match=message):
        check_target(tmp_path / name, overwrite=overwrite)


def test_an_unwritable_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda *_: False)
    with pytest.raises(InputError, match="cannot be written"):
        check_target(tmp_path / "a.txt", overwrite=False)


def test_an_input_is_known_under_another_name(tmp_path):
    (tmp_path / "finds.csv").touch()
    (tmp_path / "link.csv").hardlink_to(tmp_path / "finds.csv")
    with pytest.raises(InputError, match="is an input"):
        check_target(tmp_path / "link.csv", overwrite=True, inputs=[tmp_path / "finds.csv"])


def test_a_failed_run_leaves_no_folder(tmp_path):
    run = atomic_folder(tmp_path / "new" / "out", ["a"], overwrite=False)
    with pytest.raises(ZeroDivisionError), run as scratch:
        (scratch / "a").write_text(str(1 / 0))
    assert contents(tmp_path) == {}


def test_a_run_replaces_only_its_own_names(tmp_path):
    for name in ("a", "stale", "mine"):
        (tmp_path / name).write_text("old")
    with (
        pytest.raises(InputError, match="already exists"),
        atomic_folder(tmp_path, ["stale"], overwrite=False),
    ):
        pytest.fail("The work must not start.")
    with atomic_folder(tmp_path, ["a", "stale"], overwrite=True) as scratch:
        (scratch / "a").write_text("new")
    assert contents(tmp_path) == {"a": "new", "mine": "old"}


def test_a_locked_file_brings_all_the_old_ones_back(tmp_path, monkeypatch):
    for name in "ab":
        (tmp_path / name).write_text("old")
    replace = Path.replace

    def locked(source, target):
        if source.name == "b" and source.read_text() == "new":
            raise PermissionError(13, "In use")
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", locked)
    run = atomic_folder(tmp_path, ["a", "b"], overwrite=True)
    with pytest.raises(InputError, match="In use"), run as scratch:
        for name in "ab":
            (scratch / name).write_text("new")
    assert contents(tmp_path) == {"a": "old", "b": "old"}
