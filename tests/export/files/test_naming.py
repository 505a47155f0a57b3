from hypothesis import given
from hypothesis import strategies as st

from archclust.export.files.members import free_names


def test_a_name_that_is_free_is_never_taken_for_a_changed_one():
    assert free_names(["type", "Type", "Type_2", ""]) == ["type", "Type_3", "Type_2", "column"]


@given(st.lists(st.text("aAé陶 _2", max_size=14)))
def test_names_are_distinct_and_fit(wanted):
    names = free_names(wanted, ["a"], most_bytes=10)
    assert len({name.casefold() for name in [*names, "a"]}) == len(wanted) + 1
    assert all(0 < len(name.encode()) <= 10 for name in names)
