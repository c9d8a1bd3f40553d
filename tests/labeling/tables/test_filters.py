import json
from dataclasses import asdict

import pytest

from labeling.errors import UserError
from labeling.tables.filters import Filter, read_filters
from labeling.tables.options import Options


@pytest.mark.parametrize(
    ("written", "kept", "words"),
    [
        (["c=a"], ["a"], "c is “a”"),
        (["c="], [""], "c is empty"),
        (["c=b", "c=a", "c=b"], ["a", "b"], "c is “a” or “b”"),
        (["c!=a"], ["", "b", "x!=y"], "c is not “a”"),
        (["c!="], ["a", "b", "x!=y"], "c is not empty"),
        (["c!=a", "c!=", "c!=b"], ["x!=y"], "c is neither empty, “a” nor “b”"),
        (["c=a", "c!=b"], ["a"], "c is “a”"),
        (["c=x!=y"], ["x!=y"], "c is “x!=y”"),
    ],
)
def test_what_a_filter_keeps_and_how_it_reads(written, kept, words):
    options = Options(where=read_filters(written))
    (rule,) = options.filter.rules
    assert [cell for cell in ("", "a", "b", "x!=y") if rule.keeps(cell)] == kept
    assert options.filter.sentence == f"Only texts whose {words}."
    assert read_filters(options.filter.written) == options.where
    assert Options.of_job(json.loads(json.dumps({"options": asdict(options)}))) == options


def test_one_value_is_stored_as_it_was_in_the_first_release():
    assert read_filters(["model=a", "task=b"]) == {"model": "a", "task": "b"}


def test_a_columns_own_name_may_end_in_an_exclamation_mark():
    assert read_filters(["wow!=a"], ["wow!"]) == {"wow!": "a"}
    assert read_filters(["wow!!=a"], ["wow!"]) == {"wow!": {"not": ["a"]}}


@pytest.mark.parametrize("written", [["c"], ["=a"], ["!=a"], ["c=a", "c!=a"]])
def test_a_filter_that_makes_no_sense_is_refused(written):
    with pytest.raises(UserError):
        read_filters(written)


@pytest.mark.parametrize("wanted", [[], {"not": []}, {"not": "ab"}, {"is": ["a"]}, 1])
def test_so_is_one_of_another_shape(wanted):
    with pytest.raises(UserError, match="must be a value"):
        Filter.of({"c": wanted})
