import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from archclust import InputError
from archclust.data.cells import numbers
from archclust.notes import carried

NAMES = "Find,Ware,Length,Count\n"
ROWS = "007,None,12.5,3\n008,NA,7.25,1\n010,Grey,30.5,4\n011,Grey,8.75,2\n"
CLEAN = NAMES + ROWS
SAME_AS_CLEAN = {
    "semicolons and decimal commas": CLEAN.replace(",", ";").replace(".", ","),
    "tabs and decimal commas": CLEAN.replace(",", "\t").replace(".", ","),
    "bars": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", "   "),
    "space after commas": CLEAN.replace(",", ", "),
    "byte order mark and CRLF": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "stray zero bytes": CLEAN.replace("None", "None\0") + "\0\0",
    "CR": CLEAN.replace("\n", "\r"),
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "titles": "Table 1. Finds, by ware\n\nSite:,Big hill\nYear:,2019\n" + CLEAN,
    "padded titles": "Finds,,,\n,,,\n" + CLEAN,
    "long preamble": "Parameter:,a long description\n" * 120 + CLEAN,
    "comments": "# exported 2019-07-08\n" + CLEAN,
    "empty rows": NAMES + "\n" + ROWS.replace("\n", "\n,,,\n   \n"),
    "empty columns": "".join(f",{line},\n" for line in CLEAN.splitlines()),
    "trailing separators": NAMES + ROWS.replace("\n", ",\n"),
    "spaces in names": " Find ,Ware\u00a0,Length ,Count\n" + ROWS,
    "units": NAMES + ",,mm,(n)\n" + ROWS,
    "labelled units": NAMES + "units,,cm,pieces\n" + ROWS,
    "group names": "Details,,Values,\n" + CLEAN,
    "repeated group names": "Details,Details,Values,Values\n" + CLEAN,
    "split names": "Find,Ware,Size,\n,,Length,Count\n" + ROWS,
    "total": CLEAN + "TOTAL:,,59,10\n",
    "total under another name": CLEAN + "All finds,,59,10\n",
    "unlabelled total": CLEAN + ",,,10\n",
    "total and percentages": CLEAN + "Total,,59,10\n%,,85.5,14.5\n",
    "median": CLEAN + "Median,,10.6,2.5\n",
    "mean in the second column": CLEAN + ",Mean,14.75,2.5\n",
    "dashes for units": NAMES + ",,-,-\n" + ROWS,
    "a dash among units": NAMES + ",-,mm,-\n" + ROWS,
    "detection limits": NAMES + "Detection limit,,0.5,0.1\n" + ROWS,
    "statistics of each group": CLEAN.replace("010", "Mean,,9.9,2\nS.D.,,3.7,1.4\n010")
    + "Mean,,19.6,3\nS.D.,,15.4,1.4\n",
    "total on top": NAMES + "Total,,59,10\n" + ROWS,
    "subtotals": CLEAN.replace("010", "A total,,19.75,4\n010") + "B total,,39.25,6\nTotal,,59,10\n",
    "statistics": CLEAN + "\nMin,,7.25,1\nMean,,14.75,2.5\nSD,,10.7,1.3\n",
    "footnote": CLEAN + "Total,,59,10\n\n* measured with calipers\n",
    "names again": CLEAN.replace("010", NAMES + "010"),
}


@pytest.mark.parametrize("change", SAME_AS_CLEAN)
def test_same_table_as_the_clean_file(read_text, change):
    expected = {
        "Find": ["007", "008", "010", "011"],
        "Ware": ["None", "NA", "Grey", "Grey"],
        "Length": [12.5, 7.25, 30.5, 8.75],
        "Count": [3, 1, 4, 2],
    }
    assert_frame_equal(read_text(SAME_AS_CLEAN[change]), pd.DataFrame(expected))


