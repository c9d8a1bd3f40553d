"""The OpenAPI schema, and a plain page made from it that needs no script and no internet."""

from functools import cache
from typing import Any

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from labeling.access import public

Node = dict[str, Any]


@cache
def _schema() -> Node:
    from drf_spectacular.generators import SchemaGenerator

    return SchemaGenerator().get_schema(public=True)


@public
def schema(request: HttpRequest) -> HttpResponse:
    return JsonResponse(_schema())


@public
def docs(request: HttpRequest) -> HttpResponse:
    operations = []
    for path, methods in _schema()["paths"].items():
        for method, operation in methods.items():
            query = [
                (item["name"], _type(item["schema"]), item.get("required"), item.get("description", ""))
                for item in operation.get("parameters", [])
                if item["in"] == "query"
            ]
            status, reply = min(operation["responses"].items())
            parts = {"Query": query, "Body": _fields(operation.get("requestBody")), f"Reply ({status})": _fields(reply)}
            role = operation["x-role"].replace("signed_in", "anyone signed in").replace("_", " ")
            about = operation.get("description", "")
            operations.append({"method": method.upper(), "path": path, "about": about, "role": role, "parts": parts})
    return render(request, "api_docs.html", {"operations": operations})


def _fields(message: Node | None) -> list[tuple[str, str, bool, str]]:
    content: Node = next(iter((message or {}).get("content", {}).values()), {})
    shape = _resolved(content.get("schema", {}))
    if "results" in shape.get("properties", {}):
        shape = _resolved(shape["properties"]["results"]["items"])
    return [
        (name, _type(field), name in shape.get("required", []), field.get("description", "").split("\n\n*")[0])
        for name, field in shape.get("properties", {}).items()
    ]


def _resolved(node: Node) -> Node:
    node = node.get("allOf", [node])[0]
    return _schema()["components"]["schemas"][node["$ref"].rsplit("/", 1)[1]] if "$ref" in node else node


def _type(node: Node) -> str:
    node = _resolved(node)
    return " | ".join(map(str, node["enum"])) if "enum" in node else node.get("type", "any")
