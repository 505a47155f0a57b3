"""Time the plugin's tools in `qgis_process`, beside the same work on the command line.

python benchmarks/through_qgis.py [--rows 100,10000,100000]

It finds QGIS as the tests do, on PATH or in ARCHCLUST_QGIS_PROCESS.
"""

import argparse
import os
import runpy
import shutil
import tempfile
import time
from pathlib import Path
from typing import Any

from features import MEASUREMENTS, WARES, time_command, write_finds

import archclust as ac

HARNESS = Path(__file__).parents[1] / "tests" / "qgis_plugin" / "conftest.py"
#: By tool: its subcommand, and the fields that are set.
TOOLS: dict[str, tuple[str, dict[str, Any]]] = {
    "clusterbylocation": ("run", {"COMPARE": ["material", "age"]}),
    "clusterbyattributes": ("run", {"BY": MEASUREMENTS}),
    "clusterassemblages": ("run", {"UNIT": "site", "CATEGORY": "material"}),
    "percolation": ("percolation", {}),
    "hotspots": ("hot-spots", {"COLUMN": WARES[0]}),
    "ripleysk": ("ripley", {}),
    "permanova": ("permanova", {"GROUPS": "material", "BY": MEASUREMENTS}),
    "assigntogroups": ("assign", {"GROUPS": "material", "BY": MEASUREMENTS}),
}


def both_ways(qgis: Any, tool: str, layer: Path) -> str:
    """Seconds in QGIS, and in brackets those of the command."""
    subcommand, fields = TOOLS[tool]
    output = layer.with_name(tool + (".gpkg" if subcommand == "assign" else ""))
    words = [subcommand, layer, "-o", output, "--overwrite"]
    for name, value in fields.items():
        words += [f"--{name.lower()}", value if isinstance(value, str) else ",".join(value)]
    words += ["--report", output.with_suffix(".html")] if subcommand == "assign" else []
    alone, started = time_command(*words).split()[0], time.perf_counter()
    qgis.run(f"archclust:{tool}", INPUT=layer, OUTPUT=output, OVERWRITE=True, **fields)
    return f"{time.perf_counter() - started:.3g} ({alone})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", default="100,10000,100000")
    sizes = [int(rows) for rows in parser.parse_args().rows.split(",")]
    program = shutil.which(os.environ.get("ARCHCLUST_QGIS_PROCESS", "qgis_process"))
    if program is None:
        parser.error("there is no qgis_process")
    with tempfile.TemporaryDirectory() as folder:
        qgis = runpy.run_path(str(HARNESS))["Qgis"](program, Path(folder), from_zip=False)
        layers = [Path(folder, f"finds_{rows}.gpkg") for rows in sizes]
        for rows, layer in zip(sizes, layers, strict=True):
            write_finds(rows, layer.with_suffix(".csv"))
            ac.write(ac.read(layer.with_suffix(".csv")), layer)
        print(f"| Seconds | {' | '.join(f'{rows:,} rows' for rows in sizes)} |")
        print("| --- " * (len(sizes) + 1) + "|")
        for tool in TOOLS:
            cells = [both_ways(qgis, tool, layer) for layer in layers]
            print(f"| {tool} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
