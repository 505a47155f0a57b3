import json
from types import SimpleNamespace

import numpy as np
import pytest

import archclust as ac
from archclust.export.files.writing import summary


def test_result_json(sample_sites, tmp_path):
    finds = ac.read(sample_sites / "excavation_finds.csv")
    result = ac.cluster(finds, boundary=sample_sites / "excavation_trench.gpkg", replicates=199)
    ac.write(result, tmp_path / "result.json")
    text = (tmp_path / "result.json").read_text()
    values = json.loads(text, parse_constant=pytest.fail)
    assert (values["format"], values["k"], values["rows"]) == (1, result.k, 360)
    assert values["sizes"] == result.sizes.tolist()
    assert values["objective"] == result.objective
    assert values["test"]["sentence"] == result.test.sentence
    assert [row["k"] for row in values["test"]["curve"]] == result.test.curve.index.tolist()
    assert values["versions"]["numpy"] == np.__version__
    assert str(sample_sites) not in text


def test_values_are_plain():
    odd = {"p_value": np.float64("nan"), "effect": np.inf, "rows": np.int64(3), "of": np.ones(1)}
    values = summary(ac.cluster([[1], [2], [9]], k=2), [SimpleNamespace(to_dict=lambda: odd)])
    assert values["comparisons"] == [{"p_value": None, "effect": None, "rows": 3, "of": [1]}]
    assert values["test"] is None
    assert json.loads(json.dumps(values, allow_nan=False)) == values
