"""Fixtures for the tests of reading."""

import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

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


@pytest.fixture
def server():
    """A loopback server's address, and the list of requests that it has had."""
    requests = []

    class Handler(BaseHTTPRequestHandler):
        def handle(self):
            requests.append(self.rfile.readline())

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{http.server_port}/a.geojson", requests
        http.shutdown()
