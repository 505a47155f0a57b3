"""A row is left out only where its label and its numbers both show that it is no find."""

import pytest

from archclust import InputError
from archclust.notes import Level, carried

NAMES = "site,scraper,burin,point\n"
ROWS = "Pataud,60,59,8\nLaugerie,10,10,28\nMadeleine,58,15,52\nPech,32,44,32\n"
SUMS = "160,128,120\n"


def warnings_of(table):
    return [one.code for one in carried(table) if one.level == Level.WARNING]


@pytest.mark.parametrize(
    "text",
    [
        "grave,bead,knife,pot,pin\nG1,bead,knife,pot,pin\nG2,bead,,pot,\nG3,,knife,,pin\n",
        "bead,knife,pot\nbead,,pot\nbead,knife,pot\n,knife,\n",
        "method,x,y\ntape,4,3\ntape,2,8\ntape,1,1\ntotal station,55.2,61.0\n",
        NAMES + ROWS + "Source de la Seine,,,\n",
        NAMES + ROWS + "Abri de la Source de la Seine,,,\n",
        NAMES + ROWS + "Notes Hill,,,\n",
        NAMES + ROWS + "Max,60,59,52\n",
        NAMES + ROWS + "All Cannings Cross,5,7,9\n",
        "length,width,notes\n-,-,\n60,59,ok\n10,10,ok\n58,15,ok\n",
        "find,length,width\n,broken,burnt\nb,60,59\nc,10,10\nd,58,15\n",
        "x,y\n1,1\n1,1\n1,1\n3,3\n",
    ],
)
def test_finds_stay_without_a_warning(read_text, text):
    table = read_text(text)
    assert (len(table), warnings_of(table)) == (text.count("\n") - 1, [])


@pytest.mark.parametrize(
    "text",
    [
        NAMES + ROWS + "Mean,12,7,30\n",
        NAMES + ROWS + "Total,12,7,30\n",
        NAMES + ROWS + "Total finds,150,120,110\n",
        "site,x,y\na,500010,4100020\nb,500300,4100900\nc,500950,4100100\nMean,500100,4100800\n",
        "context,a,b\nC101,1,2\nC102,2,1\nC103,1,3\nC104,4,6\n",
        "context,a,b\n101,1,2\n102,2,1\n103,1,3\n104,4,6\n",
    ],
)
def test_half_a_proof_keeps_the_row_and_says_so(read_text, text):
    table, rows = read_text(text), text.count("\n") - 1
    assert (len(table), warnings_of(table)) == (rows, ["doubtful_rows"])
    assert len(read_text(text, summary_rows="drop")) == rows - 1


@pytest.mark.parametrize("last", ["Razem," + SUMS, "Total,150,120,110\n"])
def test_what_is_probably_a_total_is_asked_about(read_text, last):
    with pytest.raises(InputError, match=r"Row 5 .*summary_rows='drop'"):
        read_text(NAMES + ROWS + last)
    assert len(read_text(NAMES + ROWS + last, summary_rows="drop")) == 4
    assert len(read_text(NAMES + ROWS + last, summary_rows="keep")) == 5


@pytest.mark.parametrize(
    "text",
    [
        NAMES + ROWS + "Total," + SUMS,
        NAMES + ROWS + "," + SUMS,
        NAMES + ROWS + "Total," + SUMS + "Mean,40,32,30\nMax,60,59,52\nn,4,4,4\n",
        NAMES + ROWS + "Source: the site archive,,,\n",
        NAMES + ROWS + "Total," + SUMS + "Counted by AB\n",
        NAMES + ROWS.replace("Laugerie", "Subtotal,60,59,8\nLaugerie"),
        NAMES + ROWS + NAMES,
        NAMES + ",n,n,n\n" + ROWS,
    ],
)
def test_what_is_left_out_is_a_warning_and_can_be_kept(read_text, text):
    table = read_text(text)
    assert table.equals(read_text(NAMES + ROWS))
    assert len(warnings_of(table)) == 1
    assert len(read_text(text, summary_rows="keep")) == text.count("\n") - 1


def test_a_find_with_the_name_of_a_statistic_stays_beside_a_total(read_text):
    table = read_text(NAMES + ROWS + "Somme,1,2,3\nMax,1,1,1\nTotal,162,131,124\n")
    assert table["site"].tolist()[-2:] == ["Somme", "Max"]


def test_a_total_with_thousands_marks(read_text):
    table = read_text('site,a,b\np,700,5\nq,400,6\nr,150,7\nTotal,"1,250",18\n')
    assert table["a"].tolist() == [700, 400, 150]
