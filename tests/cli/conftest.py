import json
import sys
from types import SimpleNamespace

import pytest

from archclust.cli import main


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Run `archclust ...` in a scratch folder, and return its exit code and output."""
    monkeypatch.chdir(tmp_path)

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["archclust", *map(str, words)])
        with pytest.raises(SystemExit) as exit:
            main()
        out, err = capsys.readouterr()
        return SimpleNamespace(code=exit.value.code, out=out, err=err)

    return run


@pytest.fixture
def run(command, tmp_path):
    """Run `archclust run ... -o out`, which must succeed, and return result.json."""

    def succeed(*words):
        done = command("run", *words, "-o", "out", "--overwrite")
        assert (done.code, done.err) == (0, "")
        return json.loads((tmp_path / "out" / "result.json").read_text(encoding="utf-8"))

    return succeed
