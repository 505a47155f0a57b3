"""Cells become numbers, or missing, only where the file shows that nothing is lost."""

import pandas as pd
import pytest

import archclust as ac
from archclust import InputError
from archclust.data.cells import categories, numbers
from archclust.data.readers.reading import read_table
from archclust.keywords import FileOptions
from archclust.notes import carried


@pytest.mark.parametrize(
    "text",
    [
        '"id","n","base"\n"a",1,"flat"\n"b",2,NA\n"c",3,"round"\n',
        "id,n,base\na,NA,flat\nb,2,NA\nc,3,round\n",
        "id;n;base\na;NULL;flat\nb;2,5;NULL\nc;3;round\n",
        '"id","n","base"\n"a","NA","flat"\n"b","2","NA"\n"c","3","round"\n',
        '"id","n","base"\n"a",NA,"NA"\n"b",2,NA\n"c",3,"round"\n',
    ],
)
def test_na_is_missing_where_the_file_shows_it(read_text, text):
    table = read_text(text)
    assert table["base"].isna().tolist() == [False, True, False]
    assert "written_missing" in [one.code for one in carried(table)]
    assert read_text(text, as_typed=True)["base"].notna().all()


@pytest.mark.parametrize("text", ["region,n\nEU,1\nNA,\nSA,3\n", '"region","n"\n"EU",1\n"NA",2\n'])
def test_otherwise_na_is_a_category(read_text, text):
    assert read_text(text)["region"][1] == "NA"


def test_a_row_of_nothing_but_na_stays(read_text):
    assert len(read_text('"de","en"\n"Agora","Agora"\n"Bad","Bath"\nNA,NA\n')) == 3


@pytest.mark.parametrize("above", [1, 3000])
@pytest.mark.parametrize(("short", "long"), [("1.1", "1.10"), ("2,3", "2,30")])
def test_codes_keep_their_final_zero_under_any_name(read_text, above, short, long):
    table = read_text("site;paste\n" + f"a;{short}\n" * above + f"b;{long}\n")
    assert list(ac.assemblages(table, unit="site", category="paste")) == ["site", short, long]


@pytest.mark.parametrize("above", [2, 3000])
@pytest.mark.parametrize("weight", ["7", "7.5"])
def test_one_number_with_a_thousands_mark(read_text, above, weight):
    text = "site;sherds;weight\n" + f"a;788;{weight}\n" * above + "b;1.250;3\n"
    with pytest.raises(InputError, match="decimal"):
        read_text(text)
    assert read_text(text, decimal=",")["sherds"].iloc[-1] == 1250
    assert read_text(text, decimal=".")["sherds"].iloc[-1] == 1.25
    assert numbers(read_text(text + "c;n.d.;1\n", decimal="."), "sherds")[-2] == 1.25


@pytest.mark.parametrize(
    ("names", "options"),
    [("lon,lat", {}), ("x,y", {"degrees": ()}), ("a,b", {"degrees": ("a", "b")})],
)
def test_degrees_are_not_read_as_thousands(tmp_path, names, options):
    (tmp_path / "a.csv").write_text(f'{names},kg\n"16,211","48,105",1.5\n"16,305","48,2",2.5\n')
    table = read_table(tmp_path / "a.csv", FileOptions(**options))
    assert table.iloc[:, 0].tolist() == ["16,211", "16,305"]


@pytest.mark.parametrize("above", [1, 3000])
def test_whole_numbers_stay_whole_beside_missing_cells(read_text, above):
    table = read_text("id,phase,length\n" + "a,1,40.0\n" * above + "b,NA,\n")
    assert [str(table[name][0]) for name in ("phase", "length")] == ["1", "40.0"]
    assert table["phase"].iloc[-1] is pd.NA


def test_as_typed_keeps_spellings_apart(read_text):
    text = "id,stone\na,Flint\nb,flint\nc,Flint\n"
    assert list(categories(read_text(text), "stone").categories) == ["Flint"]
    assert len(categories(read_text(text, as_typed=True), "stone").categories) == 2


def test_a_final_zero_stays_among_codes_but_not_among_measurements(read_text):
    rows = "a,1.10\nb,1.2\nc,2.1\n"
    assert read_text("site,paste\n" + rows * 3)["paste"][0] == "1.10"
    assert read_text("site,length\n" + rows)["length"][0] == 1.1
