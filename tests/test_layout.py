"""The package is as the manual says."""

import ast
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
    ranks = {name: row for row, cell in enumerate(rows) for name in re.findall(r"`([\w/]+)", cell)}

    def rank(module):
        """That of the longest listed path that holds the module."""
        path = module.replace(".", "/") + "/"
        return ranks[
            max((name for name in ranks if path.startswith(name.strip("/") + "/")), key=len)
        ]

    for path in PACKAGE.rglob("*.py"):
        module = ".".join(path.relative_to(PACKAGE).with_suffix("").parts)
        if module.startswith("__"):
            continue
        for name in imports(path):
            if name.startswith("archclust.") and name != "archclust.__version__":
                assert rank(name[10:]) <= rank(module), f"{path} imports {name}"
            if module.startswith("core."):
                assert name.split(".")[0] not in ("pandas", "geopandas", "shapely"), path
            if module.startswith("qgis_plugin."):
                assert not name.startswith("archclust"), path


def test_the_reference_has_every_public_name():
    page = (ROOT / "docs" / "reference.md").read_text(encoding="utf-8")
    names = [name for name in ac.__all__ if getattr(ac, name) and not name.startswith("_")]

    assert [name for name in names if f"`{name}" not in page] == []
