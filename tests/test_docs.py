"""The manual's examples run, and its links lead somewhere."""

import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from archclust.cli import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(page):
    """Python blocks whole, and the archclust lines of shell blocks."""
    text = page.read_text(encoding="utf-8")
    for language, code in re.findall(r"^```(python|sh)\n(.*?)^```", text, re.DOTALL | re.MULTILINE):
        if language == "python":
            yield code
        else:
            lines = code.replace("\\\n", " ").splitlines()
            yield from (
                shlex.split(line, comments=True) for line in lines if line.startswith("archclust ")
            )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "page", [page for page in PAGES if any(examples(page))], ids=lambda page: page.name
)
def test_examples_run(page, sample_sites, tmp_path, monkeypatch):
    shutil.copytree(sample_sites, tmp_path / "sample_sites")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    names = {}
    for example in examples(page):
        if isinstance(example, str):
            exec(compile(example, str(page), "exec"), names)
            continue
        monkeypatch.setattr(sys, "argv", example)
        with pytest.raises(SystemExit) as exit:
            main()
        assert exit.value.code == 0, example


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_ci_runs_the_readmes_test_command():
    command = re.search(r"^python3 .*pytest.*$", PAGES[0].read_text(encoding="utf-8"), re.MULTILINE)
    assert command[0] in (ROOT / ".ci" / "run").read_text(encoding="utf-8")
