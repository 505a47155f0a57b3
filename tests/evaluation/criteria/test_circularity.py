import numpy as np
import pandas as pd
import pytest

import archclust as ac

RANDOM = np.random.default_rng(0)
FINDS = pd.DataFrame(
    {
        "weight": RANDOM.lognormal(size=40),
        "stone": RANDOM.choice(list("abc"), 40),
        "x": RANDOM.uniform(500, 600, 40),
        "y": RANDOM.uniform(500, 600, 40),
    }
)
TYPES = ac.cluster(FINDS, by=["weight", "stone"], k=3)


@pytest.mark.parametrize(
    "criterion",
    [
        TYPES.labels,
        np.log(FINDS["weight"]).rename("log"),
        (1 / FINDS["weight"]).rename("per gram"),
        FINDS["stone"].map({"a": "flint", "b": "chert", "c": "basalt"}).rename("name"),
    ],
)
def test_what_made_the_clusters_is_not_tested_under_another_name(criterion):
    assert ac.compare(TYPES, criterion).p_value is None


def test_coordinates_used_as_numbers_are_still_location():
    assert ac.compare(ac.cluster(FINDS, by=["weight", "x", "y"], k=3), "geometry").p_value is None
    assert ac.compare(TYPES, "geometry").p_value is not None


def test_bare_labels_come_with_a_warning():
    found = ac.compare(TYPES, ac.cluster(FINDS, by="weight", k=2).labels)
    assert any("same columns" in note for note in found.notes)
