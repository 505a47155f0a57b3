"""`write`: a result or a table, in the format that the file's suffix names, result.json too."""

import json
import platform
from collections.abc import Iterable, Mapping
from importlib import metadata
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from archclust import __version__
from archclust.analyses.each import EachClustering
from archclust.analyses.study import Study
from archclust.errors import InputError
from archclust.evaluation.criteria.comparison import Comparison
from archclust.export.files.atomic import Pathish, atomic, input_in_the_way
from archclust.export.files.geopackage import write_geopackage
from archclust.export.files.kml import write_kml
from archclust.export.files.members import flat_table, members
from archclust.export.files.sources import holds_table
from archclust.export.files.spreadsheets import write_csv, write_xlsx
from archclust.export.files.vectors import write_geojson, write_shapefile
from archclust.export.legends import colors
from archclust.features.distance_matrix import Distances
from archclust.notes import Level, Note, arranged, collecting, warn
from archclust.result import Clustering, RandomizationTest
from archclust.settings import plain
from archclust.wording import listed

#: Raised when a key is removed or changes its meaning.
FORMAT = 1
LIBRARIES = (
    *("numpy", "scipy", "numba", "scikit-learn", "pandas"),
    *("geopandas", "shapely", "pyproj", "pyogrio"),
)
Writable: TypeAlias = Clustering | EachClustering | Distances | pd.DataFrame | pd.Series

SHEETS = {".csv": write_csv, ".xlsx": write_xlsx}
_SINGLE_TABLES = {".shp": write_shapefile, ".geojson": write_geojson, **SHEETS}
SUFFIXES = (".gpkg", ".kml", *_SINGLE_TABLES, ".json")


def summary(result: Clustering, comparisons: Iterable[Comparison] = ()) -> dict[str, Any]:
    """The result as strict JSON values: a number that is missing or infinite is None."""
    centers = result.centers
    values = {
        "format": FORMAT,
        "k": result.k,
        "sizes": result.sizes,
        "names": result.names,
        "rows": len(result.labels),
        "rows_clustered": result.sizes.sum(),
        "objective": result.objective,
        "centers": None if centers is None else centers.to_dict("records"),
        "settings": result.settings,
        "test": None if result.test is None else _test(result.test),
        "comparisons": [comparison.to_dict() for comparison in comparisons],
        "notes": result.notes,
        "versions": versions(),
    }
    return plain(values)


def each_summary(
    each: EachClustering, comparisons: Mapping[Any, list[Comparison]] | None = None
) -> dict[str, Any]:
    """As `summary`, with that of each group under `groups`."""
    groups = []
    for value, line in each.summary.to_dict("index").items():
        result = each.results.get(value)
        own = result and summary(result, (comparisons or {}).get(value, ()))
        groups.append({"value": value, **line, "result": own})
    return study_summary(each, each=each.column, groups=groups)


def study_summary(study: Study, **values: Any) -> dict[str, Any]:
    """These values with a study's sentence and notes, as strict JSON."""
    told = {"sentence": study.sentence, "notes": study.notes, "versions": versions()}
    return plain({"format": FORMAT, **values, **told})


def write_summary(values: Mapping[str, Any], path: Path) -> None:
    """Write what `summary` returned."""
    text = json.dumps(values, indent=2, allow_nan=False)
    path.write_text(text + "\n", encoding="utf-8")


def versions() -> dict[str, str]:
    """The versions of archclust, Python and the libraries that can affect a result."""
    libraries = {name: metadata.version(name) for name in LIBRARIES}
    return {"archclust": __version__, "python": platform.python_version(), **libraries}


def _test(test: RandomizationTest) -> dict[str, Any]:
    names = ["p_value", "verdict", "best_k", "k_determined", "sentence"]
    names += ["null", "replicates", "starts", "rows"]
    curve = test.curve.rename_axis("k").reset_index().to_dict("records")
    return {**{name: getattr(test, name) for name in names}, "curve": curve}


def write(result: Writable, path: Pathish, *, overwrite: bool = False) -> list[Note]:
    """Write a clustering, a table or distances to a file, whole or not at all.

    Parameters
    ----------
    result
        A clustering is written as every input row and column, with `cluster` and `status`. A
        GeoPackage also gets the clusters' centers, outlines and radii, styled for QGIS. What
        `cluster_each` returns is written alike, with each group's own numbers.
    path
        Its suffix gives the format: .gpkg, .shp, .geojson, .kml, .csv or .xlsx; or .json for a
        clustering's summary. Distances go in .csv or .xlsx.
    overwrite
        Whether an existing file may be replaced. An input never is, and the other layers of a
        GeoPackage stay.

    Returns
    -------
    list of Note
        What had to change to suit the format, such as a column's name. Each is a warning too.
    """
    with collecting() as notes:
        _write(result, path, overwrite)
    warn(notes, Level.INFO)
    return list(arranged(notes))


def _write(result: Writable, path: Pathish, overwrite: bool) -> None:
    path = Path(path).expanduser()
    suffix = check_format(path, type(result))
    if suffix == ".shp":
        path = path.with_suffix(suffix)
    rows = result.whole if isinstance(result, EachClustering) else result
    clustering = rows if isinstance(rows, Clustering) else None
    with atomic(path, overwrite=overwrite) as scratch:
        # A GeoPackage keeps the layers that it has.
        if clustering and suffix != ".gpkg" and holds_table(path, clustering.table):
            raise input_in_the_way(path)
        if clustering and suffix == ".json":
            write_summary(
                each_summary(result) if isinstance(result, EachClustering) else summary(clustering),
                scratch,
            )
            return
        table = _table(rows, match_case=suffix in SHEETS)
        if suffix == ".gpkg":
            write_geopackage(table, scratch, result, earlier=path)
        elif suffix == ".kml":
            write_kml(table, scratch, colors(clustering.k) if clustering else ())
        else:
            _SINGLE_TABLES[suffix](table, scratch)


def check_format(path: Pathish, sort: type) -> str:
    """The path's suffix, if a thing of this sort can be written in that format."""
    if not issubclass(sort, Writable):
        raise InputError(f"write takes a clustering, a table or distances, not {sort.__name__}.")
    suffixes = SUFFIXES if issubclass(sort, Clustering | EachClustering) else SUFFIXES[:-1]
    suffixes = tuple(SHEETS) if issubclass(sort, Distances) else suffixes
    suffix = Path(path).suffix.lower()
    if suffix not in suffixes:
        hint = " For a web page use explore or report." if suffix == ".html" else ""
        raise InputError(
            f"Cannot write {Path(path).name!r}: the suffix gives the format, and the choices here "
            f"are {listed(suffixes)}.{hint}"
        )
    return suffix


def _table(
    result: Clustering | Distances | pd.DataFrame | pd.Series, match_case: bool
) -> pd.DataFrame:
    if isinstance(result, Clustering):
        return members(result, match_case=match_case)
    if isinstance(result, Distances):
        return flat_table(result.to_frame(), keep_index=True)
    return flat_table(result.to_frame() if isinstance(result, pd.Series) else result)
