"""The package is as the manual says."""

import ast
import inspect
import re
from pathlib import Path

import archclust as ac

ROOT = Path(__file__).parents[1]
PACKAGE = ROOT / "archclust"


def imports(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and not node.level:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def test_parts_import_only_from_those_above():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    rows = re.findall(r"^\| (`.*?`) \|", page, re.MULTILINE)
    rank = {name: row for row, cell in enumerate(rows) for name in re.findall(r"`(\w+)", cell)}
    for path in PACKAGE.rglob("*.py"):
        part = Path(path.relative_to(PACKAGE).parts[0]).stem
        if part.startswith("__"):
            continue
        for name in imports(path):
            if name.startswith("archclust."):
                assert rank[name.split(".")[1]] <= rank[part], f"{path} imports {name}"
            if part == "core":
                assert name.split(".")[0] not in ("pandas", "geopandas", "shapely"), path
            if part == "qgis_plugin":
                assert not name.startswith("archclust"), path


def test_the_reference_has_every_public_name_and_keyword():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = [name for name in ac.__all__ if getattr(ac, name) and not name.startswith("_")]
    names += list(inspect.signature(ac.cluster).parameters)[1:]
    assert [name for name in names if f"`{name}" not in page] == []
