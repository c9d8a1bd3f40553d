"""The OpenAPI schema, and a plain page made from it that needs no script and no internet."""

from dataclasses import dataclass
from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from labeling.access import public

Node = dict[str, Any]  # a part of the schema


@dataclass(frozen=True)
class Field:
    name: str
    type: str
    required: bool
    about: str


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    about: str
    role: str
    parts: dict[str, list[Field]]  # the query, the body and the reply, by their headings


@cache
def _schema() -> Node:
    from drf_spectacular.generators import SchemaGenerator

    return SchemaGenerator().get_schema(public=True)


@public
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_schema())


@public
def docs(request: HttpRequest) -> HttpResponse:
    operations = [
        _operation(path, method, node)
        for path, methods in _schema()["paths"].items()
        for method, node in methods.items()
    ]
    return render(request, "api_docs.html", {"operations": operations})


def _operation(path: str, method: str, node: Node) -> Operation:
    success = min(node["responses"])  # The others are refusals.
    return Operation(
        method=method.upper(),
        path=path,
        about=node.get("description", ""),
        role=node["x-role"].replace("signed_in", "anyone signed in").replace("_", " "),
        parts={
            "Query": _query_fields(node),
            "Body": _body_fields(node.get("requestBody", {})),
            f"Reply ({success})": _body_fields(node["responses"][success]),
        },
    )


def _query_fields(operation: Node) -> list[Field]:
    return [
        Field(item["name"], _type(item["schema"]), item.get("required", False), item.get("description", ""))
        for item in operation.get("parameters", [])
        if item["in"] == "query"
    ]


def _body_fields(message: Node) -> list[Field]:
    """Those of a request or a reply. For a page of a list, those of its rows."""
    media_types = list(message.get("content", {}).values())
    if not media_types:
        return []
    shape = _resolved(media_types[0].get("schema", {}))
    if "results" in shape.get("properties", {}):
        shape = _resolved(shape["properties"]["results"]["items"])
    fields = []
    for name, node in shape.get("properties", {}).items():
        about, _, _list_of_choices = node.get("description", "").partition("\n\n*")
        fields.append(Field(name, _type(node), name in shape.get("required", []), about))
    return fields


def _resolved(node: Node) -> Node:
    """The shape that a node refers to, or else the node itself."""
    if "allOf" in node:
        node = node["allOf"][0]
    if "$ref" in node:
        name = node["$ref"].removeprefix("#/components/schemas/")
        return _schema()["components"]["schemas"][name]
    return node


def _type(node: Node) -> str:
    node = _resolved(node)
    return " | ".join(map(str, node["enum"])) if "enum" in node else node.get("type", "any")
