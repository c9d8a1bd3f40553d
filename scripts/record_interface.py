"""Print what a release offers to programs: Python names, commands, routes and tables, as JSON with one entry a line.

At a release, run `python -m scripts.record_interface > tests/released/formatN.json`. `tests/released/test_interface.py`
holds every later version to each such file.
"""

import ast
import csv
import dataclasses
import dis
import enum
import inspect
import io
import json
import os
import pkgutil
import re
import tempfile
from argparse import SUPPRESS, Action, _AppendAction
from collections.abc import Iterable, Iterator
from functools import cached_property
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import django
import requests
from django.core.management import get_commands, load_command_class
from django.db import models
from django.urls import URLResolver, get_resolver

from tests.site import Site

Entries = dict[str, Any]  # Each key starts with the kind of entry, as in "function labeling.geo.resolve".

PROJECT = ("annotation_site", "labeling", "analysis")
PACKAGES = ("labeling.reliability", "labeling.geo", "labeling.models", "analysis.stats")
OTHER_NAMES = (
    "labeling.errors.UserError",
    "labeling.formats.codebook.Codebook",
    "labeling.formats.codebook.Column",
    "labeling.formats.codebook.Label",
    "labeling.formats.codebook.Question",
)
RATER_TABLES = ("rater_quality", "time_worked")  # These are downloaded from the rater dashboard, and not exported.


def public_names() -> list[str]:
    names = [f"{package}.{name}" for package in PACKAGES for name in import_module(package).__all__]
    for found in pkgutil.walk_packages(import_module("analysis.text").__path__, "analysis.text."):
        names += [f"{found.name}.{name}" for name in _defined_in(import_module(found.name))]
    return sorted(name for name in [*names, *OTHER_NAMES] if "._" not in name)


def python_entries(names: Iterable[str]) -> Entries:
    """Describe what each dotted name gives, wherever that is defined. A name that gives nothing is left out."""
    entries: Entries = {f"package {package}": sorted(import_module(package).__all__) for package in PACKAGES}
    for name in names:
        try:
            # As `from module import name` finds it: a package's function may share its name with a module there.
            module, _, attribute = name.rpartition(".")
            value = getattr(import_module(module), attribute)
        except (ImportError, AttributeError):
            continue
        entries |= describe(name, value)
    return entries


def describe(name: str, value: Any) -> Entries:
    if inspect.isclass(value):
        return _class_entries(name, value)
    if inspect.isfunction(inspect.unwrap(value)):
        return {f"function {name}": _parameters(value)}
    return {f"constant {name}": []}


def command_entries() -> Entries:
    entries: Entries = {}
    for name, app in sorted(get_commands().items()):
        if _is_ours(app):
            entries |= describe_command(name, load_command_class(app, name).create_parser("trigpoint", name)._actions)
    return entries


def describe_command(name: str, actions: list[Action]) -> Entries:
    """A positional argument goes by its place, and a flag by each of its spellings."""
    entries: Entries = {f"command {name}": []}
    for place, action in enumerate([action for action in actions if not action.option_strings], start=1):
        entries[f"argument {name} {place}"] = _argument(action)
    for action in actions:
        if action.dest != "help" and action.help != SUPPRESS:
            entries |= {f"argument {name} {flag}": _argument(action) for flag in action.option_strings}
    return entries


def route_entries() -> Entries:
    """Each route, with its methods where the view declares them. A client never sees a parameter's name."""
    entries: Entries = {}
    for pattern, view in _routes(get_resolver(), "/"):
        methods = view.cls().allowed_methods if hasattr(view, "cls") else []
        entries["route " + re.sub(r"<(\w+):\w+>", r"<\1>", pattern)] = sorted(set(methods) - {"HEAD", "OPTIONS"})
    return dict(sorted(entries.items()))


def table_names() -> list[str]:
    exported = command_entries()["argument export 2"]["choices"]
    return [name for name in [*exported, *RATER_TABLES] if name != "release"]


def table_entries(names: Iterable[str], home: Path) -> Entries:
    """The columns of these tables in the measured demo, from a real site. A table that is refused is left out."""
    entries: Entries = {}
    with Site(home).serve("--demo", "--processes", 1, "--no-worker") as site, requests.Session() as browser:
        site.run("measure", "demo", "--pipeline", "gazetteer")
        browser.get(site.admin_link).raise_for_status()
        form = {"username": "admin", "password": "a-made-up-password"}
        browser.post(site.admin_link, form | {"csrfmiddlewaretoken": browser.cookies["csrftoken"]}).raise_for_status()
        for name in names:
            route = "studies/demo/quality" if name in RATER_TABLES else "api/v1/studies/demo/tables"
            reply = browser.get(f"{site.url}/{route}/{name}.csv", allow_redirects=False)
            if reply.status_code == 200:
                entries[f"table {name}"] = next(csv.reader(io.StringIO(reply.content.decode("utf-8-sig"))))
    return entries


