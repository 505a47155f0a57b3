"""R's answers on the simulated tables, as make_answers.R recorded them. R is not needed here."""

import json
from operator import itemgetter
from pathlib import Path

import pytest

import archclust as ac

ANSWERS = json.loads(Path(__file__).with_name("answers.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def tables(sample_sites):
    sherds = ac.read(sample_sites / "survey_artifacts.csv")
    wares = ac.assemblages(sherds, unit="site", category="ware")
    return {
        "points": ac.read(sample_sites / "projectile_points.csv"),
        "finds": ac.read(sample_sites / "excavation_finds.csv"),
        "pollen": ac.read(sample_sites / "pollen_core.csv"),
        "wares": wares,
        "wares_present": wares[sherds["ware"].unique()] > 0,
    }


@pytest.mark.filterwarnings("ignore::archclust.DataWarning")  # It names the rows with gaps.
@pytest.mark.parametrize("case", ANSWERS["distances"], ids=itemgetter("id"))
def test_distances_are_rs(tables, check_distances, case):
    check_distances(tables[case["table"]].iloc[case["rows"]], case["keywords"], case["expected"])


@pytest.mark.parametrize("case", ANSWERS["clusterings"], ids=itemgetter("id"))
def test_clusterings_are_rs(tables, check_clustering, case):
    check_clustering(tables[case["table"]], case["keywords"], case["expected"])
