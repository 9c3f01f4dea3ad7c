"""A call to a connection, as stubs match it and as expectations read it."""

import base64
import json
from typing import NamedTuple
from urllib.parse import urlencode

from quayline.connections.base import Query, Request
from quayline.content import WITHHELD
from quayline.documents.base import Json
from quayline.expressions.tags import Tag
from quayline.scripting.world import SharedKey, TaggedRequest


class Described(NamedTuple):
    gist: str
    """The part that does not change with the values sent."""
    fields: Json

    def holds(self, text: str) -> bool:
        parts = [self.gist, *self.fields.get("parameters", ()), self.fields.get("body", "")]
        if "path" in self.fields:
            parts.append(f"{self.fields['method']} {self.fields['path']}")
        return any(_on_one_line(text) in _on_one_line(str(each)) for each in parts)

    def to_json(self) -> str:
        return json.dumps(
            self.fields,
            indent=2,
            ensure_ascii=False,
            default=lambda it: base64.b64encode(it).decode(),
        )


def describe_query(query: Query) -> Described:
    sql = _on_one_line("?".join(query.pieces))
    return Described(sql, {"sql": sql, "parameters": list(query.parameters)})


def describe_request(request: Request | TaggedRequest) -> Described:
    if isinstance(request, TaggedRequest):
        values = request.values

        def resolve(tag: Tag) -> str:
            return WITHHELD if tag.is_password else values[tag.name]

        request = request.settings.request(resolve, request.message, request.format)
    path = request.path
    if query := urlencode(request.parameters):
        path += ("&" if "?" in path else "?") + query
    fields: Json = {"method": request.method, "path": path, "headers": dict(request.headers)}
    if request.body is not None:
        fields["body"] = request.body.decode(errors="backslashreplace")
    return Described(f"{request.method} {path.partition('?')[0]}", fields)


def stub_key(key: SharedKey) -> str:
    """As `stubs.sharedCache` spells it."""
    if key.scope == "global":
        return f"global:{key.namespace}/{key.key}"
    return key.key if key.namespace == "default" and "/" not in key.key else "/".join(key[1:])


def _on_one_line(text: str) -> str:
    return " ".join(text.split())
