"""The functions of a mapping node."""

from dataclasses import dataclass, field
from typing import Annotated, ClassVar, Literal

from quayline.connectors.requests import RequestSettings
from quayline.declarations import Checked, Declared, OneOf
from quayline.documents.base import CacheKey, Description, Json, NodePath, Script, Tagged
from quayline.documents.rules import Condition
from quayline.documents.sample import FormatName
from quayline.errors import InvalidError


def _require_one(declared: object, **keys: str) -> None:
    if sum(getattr(declared, name) is not None for name in keys) != 1:
        raise InvalidError(f"give either {' or '.join(keys.values())}")


@dataclass(frozen=True, kw_only=True)
class Function(Declared):
    type: str
    description: Description = ""
    when: Condition | None = None
    """Run the function only if this holds."""


@dataclass(frozen=True, kw_only=True)
class Target(Declared):
    path: NodePath | None = None
    """The node to write. What is missing on the way is created."""
    cache_key: CacheKey | None = None
    """In place of path: a key in the message cache."""

    def __post_init__(self) -> None:
        _require_one(self, path="path", cache_key="cacheKey")


@dataclass(frozen=True, kw_only=True)
class SetFunction(Target, Function):
    """Sets a node, or a key in the message cache."""

    EXAMPLE: ClassVar = {"type": "set", "path": "MSH-5", "value": "LAB"}

    type: Literal["set"]
    value: Tagged | None = None
    """Plain text with node tags. All of it is escaped."""
    node: Tagged | None = None
    """In place of value: text whose delimiters are structure, such as {PID-5.1}^Jo."""
    every: bool = False
    """Set it everywhere, not just first: OBX-3.3 is then set in each OBX that there is."""
    only_if_empty: bool = False
    """Leave a node that has a value as it is."""

    def __post_init__(self) -> None:
        super().__post_init__()
        _require_one(self, value="value", node="node")
        if self.every and self.when and any(rule.path == self.path for rule in self.when.rules):
            cause = "when is tested once for the whole message, so this would overwrite every match"
            remedy = "use onlyIfEmpty, a table, or a filter in the path"
            raise InvalidError(cause, place="when", remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class CopyFunction(Function):
    """Copies a node with all that is in it."""

    EXAMPLE: ClassVar = {"type": "copy", "from": "PID-18", "to": "PV1-19"}

    type: Literal["copy"]
    from_: NodePath
    """The node to read."""
    to: NodePath
    """The node to write."""
    from_source: bool = False
    """Read the message as it arrived, not as it is now."""


@dataclass(frozen=True, kw_only=True)
class RemoveFunction(Function):
    """Removes every node that matches."""

    EXAMPLE: ClassVar = {"type": "remove", "path": "NTE"}

    type: Literal["remove"]
    path: NodePath
    """The nodes to remove."""


@dataclass(frozen=True, kw_only=True)
class TableFunction(Function):
    """Translates every value at a path through a table variable."""

    EXAMPLE: ClassVar = {"type": "table", "path": "PID-8", "table": "sex-codes", "notFound": "keep"}

    type: Literal["table"]
    path: NodePath
    """The values to translate, such as OBX-3.1 for that of each OBX."""
    table: Annotated[str, Checked("table")]
    """The id of a table variable."""
    from_column: str | None = None
    """By default the first."""
    to_column: str | None = None
    """By default the second."""
    to: NodePath | None = None
    """Write the first value's translation here, and leave the path as it is."""
    not_found: Literal["keep", "blank", "default", "discard", "error"]
    """For a value that no row has. An empty one gets no default, but error and discard apply."""
    default: Tagged | None = None
    """The value for notFound: default."""

    def __post_init__(self) -> None:
        if (self.not_found == "default") != (self.default is not None):
            raise InvalidError("default and notFound: default go together", remedy="give both")


@dataclass(frozen=True, kw_only=True)
class TemplateFunction(Function):
    """Replaces the message with a new one."""

    EXAMPLE: ClassVar = {"type": "template", "format": "json", "template": '{"id": "{PID-3.1}"}'}

    type: Literal["template"]
    format: FormatName | None = None
    """The new message's format. By default the channel's."""
    format_options: Json = field(default_factory=dict)
    template: Tagged
    """The new message's text. Each tag's value is escaped for the format."""


@dataclass(frozen=True, kw_only=True)
class SplitFunction(Function):
    """Spawns a message for each part of this one. They go on at the mapping's next nodes."""

    EXAMPLE: ClassVar = {"type": "split", "path": "OBR"}

    type: Literal["split"]
    path: NodePath | None = None
    """Split at each match. By default at each batch member, row or transaction set."""
    keep_original: bool = False
    """Let the whole message go on as well."""


@dataclass(frozen=True, kw_only=True)
class Result(Target):
    """Where one value of a lookup's answer goes."""

    from_: str
    """A column of the one row, or a node path in the response."""


@dataclass(frozen=True, kw_only=True)
class LookupFunction(Function):
    results: tuple[Result, ...] = ()
    cache_key: CacheKey | None = None
    """Keep the whole answer in the message cache: the list of rows, or the response's text."""
    not_found: Literal["error", "continue", "discard"] = "error"
    """For an answer that has none of the results, such as no row, or for HTTP 404."""


@dataclass(frozen=True, kw_only=True)
class DatabaseFunction(LookupFunction):
    """Runs SQL on a connection."""

    EXAMPLE: ClassVar = {
        "type": "database",
        "connection": "patient-index",
        "query": "SELECT account FROM patients WHERE mrn = {PID-3.1}",
        "results": [{"from": "account", "path": "PID-18"}],
    }

    type: Literal["database"]
    connection: Annotated[str, Checked("database")]
    """The id of a database connection."""
    query: Annotated[str, Checked("statement")]
    """One statement. Each node tag becomes a bound parameter."""


@dataclass(frozen=True, kw_only=True)
class WebServiceFunction(RequestSettings, LookupFunction):
    """Calls a web service."""

    EXAMPLE: ClassVar = {
        "type": "webService",
        "connection": "fhir",
        "method": "GET",
        "path": "Patient?identifier={s[required]:PID-3.1}",
        "results": [{"from": "/entry/[1]/resource/id", "cacheKey": "patient"}],
    }

    type: Literal["webService"]
    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "GET"
    response_format: FormatName | None = None
    """By default the one that the response's Content-Type names, else text."""
    replace_message: bool = False
    """The response becomes the message."""


@dataclass(frozen=True, kw_only=True)
class ScriptFunction(Function):
    """Runs JavaScript on the message."""

    EXAMPLE: ClassVar = {"type": "script", "script": "message.setValue('MSH-5', 'LAB');"}

    type: Literal["script"]
    script: Script
    """JavaScript that reads `source` and changes `message`."""


FUNCTION_TYPES: list[type[Function]] = [
    SetFunction,
    CopyFunction,
    RemoveFunction,
    TableFunction,
    TemplateFunction,
    SplitFunction,
    DatabaseFunction,
    WebServiceFunction,
    ScriptFunction,
]
AnyFunction = Annotated[Function, OneOf(lambda: FUNCTION_TYPES)]