def _is_ours(module: str) -> bool:
    return module.split(".")[0] in PROJECT


def _defined_in(module: ModuleType) -> Iterator[str]:
    """The names that a module makes itself, and not those that it imports."""
    for statement in ast.parse(inspect.getsource(module)).body:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            yield from (node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name))


def _parameters(function: Any) -> list[str]:
    """As Python writes them, without types: ["texts", "ratings=None", "*", "by='region'"]."""
    written: list[str] = []
    previous = None
    for parameter in inspect.signature(function).parameters.values():
        if previous == parameter.POSITIONAL_ONLY and parameter.kind != previous:
            written.append("/")
        if parameter.kind == parameter.KEYWORD_ONLY and previous not in (parameter.VAR_POSITIONAL, parameter.kind):
            written.append("*")
        written.append(str(parameter.replace(annotation=parameter.empty)))
        previous = parameter.kind
    if previous == inspect.Parameter.POSITIONAL_ONLY:
        written.append("/")
    return written


def _class_entries(name: str, cls: type) -> Entries:
    """Fields and properties are listed together, since one may become the other."""
    if issubclass(cls, enum.Enum):
        return {f"class {name}": sorted(f"{member.name}={member.value!r}" for member in cls)}
    entries: Entries = {}
    if issubclass(cls, models.Model):
        attributes = _model_fields(cls)
        for manager in cls._meta.managers:
            attributes.add(manager.name)
            entries |= _members(f"{name}.{manager.name}", type(manager))[1]
    else:
        attributes = _plain_fields(cls)
        entries[f"constructor {name}"] = _parameters(cls)
    if bases := [base.__name__ for base in cls.__mro__[:-1] if base.__module__ == "builtins"]:
        entries[f"bases {name}"] = bases
    properties, methods = _members(name, cls)
    return {f"class {name}": sorted(attributes | properties), **entries, **methods}


def _members(name: str, cls: type) -> tuple[set[str], Entries]:
    """The properties, and the entries of the methods, that the project's own code gives to a class."""
    properties, entries = set(), {}
    written = {member for base in cls.__mro__ if _is_ours(base.__module__) for member in vars(base)}
    for member in sorted(member for member in written if not member.startswith("_")):
        value = inspect.getattr_static(cls, member)
        if inspect.isfunction(value) or isinstance(value, classmethod | staticmethod):
            entries[f"method {name}.{member}"] = _parameters(getattr(cls, member))
        elif inspect.isclass(value) and issubclass(value, enum.Enum):
            entries |= _class_entries(f"{name}.{member}", value)
        elif isinstance(value, property | cached_property):
            properties.add(member)
    return properties, entries


def _plain_fields(cls: type) -> set[str]:
    if dataclasses.is_dataclass(cls):
        names = [field.name for field in dataclasses.fields(cls)]
    elif issubclass(cls, tuple):
        names = list(cls._fields)
    elif inspect.isfunction(cls.__init__):
        names = [step.argval for step in dis.get_instructions(cls.__init__) if step.opname == "STORE_ATTR"]
    else:
        names = []
    return {name for name in names if not name.startswith("_")}


def _model_fields(model: type[models.Model]) -> set[str]:
    """Its own fields, and the ways back from other public models, such as `study.texts`."""
    public = import_module("labeling.models").__all__
    relations = [relation for relation in model._meta.related_objects if relation.related_model.__name__ in public]
    return {field.name for field in model._meta.fields} | {relation.get_accessor_name() for relation in relations}


def _argument(action: Action) -> dict[str, Any]:
    """`values` is argparse's `nargs`. What is false or absent is left out."""
    facts = {
        "required": action.required,
        "repeatable": isinstance(action, _AppendAction),
        "choices": list(action.choices or []),
    }
    return {"values": 1 if action.nargs is None else action.nargs} | {key: fact for key, fact in facts.items() if fact}


def _routes(resolver: URLResolver, prefix: str) -> Iterator[tuple[str, Any]]:
    for each in resolver.url_patterns:
        if isinstance(each, URLResolver):
            yield from _routes(each, f"{prefix}{each.pattern}")
        else:
            yield f"{prefix}{each.pattern}", each.callback


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    entries = python_entries(public_names()) | command_entries() | route_entries()
    with tempfile.TemporaryDirectory(prefix="trigpoint-") as home:
        entries |= table_entries(table_names(), Path(home))
    if refused := [name for name in table_names() if f"table {name}" not in entries]:
        raise SystemExit(f"The demo did not give these tables: {', '.join(refused)}.")
    lines = [f"{json.dumps(key)}: {json.dumps(value)}" for key, value in entries.items()]
    print("{", ",\n".join(lines), "}", sep="\n")


if __name__ == "__main__":
    main()
