from archclust.cli.inspecting import inspect_text


def test_everything_read_and_guessed_is_shown(read_text):
    text = (
        "Finds\nID;lon;lat;Length;Zn;Ware;Dug;Note\n"
        "007;1,5;45;12;<0,2;Grey\x1b[2J;2019-07-08;\n"
        "008;1,6;46;85+;3;red;2019-07-01;\n"
        "009;;;30;n.d.;Red;;\n"
    )
    shown = " ".join(inspect_text(read_text(text)).split())
    for expected in (
        "3 rows, 8 columns",
        "Row ids: ID",
        "2 Point, 1 without",
        "WGS 84 (EPSG:4326)",
        "Length number 0 12 to 30; 1 odd: '85+'",
        "1 below detection: '<0,2'",
        "Ware category 0 2 distinct",
        "Dug date 1 2019-07-01 to 2019-07-08",
        "Note empty 3",
        "semicolons",
        "decimal commas",
        "taken from row 2",
    ):
        assert expected in shown
    assert "\x1b" not in shown
