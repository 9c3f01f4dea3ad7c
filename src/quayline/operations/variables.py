"""Sets a variable's value without a file: typed in, or from CSV."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.documents.base import DEFAULT_ZONE, Id, Json
from quayline.errors import InvalidError, QuaylineError
from quayline.formats import FORMATS
from quayline.formats.base import from_base64
from quayline.garbage import without_collecting
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.deploy_gate import Gated
from quayline.operations.drafts import draft_of, stored_before
from quayline.operations.objects import SaveResult, save_one
from quayline.validation import validate

_COMMAND_OPTIONS = {
    "encoding": "--encoding",
    "separator": "--separator",
    "skipLines": "--skip-lines",
}


@dataclass(frozen=True, kw_only=True)
class OnVariable(Gated):
    id: Id
    zone: Id | None = None
    """For a new variable."""

    def locate(self, call: Call) -> None:
        stored_before(call, {"kind": "variable", "id": self.id})


@dataclass(frozen=True, kw_only=True)
class SetVariable(OnVariable):
    value: str = field(repr=False)
    password: bool = False


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=False)
async def set_variable(call: Call, arguments: SetVariable) -> SaveResult:
    """Sets a text or password variable. One that is new is made local."""
    if arguments.password and not arguments.value:
        raise InvalidError("the password is empty", remedy="type one, or pipe it in")
    kind = "password" if arguments.password else "text"
    return await _save(call, arguments, {"type": kind, "local": True}, {"value": arguments.value})


@dataclass(frozen=True, kw_only=True)
class ImportTable(OnVariable):
    content: str = field(repr=False)
    """The CSV file's bytes in Base64."""
    format_options: Json = field(default_factory=dict)


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=False)
async def import_table(call: Call, arguments: ImportTable) -> SaveResult:
    """Replaces a table variable's columns and rows with a CSV file's, or makes the variable."""
    before = stored_before(call, {"kind": "variable", "id": arguments.id})
    known = before.outline.document.get("columns", []) if before else []
    try:
        columns, rows = await _read(call, arguments.content, arguments.format_options, known)
    except QuaylineError as error:
        for key, option in _COMMAND_OPTIONS.items():
            error.remedy = error.remedy.replace(f"formatOptions.{key}", option)
        raise
    return await _save(call, arguments, {"type": "table"}, {"columns": columns, "rows": rows})


@dataclass(frozen=True, kw_only=True)
class ReadTable(Arguments):
    content: str = field(repr=False)
    """The CSV file's bytes in Base64."""
    format_options: Json = field(default_factory=dict)
    columns: list[str] = field(default_factory=list)
    """Those that the file must have. They come first, in this order."""


@dataclass(frozen=True, kw_only=True)
class TableRead(Declared):
    columns: list[str]
    rows: list[list[str]]


@operation(Access.FULL, Right.NONE, Effect.READS, tool=False)
async def read_table(call: Call, arguments: ReadTable) -> TableRead:
    """Reads a CSV file as import_table does, and saves nothing."""
    options, known = arguments.format_options, arguments.columns
    columns, rows = await _read(call, arguments.content, options, known)
    return TableRead(columns=columns, rows=rows)


async def _read(
    call: Call, content: str, options: Json, known: list[str]
) -> tuple[list[str], list[list[str]]]:
    csv = FORMATS["csv"]
    reader = csv(validate(csv.options_type, options), call.engine.settings.limits)
    return await asyncio.to_thread(_table_in, reader, from_base64(content), known)


@without_collecting()
def _table_in(reader: Any, data: bytes, known: list[str]) -> tuple[list[str], list[list[str]]]:
    """Spreadsheets pad rows with nameless columns, which are left out."""
    table = reader.parse(data)
    names = dict(enumerate(map(str.strip, table.layout.columns.names), 1))
    named = {at: name for at, name in names.items() if name}
    if not named:
        raise InvalidError("the file has no header", remedy="name the columns in its first row")
    for at in sorted(names.keys() - named.keys()):
        if any(map(str.strip, table.get_all_values(str(at)))):
            remedy = "name it in the header, or delete it"
            raise InvalidError("it has values but no name", place=f"column {at}", remedy=remedy)
    order = _known_first(named, known)
    columns = [map(str.strip, table.get_all_values(str(at))) for at in order]
    return [named[at] for at in order], list(map(list, zip(*columns, strict=True)))


def _known_first(named: dict[int, str], known: list[str]) -> list[int]:
    """A lookup that names no columns goes by position, so the table's own must stay in place."""
    positions = {name.casefold(): at for at, name in named.items()}
    for name in map(str, known):
        if name.casefold() not in positions:
            remedy = "add it, or first change the table's columns"
            raise InvalidError("the file lacks a column of the table", remedy=remedy, data=name)
    first = [positions[str(name).casefold()] for name in known]
    return first + [at for at in named if at not in first]


async def _save(call: Call, arguments: OnVariable, if_new: Json, values: Json) -> SaveResult:
    naming = {"kind": "variable", "id": arguments.id}
    async with call.engine.saving:
        before = stored_before(call, naming)
        document = before.outline.document if before else naming | {"zone": DEFAULT_ZONE} | if_new
        if document["type"] != if_new["type"]:
            cause = f"this is a {document['type']} variable"
            raise InvalidError(cause, remedy="see how to set one with: quayline variable --help")
        zone = {"zone": arguments.zone} if arguments.zone else {}
        draft = draft_of(call, document | zone | values)
        return await save_one(call, draft, arguments.override)
