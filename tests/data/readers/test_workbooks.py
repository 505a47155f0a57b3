from datetime import date

import pandas as pd
import pyogrio
import pytest
import xlsxwriter
import xlwt

import archclust as ac
from archclust import InputError
from archclust.data.readers.reading import read_file
from archclust.notes import carried


@pytest.fixture
def workbook(tmp_path):
    rows = [
        ["Finds of 2019"],
        [],
        ["Find", "Trench", "Length", "Width", "Dug"],
        [None, None, "mm", "mm"],
        ["007", "A", 12.5, 1 / 3, date(2019, 7, 8)],
        ["008", None, "85+", 2, date(2019, 7, 9)],
        ["010", "None", 3, "2.5", None],
        ["Total", None, 15.5],
    ]
    with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "dd/mm/yy"}) as book:
        book.add_worksheet("About").write_column(0, 0, ["Notes", "Measured in 2019"])
        sheet = book.add_worksheet("Finds")
        sheet.merge_range(4, 2, 5, 2, "A")
        for number, row in enumerate(rows):
            sheet.write_row(number, 1, row)
    return tmp_path / "a.xlsx"


def test_a_sheet_as_people_keep_it(workbook):
    table = read_file(workbook)
    notes = carried(table)
    assert table["Find"].tolist() == ["007", "008", "010"]
    assert table["Trench"].tolist() == ["A", "A", "None"]
    assert table["Length"].tolist() == ["12.5", "85+", "3"]
    assert table["Width"].tolist() == [1 / 3, 2, 2.5]
    assert table["Dug"].tolist() == [pd.Timestamp("2019-07-08"), pd.Timestamp("2019-07-09"), pd.NaT]
    for guess in ("sheet 'Finds'", "merged", "row 3", "units", "'Total'"):
        assert guess in " ".join(notes)


def test_sheets_by_name_or_number(workbook):
    assert list(read_file(workbook, layer="about")) == ["Notes"]
    assert len(read_file(workbook, layer=2, header=3)) == 3
    with pytest.raises(InputError, match="Did you mean 'Finds'"):
        read_file(workbook, layer="Find")


def test_xls(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Finds")
    for number, row in enumerate([["Find", "Length"], ["007", 12.5], ["Écu", 3]]):
        for column, cell in enumerate(row):
            sheet.write(number, column, cell)
    book.save(tmp_path / "a.xls")
    table = read_file(tmp_path / "a.xls")
    assert table.to_dict("list") == {"Find": ["007", "Écu"], "Length": [12.5, 3]}


def test_ods(tmp_path, finds):
    table = pd.DataFrame(finds.drop(columns="geometry"))
    pyogrio.write_dataframe(table, tmp_path / "a.ods", driver="ODS")
    pd.testing.assert_frame_equal(read_file(tmp_path / "a.ods"), table)


def test_a_far_off_cell_is_refused(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "a.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "id")
        sheet.write("XFD1048576", 1)
    with pytest.raises(InputError, match="stray cells"):
        read_file(tmp_path / "a.xlsx")


def save(path, merged=None, **sheets):
    with xlsxwriter.Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            if merged:
                sheet.merge_range(merged, "")
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_a_merged_count_is_not_counted_twice(tmp_path):
    rows = [["context", "ware", "sherds"], [101, "red", 10], [None, "red"], [102, "grey", 4]]
    counted = {"unit": "context", "category": "ware", "count": "sherds"}
    rows[2] += [3]
    table = ac.read(save(tmp_path / "a.xlsx", "A2:A3", finds=rows))
    assert ac.assemblages(table, **counted)["red"].tolist() == [13, 0]
    rows[2] = [101, "red"]
    path = save(tmp_path / "b.xlsx", "C2:C3", finds=rows)
    with pytest.raises(InputError, match="merged over several rows"):
        ac.assemblages(ac.read(path), **counted)
    with pytest.warns(ac.DataWarning, match="uncounted"):
        assert ac.assemblages(ac.read(path, as_typed=True), **counted)["red"].tolist() == [10, 0]


def test_a_second_table_is_named_in_a_warning(tmp_path):
    rows = [["find", "n"], ["a", 1], ["b", 2], ["c", 4]]
    path = save(tmp_path / "a.xlsx", north=rows, south=rows, Notes=rows, blank=[])
    with pytest.warns(ac.DataWarning, match="also a table in 'south'. "):
        ac.read(path)
    assert [one.code for one in carried(ac.read(path, layer="north"))] == ["layer", "source"]


def test_thousands_saved_as_text(tmp_path):
    rows = [["site", "age"], ["a", "5.500"], ["b", 4800], ["c", 6100]]
    with pytest.raises(InputError, match="decimal"):
        ac.read(save(tmp_path / "a.xlsx", dates=rows))
    assert ac.read(tmp_path / "a.xlsx", decimal=",")["age"].tolist() == [5500, 4800, 6100]
    rows[1][1] = 5.125
    assert ac.read(save(tmp_path / "b.xlsx", dates=rows))["age"].tolist() == [5.125, 4800, 6100]


def test_a_sheets_own_numbers_are_never_thousands(tmp_path):
    rows = [["site", "age", "cm", "kg"], ["a", "5.500", "1,5", 1.253], ["b", "7.250", "2,5", 2.125]]
    with pytest.raises(InputError, match=r"'age'.*decimal"):
        ac.read(save(tmp_path / "a.xlsx", dates=rows))
    assert ac.read(tmp_path / "a.xlsx", decimal=",").iloc[0].tolist() == ["a", 5500, 1.5, 1.253]
