"""A program written against a release keeps working.

Each `format*.json` here is what `scripts/record_interface.py` printed at a release. Add to them; never change one.
"""

import json
from argparse import ArgumentParser
from dataclasses import dataclass
from pathlib import Path

import pytest

from scripts import record_interface as record

RELEASES = {path.stem: json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("format*.json"))}
PYTHON = ("package", "function", "constant", "class", "constructor", "bases", "method")
# For each of argparse's `nargs`, the others that accept all that it does.
WIDER = {0: ("?", "*"), 1: ("?", "+", "*"), "?": ("*",), "+": ("*",)}


def breaks(then, now):
    """A line for each way in which `now` lets down a program that was written against `then`."""
    found = []
    for key, old in then.items():
        if key not in now:
            found.append(f"{key} is gone")
        elif not RULES.get(key.split()[0], has_every_item)(old, now[key]):
            found.append(f"{key} was {old}, and is {now[key]}")
    for key in sorted(now.keys() - then.keys()):
        kind, name, *_ = key.split()
        if kind == "argument" and f"command {name}" in then and now[key].get("required"):
            found.append(f"{key} is new, and required")
    return found


def has_every_item(old, new):
    return set(old) <= set(new)


def has_every_column_in_order(old, new):
    return [column for column in new if column in old] == old


def takes_every_argument(old, new):
    takes_as_many = new["values"] == old["values"] or new["values"] in WIDER.get(old["values"], ())
    has_the_choices = "choices" not in new or ("choices" in old and has_every_item(old["choices"], new["choices"]))
    newly_required = new.get("required") and not old.get("required")
    no_longer_repeats = old.get("repeatable") and not new.get("repeatable")
    return takes_as_many and has_the_choices and not newly_required and not no_longer_repeats


@dataclass
class Parameter:
    place: int | None  # None if it can only be given by name
    by_name: bool
    default: str  # empty if it has none


def read_parameters(written):
    parameters, has_place = {}, True
    for place, each in enumerate(each for each in written if each != "/"):
        name, _, default = each.partition("=")
        has_place = has_place and not name.startswith("*")
        by_name = "/" not in written[written.index(each) :]
        if name != "*":
            parameters[name] = Parameter(place if has_place else None, by_name, default)
    return parameters


def takes_every_call(old, new):
    old, new = read_parameters(old), read_parameters(new)
    for name, was in old.items():
        now = new.get(name)
        if now is None or (was.by_name and not now.by_name):
            return False
        if was.place not in (None, now.place) or was.default not in ("", now.default):
            return False
    return all(new[name].default or name.startswith("*") for name in new.keys() - old.keys())


RULES = {
    "function": takes_every_call,
    "constructor": takes_every_call,
    "method": takes_every_call,
    "argument": takes_every_argument,
    "table": has_every_column_in_order,
}


def only(entries, *kinds):
    chosen = {key: value for key, value in entries.items() if key.split()[0] in kinds}
    assert chosen, f"the release records no {' or '.join(kinds)}"
    return chosen


def names_in(entries):
    return [key.split()[1] for key in entries]


@pytest.fixture(params=RELEASES)
def released(request):
    return RELEASES[request.param]


def test_the_first_release_is_recorded_and_each_kind_of_entry_is_checked():
    kinds = {key.split()[0] for key in RELEASES["format1"]}
    assert kinds == {*PYTHON, "command", "argument", "route", "table"}


def test_python_names_are_only_added_to(released):
    names = names_in(only(released, "function", "constant", "class"))
    assert breaks(only(released, *PYTHON), record.python_entries(names)) == []


def test_commands_are_only_added_to(released):
    assert breaks(only(released, "command", "argument"), record.command_entries()) == []


def test_routes_are_only_added_to(released):
    assert breaks(only(released, "route"), record.route_entries()) == []


def test_tables_are_only_added_to(released, tmp_path):
    tables = only(released, "table")
    assert breaks(tables, record.table_entries(names_in(tables), tmp_path)) == []


# The rest shows that the comparison can fail, and that it lets additions pass.


@pytest.mark.parametrize(
    ("later", "is_broken"),
    [
        (lambda a, b=1, *, c=2: 0, False),
        (lambda a, b=1, new=0, *, newer=0, c=2, **rest: 0, False),
        (lambda a=0, b=1, c=2: 0, False),
        (lambda a, b=1: 0, True),
        (lambda renamed, b=1, *, c=2: 0, True),
        (lambda a, new=0, b=1, *, c=2: 0, True),
        (lambda a, *, b=1, c=2: 0, True),
        (lambda a, /, b=1, *, c=2: 0, True),
        (lambda a, b=5, *, c=2: 0, True),
        (lambda a, b, *, c=2: 0, True),
        (lambda a, b=1, *, c=2, new: 0, True),
        ("no longer a function", True),
    ],
)
def test_a_function_must_take_every_call_that_it_took(later, is_broken):
    then = record.describe("f", lambda a, b=1, *, c=2: 0)
    assert bool(breaks(then, record.describe("f", later))) == is_broken


def test_a_class_must_keep_its_fields_and_their_order():
    @dataclass
    class Then:
        key: str
        name: str

    @dataclass
    class Extended(Then):
        help: str = ""

    @dataclass
    class Cut:
        name: str

    then = record.describe("C", Then)
    assert breaks(then, record.describe("C", Extended)) == []
    assert breaks(then, record.describe("C", Cut)) == [
        "class C was ['key', 'name'], and is ['name']",
        "constructor C was ['key', 'name'], and is ['name']",
    ]


def command(arguments):
    parser = ArgumentParser()
    for name, options in arguments.items():
        if options is not None:
            parser.add_argument(name, **options)
    return record.describe_command("go", parser._actions)


@pytest.mark.parametrize(
    ("change", "is_broken"),
    [
        ({"--new": {}, "more": {"nargs": "?"}}, False),
        ({"--format": {"choices": ["csv", "xlsx", "new"]}}, False),
        ({"file": {"nargs": "+"}}, False),
        ({"file": None}, True),
        ({"file": {"choices": ["one"]}}, True),
        ({"more": {}}, True),
        ({"--new": {"required": True}}, True),
        ({"--format": None}, True),
        ({"--format": {"choices": ["csv"]}}, True),
        ({"--format": {"choices": ["csv", "xlsx"], "required": True}}, True),
        ({"--format": {"action": "store_true"}}, True),
        ({"--where": {}}, True),
    ],
)
def test_a_command_must_take_every_line_that_it_took(change, is_broken):
    arguments = {"file": {}, "--format": {"choices": ["csv", "xlsx"]}, "--where": {"action": "append"}}
    assert bool(breaks(command(arguments), command(arguments | change))) == is_broken


def test_routes_and_columns_may_come_but_not_go():
    then = {"route /a/": ["GET"], "table t": ["id", "text"]}
    assert breaks(then, {"route /a/": ["GET", "POST"], "route /b/": [], "table t": ["id", "new", "text"]}) == []
    assert breaks(then, then | {"route /a/": ["POST"]}) == ["route /a/ was ['GET'], and is ['POST']"]
    assert breaks(then, {"table t": ["id"]}) == ["route /a/ is gone", "table t was ['id', 'text'], and is ['id']"]
    assert breaks(then, then | {"table t": ["text", "id"]}) == ["table t was ['id', 'text'], and is ['text', 'id']"]


def test_a_name_that_cannot_be_imported_is_gone():
    then = {"function analysis.text.moved.away": [], "constant labeling.geo.DROPPED": []}
    assert breaks(then, record.python_entries(names_in(then))) == [f"{key} is gone" for key in then]
