"""How the commands take their input."""

from pathlib import Path

import pandas as pd
import pytest

SITES = "site,lon,lat,area\nÉpône,12.31234,45.1,1\nB,12.45678,451.2345,2\nC,12.5,45.3,9\n"
QUICK = ("-k", 2, "--no-test")


@pytest.mark.parametrize("latitude", ["451.2345", "c. 45.12345"])
def test_faulty_coordinates_stop_only_what_uses_them(command, run, latitude):
    Path("sites.csv").write_text(SITES.replace("451.2345", latitude), encoding="utf-8")
    shown = command("inspect", "sites.csv")
    assert shown.code == 0
    assert "3 rows, 4 columns" in shown.out
    assert "taken without its location" in shown.out
    refused = command("run", "sites.csv", "-o", "out", *QUICK)
    assert refused.code == 2
    assert "row 2 (site B)" in refused.err
    result = run("sites.csv", "--by", "area", "--mask", 5000, *QUICK)
    assert result["sizes"] == [2, 1]
    assert "without its location" in result["notes"][0]
    assert not Path("out/map.html").exists()
    page = Path("out/report.html").read_text(encoding="utf-8")
    assert "12.45678" not in page
    assert latitude[-8:] not in page


def test_only_inspect_shows_routine_notes(command, run):
    Path("sites.csv").write_text(SITES.replace("451.", "45."), encoding="utf-8")
    shown, notes = command("inspect", "sites.csv").out, " ".join(run("sites.csv", *QUICK)["notes"])
    for routine in ("separated by commas", "utf-8"):
        assert routine in shown
        assert routine not in notes
    assert "x from 'lon'" in notes


def test_uncounted_rows_get_a_file(run):
    Path("finds.csv").write_text("id,site,ware\n1,A,red\n2,A,\n3,B,red\n4,,red\n5,C,gray\n")
    run("finds.csv", "--unit", "site", "--category", "ware", *QUICK)
    rows = pd.read_csv("out/uncounted.csv")[["id", "status"]]
    assert rows.to_numpy().tolist() == [[2, "missing ware"], [4, "missing site"]]
