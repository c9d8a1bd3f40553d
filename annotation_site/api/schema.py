"""How drf-spectacular describes the API."""

from typing import Any

from drf_spectacular.authentication import TokenScheme
from drf_spectacular.openapi import AutoSchema

from annotation_site.api import labelling_schema  # noqa: F401 - importing it registers its descriptions

_REFUSAL = {
    "type": "object",
    "properties": {"detail": {"type": "string"}, "problems": {"type": "array", "items": {"type": "string"}}},
}


class Tokens(TokenScheme):
    target_class = "labeling.api.tokens.TokenAuthentication"
    priority = 1


class Schema(AutoSchema):
    """Adds to each operation the role that it needs, and the shape of a refusal."""

    def get_operation(self, *args: Any, **kwargs: Any) -> dict[str, Any] | None:
        operation = super().get_operation(*args, **kwargs)
        if operation:
            write_rule = getattr(self.view, "write_rule", "") if self.method != "GET" else ""
            operation["x-role"] = str(write_rule or self.view.access_rule)
            content = {"application/json": {"schema": _REFUSAL}}
            operation["responses"]["4XX"] = {"description": "Refused, with the reason.", "content": content}
        return operation
