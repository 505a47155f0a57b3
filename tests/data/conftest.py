"""Fixtures for the tests of reading."""

import geopandas as gpd
import pytest

from archclust.data.readers.reading import read_file


@pytest.fixture
def read_text(tmp_path):
    """Save text as a file, and read it."""

    def read(text, name="table.csv", saved_as="utf-8", **options):
        (tmp_path / name).write_bytes(text.encode(saved_as))
        return read_file(tmp_path / name, **options)

    return read


@pytest.fixture
def finds():
    columns = {"find": ["007", "008", "010"], "ware": ["None", "NA", "Écuelle"]}
    points = gpd.points_from_xy([23.5, 23.6, 23.75], [38.0, 38.125, 38.25])
    return gpd.GeoDataFrame(columns | {"weight": [1.5, 2.25, 4.0]}, geometry=points, crs=4326)