@pytest.mark.parametrize(
    "text",
    [
        "Place,n,m\nAisne,4,1\nOise,2,5\nSomme,3,3\n",
        "Method,Year,n\nGPS,2019,4\nTotal station,2019,4\nGPS,2019,2\n",
        "Who,n,m\nAnn,4,1\nBo,2,5\nMax,4,5\n",
        "id,n,m\na,1,1\nb,1,1\nc,2,2\n",
        "id,n,m\na,n.d.,n.d.\nb,2,5\nc,3,3\n",
        "id,n,m\na,-,-\nb,2,5\nc,,\n",
        ",ware,n\na,red,broken\nb,red,5\nc,grey,3\n",
        'id,note,n\na,"one, two,\nthree, four",1\nb,5" blade,2\nc,,3\n',
        "n\n1,5\n2,5\n3\n",
        "Site name\nBig hill\nLow field\nOld mill\n",
        "Site,1,2,3\nA,4,0,1\nB,0,2,2\nC,7,1,0\n",
        "Site,1a,1b,2\nA,4,0,1\nB,0,2,2\nC,7,1,0\n",
        "Period,n,m\nUrartian,4,1\nAssyrian,2,5\nMedian,7,9\n",
        "id,size,n\n1,small,4\n2,large,2\n3,average,7\n",
        "id,damage,n\n1,slight,4\n2,partial,2\n3,total,7\n",
        "sex,n,m\nM,-,-\nF,2,5\nF,3,3\n",
        "id,n,m\na,[broken],[broken]\nb,2,5\nc,3,3\n",
        "id,n,m\nP1,broken,burnt\nP2,2,5\nP3,3,3\n",
        "id,n,m\n#A1,1,2\n#A2,3,4\n#A3,,\n",
        "site,n,m\nUr,1,2\nKish,3,4\nKey Marco,,\n",
        "Context,18,37,27\nA,4,0,1\nB,0,2,2\nC,7,1,0\n",
        "site,n,m\nLod,4,1\nAcre,2,5\nGezer,3,3\n",
        "id,size,n,m\nF1,small,2,4\nF2,large,4,8\nF3,average,3,6\n",
        "id,weight\na,25\nb,2.733\nc,1.421\n",
        "#,Type,n\n1,a,4\n2,b,2\n3,a,7\n",
    ],
)
def test_finds_are_not_taken_for_anything_else(read_text, text):
    assert len(read_text(text)) == 3


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (" \n\n", "empty"),
        (NAMES, "no rows"),
        (ROWS, "header=0"),
        (NAMES + "Fund,Gattung,Länge,Anzahl\n" + ROWS, "header=2"),
        (CLEAN + "012,Grey,8,5,2\n", "Row 5 below the names has more cells"),
        (NAMES + ROWS * 100 + "012,Grey,8,5,2\n", "Line 402 has more cells"),
        (CLEAN + '012,"Grey,8,2\n', "quotation mark"),
        (CLEAN.replace("None", '"').replace("NA", '"'), "stray quotation mark"),
        ("id;a;b\nx;1,5;1.234\ny;2,5;2.345\n", "decimal"),
        ("id\tn\nx\t1.234\ny\t2.345\nz\t756\n", "decimal"),
        (CLEAN + "\nFind,Clay,Width,Mass\n012,Red,3,4\n", "second table"),
        ("<html><table></table></html>", "web page"),
    ],
)
def test_messages_name_the_file_and_the_cause(read_text, text, message):
    with pytest.raises(InputError, match=rf"table\.csv: .*{message}"):
        read_text(text)


def test_an_empty_row_among_bare_coordinates_is_a_find(read_text):
    table = read_text("x,y\n1,1\n1,1\n,\n1,1\n3,3\n,\n")
    assert table.geometry.isna().tolist() == [False, False, True, False, False]


def test_header_can_be_given(read_text):
    assert read_text(ROWS, header=0)["column_4"].tolist() == [3, 1, 4, 2]
    assert read_text("\na,b,c,d\n" + CLEAN, header=3).columns[0] == "Find"


def test_repeated_and_absent_names(read_text):
    table = read_text("id,Blade,,Stem,\n,L,W,L,W\na,1,2,3,4\nb,5,6,7,8\n")
    assert list(table) == ["id", "Blade L", "Blade W", "Stem L", "Stem W"]
    assert list(read_text("a,a,,b\nw,1,2,3\nx,4,5,6\n")) == ["a", "a_2", "column_3", "b"]
    assert read_text('"n" "m"\n"a" 1 2\n"b" 3 4\n')["m"].tolist() == [2, 4]


@pytest.mark.parametrize("ids", [["A", "B", "C"], ["12", "7", "30"], ["007", "1", "2"]])
@pytest.mark.parametrize("corner", ["", "site"])
def test_a_square_matrix(read_text, ids, corner):
    square = np.array([[0, 1.5, 9], [1.5, 0, 8], [9, 8, 0]])
    table = read_text(pd.DataFrame(square, ids, ids).to_csv(index_label=corner))
    assert table.iloc[:, 0].astype(str).tolist() == list(table)[1:] == ids
    assert (table.iloc[:, 1:].to_numpy() == square).all()


