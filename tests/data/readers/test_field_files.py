"""Real files, as archaeologists published them."""

import pytest

from archclust import InputError
from archclust.cli.inspecting import inspect_text
from archclust.data.assemblages import count_assemblages
from archclust.data.cells import cell_type, numbers
from archclust.data.coordinates.locating import coordinate_columns
from archclust.data.joins import join
from archclust.data.readers.reading import read, read_file
from archclust.notes import carried


@pytest.fixture
def field(shared):
    return shared / "field"


def test_cassenade(field):
    finds = read_file(field / "cassenade/Discamps et al 2019 S2.csv")

    assert (len(finds), finds.has_z.sum(), finds.crs) == (2466, 2463, None)
    assert coordinate_columns(finds) == ("X", "Y", "Z")
    assert "There is no location for rows 509, 1258 and 1299." in inspect_text(finds)


def test_inrap(field):
    sites = read_file(field / "inrap/inrap.csv", crs=2154)

    assert (sites.geometry.notna().sum(), sites["X"].dtype, sites["Y"].dtype) == (625, float, float)
    assert "3 locations lie far from all others" in inspect_text(sites)
    assert "rows 191, 537 and 611" in " ".join(inspect_text(sites).split())
    assert sites.loc[0, ["commune", "start"]].tolist() == ["Dampierre-le-Château", "2001-07-30"]


def test_nerd(field):
    dates = read_file(field / "nerd/nerd.csv")
    notes = carried(dates)
    assert (len(dates), dates.geometry.nunique(), dates.crs) == (11_072, 1002, "EPSG:4326")
    assert (cell_type(dates["CRA"]), cell_type(dates["Material"])) == ("number", "category")
    assert not any("far from" in note for note in notes)


def test_pfg_ceramics(field):
    counts, sites = (read(field / "pfg-ceramics" / name) for name in ("pfg-cpl.txt", "pfgXY.txt"))
    table = join(counts, sites, on=("Assemblages", "Assemblage"))
    assert (len(sites), len(table), table.geometry.notna().sum()) == (137, 20, 20)
    assert table.geometry[0].coords[0] == (767_520, 3_943_300)


@pytest.mark.filterwarnings("ignore::archclust.DataWarning")
def test_olympia(field):
    weapons = read(field / "olympia/weapons.tsv")
    names = read(field / "olympia/translation_de_en_find_area.csv")
    areas = read(field / "olympia/olympia_areas_25834.shp")
    translated = join(weapons, names, on=("find_area", "en"))
    placed = join(translated, areas, on=("de", "area_name"))
    notes = carried(placed)
    assert (len(placed), placed.geometry.notna().sum()) == (3059, 2936)
    assert notes[0].startswith("123 of 3,059 rows found no site")
    table, kinds, *_ = count_assemblages(placed, unit="area_name", category="typology_class_2")
    assert table[kinds].to_numpy().sum() == 2936
    assert (set(table.geom_type), table.crs) == ({"Polygon"}, "EPSG:25834")
    assert numbers(placed, "dating_typology_start")[0] == -749


@pytest.mark.filterwarnings("ignore::archclust.DataWarning")
def test_kiwulan(field):
    burials = read(field / "kiwulan/Kiwulan_Burials.xlsx")
    graves = read(field / "kiwulan/AD_burial.shp")
    table = join(burials, graves, on=("ID", "No_burial"))
    assert (len(table), table.geometry.notna().sum(), table.crs) == (125, 84, None)
    assert "有木梳" in table
    assert len(read(field / "kiwulan/AD_withdata.shp")) == 129
    with pytest.raises(InputError, match=r"'85\+'.*missing_values"):
        numbers(table, "Length")


@pytest.mark.parametrize(("name", "rows"), [("Sources", 113), ("Artifacts", 91)])
def test_jemez_obsidian(field, name, rows):
    reading = read_file(field / f"jemez-obsidian/Obsidian{name}.csv")
    assert reading.shape == (rows, 8)
    assert "Location: none" in inspect_text(reading)


def test_reference_tables_keep_every_row(shared):
    for path in (shared / "reference/tables").glob("*.csv"):
        assert len(read(path)) == len(path.read_bytes().splitlines()) - 1
