"""The QGIS plugin: a Processing provider that runs the `archclust` command.

This folder is copied into QGIS and runs in QGIS's own Python, which may be as old as 3.8. It
imports nothing from the rest of the package. `archclust.cli.qgis_setup` adds `options.json` to it,
and to the zip a wheel of the package.
"""

from typing import Any


def classFactory(iface: Any) -> Any:
    """The entry point that QGIS calls."""
    from .provider import Plugin

    return Plugin()