@pytest.mark.parametrize("above", [1, 3000])
@pytest.mark.parametrize("cell", ["007", "12345678901234567891", "85+", "n.d.", "TRUE"])
def test_cells_stay_as_typed_however_far_down(read_text, above, cell):
    table = read_text("a,b\n" + "12,5\n" * above + f"{cell},6\n,7\n")
    assert table["a"].tolist()[-3:-1] == ["12", cell]
    assert table["b"].dtype == np.int64


def test_codes_that_look_like_numbers(read_text):
    table = read_text("square,context no,n\n10E4,1.1,NA\n12E4,1.10,2.50\n")
    assert table.iloc[1].tolist() == ["12E4", "1.10", 2.5]


@pytest.mark.parametrize("above", [1, 3000])
@pytest.mark.parametrize(("name", "cell"), [("Locus", "1.10"), ("id", "2.30"), ("id", "2E3")])
def test_ids_are_not_merged_or_respelled(read_text, name, cell, above):
    table = read_text(f"{name},n\n" + "1.1,5\n" * above + f"{cell},6\n")
    assert table[name].tolist()[-2:] == ["1.1", cell]


def test_a_rare_comma_stays_as_typed(read_text):
    assert read_text('id,layer\na,1\nb,2\nc,"1,2"\n')["layer"].tolist() == ["1", "2", "1,2"]


def test_the_file_settles_what_a_column_cannot(read_text):
    table = read_text("id;a;b\nx;1,5;99,837\ny;2;n.d.\nz;3;99,125\n")
    np.testing.assert_allclose(numbers(table, "b"), [99.837, np.nan, 99.125])
    assert table["b"][1] == "n.d."
    table = read_text('id,a,b\nx,1.5,"1,234"\ny,2,56\n')
    notes = carried(table)
    assert table["b"].tolist() == [1234, 56]
    assert "thousands" in notes[0]
    text = "id;a;b\nx;1,5;1.250\ny;2,5;2.500\n"
    assert read_text(text, decimal=",")["b"].tolist() == [1250, 2500]
    assert read_text(text, decimal=".").iloc[0].tolist() == ["x", 1.5, 1.25]


@pytest.mark.parametrize(
    ("encoding", "name"),
    [
        ("cp1252", "Dampierre-le-Château près de Liévaux"),
        ("utf-16", "Kronoshügel"),
        ("utf-32", "Kronoshügel"),
        ("cp1251", "Костёнки, верхний палеолит"),
        ("big5", "淇武蘭遺址的墓葬與瑪瑙珠"),
    ],
)
def test_encodings(read_text, encoding, name):
    text = f"site;n\n{name};1\nB;2\n"
    assert read_text(text, saved_as=encoding)["site"][0] == name
    assert read_text(text, saved_as=encoding, encoding=encoding)["site"][0] == name
    with pytest.raises(InputError, match="encoding"):
        read_text(text, saved_as=encoding, encoding="utf-8")


def test_an_accent_far_down(read_text):
    text = "site,n\n" + "Big hill,1\n" * 30_000 + "Liévaux,2\n"
    assert read_text(text)["site"].iloc[-1] == "Liévaux"


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", word) for word in ("Peña", "grès", "Tromsø", "Conceição", "Forlì", "Größe")]
    + [
        ("cp1252", "John’s"),
        ("cp1250", "Předmostí"),
        ("cp1251", "Костёнки"),
        ("cp1253", "Μυκήνες"),
    ],
)
def test_one_accented_name_in_an_english_table(read_text, encoding, word):
    rows = [f"{depth},{depth % 7},oak forest,{word * (depth == 5)}\n" for depth in range(60)]
    table = read_text("depth,Betula,planted_zone,place\n" + "".join(rows), saved_as=encoding)
    assert table["place"][5] == word
    assert repr(word) in carried(table)[0]


@pytest.mark.parametrize(
    ("corner", "word", "first"), [("", "context", 101), ("", "Befund", 7), ("Ware", "Site", 1)]
)
def test_group_names_above_numbered_types(read_text, corner, word, first):
    rows = "".join(f"{first + n},{n},{9 - n},{n % 3}\n" for n in range(5))
    text = f"{corner},Dragendorff,Curle,Knorr\n{word},37,11,78\n{rows}"
    with pytest.raises(InputError, match="header=2"):
        read_text(text)
    assert list(table := read_text(text, header=2)) == [word, "37", "11", "78"]
    assert (len(table), len(read_text(text, header=1))) == (5, 6)
