"""The notebooks run, and still reach the findings that their text describes."""

import json
import shutil
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

FOLDER = Path(__file__).resolve().parents[1] / "notebooks"
FINDINGS = {
    "1_activity_areas": [
        "Sizes: 110, 88, 68 and 55",
        "valleys in density separate",
        "differ in age",
        "groups in layer 1 and layer 2",
        "hot spots of sherds",
    ],
    "2_point_typology": [
        "Sizes: 57, 47 and 40",
        "no evidence of groups",
        "differ in material",
        "material differ",
    ],
    "3_regional_assemblages": [
        "Sizes: 23, 20 and 17",
        "are spatially segregated",
        "calibrated date",
    ],
}

pytestmark = pytest.mark.parametrize("path", sorted(FOLDER.glob("*.ipynb")), ids=lambda p: p.stem)


def outputs(notebook):
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def pictures(notebook):
    return sum("image/png" in output.get("data", {}) for output in outputs(notebook))


def test_notebook_runs(path, sample_sites, tmp_path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)
    shutil.copytree(sample_sites, tmp_path / "sample_sites")
    (tmp_path / "notebooks").mkdir()
    notebook = nbformat.read(path, as_version=4)
    stored = pictures(notebook)
    NotebookClient(notebook, timeout=900).execute(cwd=tmp_path / "notebooks")
    printed = "".join(output.get("text", "") for output in outputs(notebook))
    assert [finding for finding in FINDINGS[path.stem] if finding not in printed] == []
    assert pictures(notebook) == stored > 0


def test_stored_outputs_are_small_and_clean(path):
    stored = outputs(nbformat.read(path, as_version=4))
    assert path.stat().st_size < 250_000
    assert not [
        each for each in stored if each.output_type == "error" or each.get("name") == "stderr"
    ]
    assert "<iframe" not in json.dumps(stored)
