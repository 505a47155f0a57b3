"""The table of options agrees with the signatures, the help, the command and the manual."""

import inspect
import re
import runpy
from dataclasses import fields
from pathlib import Path

import pytest

import archclust as ac
from archclust import options
from archclust.features.kinds import KINDS
from archclust.features.transforms import METRICS
from archclust.keywords import DataOptions, MethodOptions, RandomizationOptions
from archclust.methods import METHODS

PUBLIC = {
    f"{module.__name__}.{name}": function
    for module in (ac, ac.plot)
    for name in module.__all__
    if inspect.isfunction(function := getattr(module, name))
}


def test_cluster_takes_exactly_the_keywords_that_are_passed_on():
    groups = DataOptions, MethodOptions, RandomizationOptions
    passed_on = {field.name for group in groups for field in fields(group)} - {"is_overruled"}
    assert set(inspect.signature(ac.cluster).parameters) == passed_on | {"data", "k"}
    assert passed_on <= options.OPTIONS.keys()


@pytest.mark.parametrize("name", PUBLIC)
def test_a_public_function_documents_each_parameter_and_its_return(name):
    text = inspect.getdoc(PUBLIC[name])
    parameters = re.search(r"Parameters\n-+\n(.*)\nReturns\n-+\n", text, re.DOTALL)[1]
    lines = re.findall(r"(?m)^(\w[\w, ]*?)(?: : .*)?$", parameters)
    named = [one for line in lines for one in line.split(", ")]
    assert sorted(named) == sorted(inspect.signature(PUBLIC[name]).parameters)


def test_the_help_of_cluster_lists_the_choices():
    assert [n for n in (*METHODS, *KINDS, *METRICS) if f"- {n}: " not in ac.cluster.__doc__] == []


def test_the_reference_is_up_to_date():
    script = runpy.run_path(str(Path(__file__).parents[1] / "docs" / "make_reference.py"))
    assert script["page"]() == script["PAGE"].read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"components": 0}, "components must be a whole number, 1 or more"),
        ({"location_weight": 2}, "location_weight must be a number from 0 to 1"),
        ({"power": 3}, 'power applies only to metric="minkowski"'),
        ({"missing": "mean"}, "There is no missing 'mean'.*omit, median, zero"),
        ({"weights": [1]}, r"Give weights as \{column: weight\}"),
        ({"seed": None}, "seed must be a whole number"),
    ],
)
def test_a_wrong_value_is_refused_by_the_table(keywords, message):
    with pytest.raises(ac.InputError, match=message):
        ac.cluster([1, 2, 3], k=2, **keywords)
