"""The plugin asks before it downloads, and keeps its environment up to date."""

import base64
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path


def test_nothing_is_downloaded_without_a_yes(new_qgis, sample_sites, tmp_path):
    qgis, sites = new_qgis(from_zip=True), sample_sites / "survey_sites.geojson"
    done = qgis.attempt("archclust:clusterbylocation", INPUT=sites, OUTPUT=tmp_path)
    assert "Set up archclust" in done.stderr and "It will download" in done.stderr
    assert "Tick" in qgis.attempt("archclust:setuparchclust").stderr
    assert not (qgis.profile / "archclust").exists()


def test_an_existing_archclust_is_used_as_it_is(new_qgis, sample_sites, tmp_path):
    qgis, sites = new_qgis(from_zip=False), sample_sites / "survey_sites.geojson"
    qgis.run("archclust:distancematrix", INPUT=sites, OUTPUT=tmp_path / "matrix.csv")
    assert (tmp_path / "matrix.csv").exists() and not (qgis.profile / "archclust").exists()


def test_downloads_go_through_the_proxy_of_qgis(new_qgis):
    logins = []

    class Refusing(BaseHTTPRequestHandler):
        def do_CONNECT(self):
            logins.append(base64.b64decode(self.headers["Proxy-Authorization"].split()[1]))
            self.send_error(403)

        do_GET = do_CONNECT

    qgis = new_qgis(from_zip=True)
    with HTTPServer(("127.0.0.1", 0), Refusing) as proxy:
        threading.Thread(target=proxy.serve_forever, daemon=True).start()
        message = qgis.sees("behind_a_proxy", port=proxy.server_port)
        proxy.shutdown()
    assert set(logins) == {b"a@b:se:cret"}
    assert "could not be set up" in message and "cret" not in message
    assert not list(qgis.profile.glob("archclust/*"))


def test_an_old_python_is_replaced_and_an_update_renews_the_environment(new_qgis):
    seen = new_qgis(from_zip=True).sees("with_an_old_python")
    assert "downloads Python" in seen["question"] and "as QGIS's will not serve" in seen["question"]
    assert seen["built"][0][-3:] == ["--python", "3.12", "--managed-python"]
    assert seen["is_kept"] and not seen["asks_again"]
    first, renewed = (Path(seen[name]).parents[2] for name in ("first", "renewed"))
    assert list(first.parent.iterdir()) == [renewed] != [first]
