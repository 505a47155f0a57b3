import sys

import pytest

from archclust import progress


@pytest.mark.parametrize(
    ("terminal", "mode", "expected"),
    [
        (False, "", ""),
        (True, "", "Sorting:  50%|"),
        (False, "lines", "progress: 50% Sorting"),
    ],
)
def test_a_bar_in_a_terminal_and_silence_in_a_pipe(capsys, monkeypatch, terminal, mode, expected):
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setenv(progress.PROGRESS_VARIABLE, mode)
    monkeypatch.delitem(sys.modules, "ipykernel", raising=False)
    with progress.task("Sorting", 4) as advance, progress.task("Inner", 1) as inner:
        inner(1)
        advance(2)
    shown = capsys.readouterr().err
    assert expected in shown
    assert bool(shown) == bool(expected)
    assert "Inner" not in shown
