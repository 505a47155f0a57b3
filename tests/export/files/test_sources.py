"""A file that another library read is an input only if it holds the table's data."""

import geopandas as gpd
import pandas as pd
import pytest

import archclust as ac

FINDS = pd.DataFrame({"id": list("abcd"), "length": [1.5, 2, 9, 8], "width": [3, None, 7, 7.25]})


@pytest.mark.parametrize(
    "other",
    [
        FINDS[["id"]],
        FINDS.assign(length=[5, 6, 7, 8.5], width=1),
        FINDS.assign(id=list("dcba"), remark="same numbers, other finds"),
    ],
)
def test_a_file_that_shares_only_ids_is_written(tmp_path, other):
    other.to_csv(path := tmp_path / "old.csv", index=False)
    ac.write(ac.cluster(FINDS, by="length", k=2), path, overwrite=True)
    assert pd.read_csv(path)["cluster"].tolist() == [1, 1, 2, 2]


@pytest.mark.parametrize(
    "edit",
    [
        lambda table: table.iloc[:0:-1],
        lambda table: table[["id", "length"]],
        lambda table: table.assign(length=10 * table["length"], ratio=1),
    ],
)
def test_the_source_of_an_edited_table_is_kept(tmp_path, edit):
    FINDS.to_csv(path := tmp_path / "finds.csv", index=False)
    with pytest.raises(ac.InputError, match="is an input"):
        ac.write(ac.cluster(edit(pd.read_csv(path)), by="length", k=2), path, overwrite=True)


def test_a_layer_of_ids_is_known_by_its_geometry(tmp_path):
    path, points = tmp_path / "sites.geojson", gpd.points_from_xy([0, 1, 8, 9], [0, 1, 8, 9])
    gpd.GeoDataFrame(FINDS[["id"]], geometry=points, crs=4326).to_file(path)
    sites = gpd.read_file(path)
    with pytest.raises(ac.InputError, match="is an input"):
        ac.write(ac.cluster(sites, k=2), path, overwrite=True)
    ac.write(ac.cluster(sites.set_geometry(sites.translate(1)), k=2), path, overwrite=True)
    assert "cluster" in gpd.read_file(path)
