"""Describes what users can write."""

import copy
import json
from dataclasses import dataclass
from functools import cache
from typing import Any, get_args, get_type_hints

from quayline.access.callers import Access, Right
from quayline.connectors import CONNECTORS
from quayline.declarations import Declared, camel_case
from quayline.documents import KINDS
from quayline.documents.base import Json
from quayline.documents.functions import FUNCTION_TYPES
from quayline.documents.nodes import NODE_TYPES
from quayline.errors import InvalidError, NotFoundError, suggest
from quayline.formats import FORMATS
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.validation import json_schema


@dataclass(frozen=True, kw_only=True)
class GetSchema(Arguments):
    kind: str | None = None
    """channel, connection, variable, function or alert."""
    node_type: str | None = None
    """condition, mapping or destination."""
    function_type: str | None = None
    """A mapping function, such as script."""
    connector: str | None = None
    """Such as mllp or file."""
    format: str | None = None
    """For its formatOptions."""


@dataclass(frozen=True, kw_only=True)
class Described(Declared):
    schema: Json
    example: Json


def _by_type(classes: list[Any]) -> dict[str, Any]:
    return {get_args(get_type_hints(each)["type"])[0]: each for each in classes}


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def get_schema(call: Call, arguments: GetSchema) -> Described:
    """Gives the JSON Schema of one thing, with an example. A channel's leaves its connectors out:
    ask for each by its type."""
    asked = {name: value for name, value in vars(arguments).items() if value is not None}
    if len(asked) > 1 and asked.get("kind") == "channel":
        del asked["kind"]  # all the others are parts of a channel
    if len(asked) != 1:
        raise InvalidError("give just one of: " + ", ".join(map(camel_case, vars(arguments))))
    [(what, name)] = asked.items()
    choices: dict[str, Any] = {
        "kind": KINDS,
        "node_type": _by_type(NODE_TYPES),
        "function_type": _by_type(FUNCTION_TYPES),
        "connector": dict.fromkeys(CONNECTORS.names()),
        "format": dict.fromkeys(FORMATS.names()),
    }[what]
    if name not in choices:
        raise NotFoundError("there is none", place=camel_case(what), remedy=suggest(name, choices))
    if what == "connector":
        return _describe_connector(name)
    declared: Any = FORMATS[name].options_type if what == "format" else choices[name]
    return Described(schema=_without_connectors(declared), example=declared.EXAMPLE)


@cache
def _without_connectors(declared: type) -> Json:
    """Together they would be most of a channel's schema, and a channel uses two or three."""
    schema: Json = copy.deepcopy(json_schema(declared))
    definitions = schema.get("$defs", {})
    for holder in (schema, *definitions.values()):
        if connector := holder.get("properties", {}).get("connector"):
            types = list(connector["discriminator"]["mapping"])
            holder["properties"]["connector"] = {
                "type": "object",
                "properties": {"type": {"enum": types}},
                "required": ["type"],
                "description": "get_schema with this type as connector gives its other keys.",
            }
    while unused := [name for name in definitions if f'$defs/{name}"' not in json.dumps(schema)]:
        for name in unused:
            del definitions[name]
    return schema


def _describe_connector(name: str) -> Described:
    """Its settings as a source and as a destination, side by side."""
    roles = {role: each for role, each in vars(CONNECTORS[name]).items() if each}
    schemas = {role: dict(json_schema(each)) for role, each in roles.items()}
    definitions = {
        key: each for one in schemas.values() for key, each in one.pop("$defs", {}).items()
    }
    return Described(
        schema={"type": "object", "properties": schemas, "$defs": definitions},
        example={role: each.EXAMPLE for role, each in roles.items()},
    )
