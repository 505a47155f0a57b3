import pytest

import archclust as ac
from archclust.notes import carried

TAXA = "Bet,Betula,pollen,TRSH,80,75,9\nQue,Quercus,pollen,TRSH,5,8,70\n"
COUNTS = {"Betula": [80, 75, 9], "Quercus": [5, 8, 70]}


@pytest.mark.parametrize(
    "head",
    [
        "Code,Name,Element,Group,10,20.5,30\n#Chron1,Age,,,150,900,2100\n",
        "Lake core\n\nCode,Name,Element,Group,10,20.5,30\n#Chron1,Age,,,150,900,2100\n",
        ",,,,10,20.5,30\nCode,Name,Element,Group,,,\n#Chron1,Age,,,150,900,2100\n",
    ],
)
def test_tilia(read_text, head):
    table = read_text(head + TAXA, transpose=True)
    assert table.to_dict("list") == {"depth": [10, 20.5, 30], "Age": [150, 900, 2100], **COUNTS}


@pytest.mark.parametrize(
    ("corner", "name"), [("find", "find"), ("", "sample"), ("Taxon", "sample")]
)
def test_words_ids_and_decimal_commas(read_text, corner, name):
    table = read_text(
        f"{corner};007;008;010\nstone;flint;chert;flint\nkg;n.d.;2,5;3\n", transpose=True
    )
    assert table.to_dict("list") == {
        name: ["007", "008", "010"],
        "stone": ["flint", "chert", "flint"],
        "kg": ["n.d.", "2,5", "3"],
    }


def test_rising_names_give_a_hint(tmp_path, read_text):
    (tmp_path / "a.csv").write_text("Code,Name,Element,Group,10,20,30\n" + TAXA)
    with pytest.warns(ac.DataWarning, match="give transpose"):
        ac.read(tmp_path / "a.csv")
    for text in ("Site,1,2,3\nA,4,0,1\nB,0,2,2\n", "id,2,5,9\n2,0,1,3\n5,1,0,4\n9,3,4,0\n"):
        assert [one.code for one in carried(read_text(text))] == ["separator", "source"]


def test_a_layer_cannot_be_transposed(tmp_path, finds):
    finds.to_file(tmp_path / "a.gpkg")
    with pytest.raises(ac.InputError, match="transpose applies only"):
        ac.read(tmp_path / "a.gpkg", transpose=True)
