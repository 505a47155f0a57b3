"""Notes are data that read as text, and every door shows the same ones."""

import html
import json
import pickle
import re
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import archclust as ac
from archclust import wording
from archclust.cli import main
from archclust.notes import Level, Note, collecting, note


def test_a_note_has_its_code_level_and_rows():
    table = pd.DataFrame({"a": [1, 2, None, 8, 9], "b": [2.5, 1, 3, 9, 8]})
    first, *others = ac.cluster(table, by=["a", "b"], k=2).notes
    assert first == "Left out 1 row (missing a): row 3."
    assert (first.code, first.level, first.rows) == ("left_out", Level.WARNING, [2])
    assert [one.code for one in others] == ["kind"]
    assert pickle.loads(pickle.dumps(first)).rows == [2]


def test_every_code_is_worded_once_and_used():
    tables = [
        table for stage in wording.STAGES for name, table in vars(stage).items() if name.isupper()
    ]
    codes = [code for table in tables for code in table]
    paths = [
        path for path in Path(ac.__file__).parent.rglob("*.py") if path.parent.name != "wording"
    ]
    source = "".join(path.read_text(encoding="utf-8") for path in paths)
    assert len(codes) == len(set(codes))
    assert [code for code in codes if f'"{code}"' not in source] == []
    assert set(re.findall(r'(?:\bnote|Note\.of)\(\s*"(\w+)"', source)) <= set(codes)


def test_the_notes_of_a_step_that_fails_are_not_passed_on():
    with collecting() as notes:
        with collecting(pass_on=True):
            note("row_names")
        with pytest.raises(ValueError, match="failed"), collecting(pass_on=True):
            note("decimal_commas")
            raise ValueError("failed")
    assert notes == [Note.of("row_names")]


def test_a_wide_table_gets_a_few_notes():
    cells = np.random.default_rng(0).normal(size=(400, 300)).round(2).astype(object)
    cells[np.arange(300), np.arange(300)] = "n.d."
    table = pd.DataFrame(cells).add_prefix("c")
    left_out, *others = ac.cluster(table, by="c0:c299", k=2).notes
    assert (left_out.rows, len(others)) == (list(range(300)), 2)
    assert "Likewise for 'c1', 'c2'" in others[0]


def test_python_the_command_and_the_report_show_the_same(tmp_path, monkeypatch, capsys):
    rows = [f"f{n};{n % 7 + 20 * (n % 2)},5;{n % 5}" for n in range(30)]
    lines = ["Finds of 2024", "find;length;width", *rows, "f30;;2", "Total;400;62"]
    (path := tmp_path / "finds.csv").write_text("\n".join(lines))
    with pytest.warns(ac.DataWarning, match="Total"):
        result = ac.cluster(ac.read(path), by="length:width", k=2)
    notes = list(result.notes)
    assert [one.code for one in notes[:3]] == ["summary_rows", "left_out", "header_row"]

    words = ["run", path, "--by", "length:width", "-k", 2, "--no-test", "-o", tmp_path / "out"]
    monkeypatch.setattr(sys, "argv", ["archclust", *map(str, words)])
    with pytest.raises(SystemExit):
        main()
    assert re.findall(r"(?m)^- (.*)", capsys.readouterr().out) == notes
    assert json.loads((tmp_path / "out" / "result.json").read_text())["notes"] == notes
    for page in (
        tmp_path / "out" / "report.html",
        ac.report(result, tmp_path / "r.html", test=False),
    ):
        shown = re.findall(r'<li class="(?:warning|info)">(.*?)</li>', page.read_text("utf-8"))
        assert list(map(html.unescape, shown)) == notes


def test_a_sentence_is_its_findings(sample_sites):
    finds = ac.read(sample_sites / "excavation_finds.csv")
    result = ac.cluster(finds, replicates=39)
    assert [one.code for one in result.test.findings] == [
        "design",
        "separated",
        "k_by_model",
        "background",
        "no_boundary",
    ]
    assert result.test.findings[1].facts["p"] == result.test.p_value
    assert [one.code for one in ac.compare(result, "material").findings] == ["linked", "excess"]
