"""Checks expressions and paths before they are saved. Nothing stored is read."""

import asyncio
from dataclasses import dataclass, field
from datetime import datetime
from typing import Annotated, Literal

from annotated_types import MaxLen

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.errors import InvalidError, LimitError, QuaylineError, UnavailableError
from quayline.expressions.cron import compile_cron
from quayline.expressions.dates import compile_date_pattern
from quayline.expressions.zones import local_zone
from quayline.formats import FORMATS
from quayline.formats.hl7 import dictionary
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged
from quayline.runtime import lookups
from quayline.runtime.runners import RunnerDiedError

_RUNS_SHOWN = 10
_PATH_SECONDS = 10


@dataclass(frozen=True, kw_only=True)
class Verdict(Declared):
    valid: bool
    reason: str | None = None


def _reason(error: QuaylineError) -> str:
    """Bad input is an answer. Only input over a limit, or the engine's trouble, is a refusal."""
    if isinstance(error, LimitError | UnavailableError):
        raise error
    return str(error)


@dataclass(frozen=True, kw_only=True)
class ValidateExpression(Arguments):
    kind: Literal["cron", "dateFormat", "regex"]
    expression: str
    text: Annotated[str, MaxLen(100_000)] = field(default="", repr=False)
    """For regex: invented text to match, line by line."""


@dataclass(frozen=True, kw_only=True)
class RegexMatch(Declared):
    line: int
    text: str
    groups: list[str | None]


@dataclass(frozen=True, kw_only=True)
class ExpressionVerdict(Verdict):
    next_runs: list[str] | None = None
    formatted: str | None = None
    matches: list[RegexMatch] | None = None
    truncated: bool | None = None
    timed_out: bool | None = None


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def validate_expression(call: Call, arguments: ValidateExpression) -> ExpressionVerdict:
    """Checks a Quartz cron string and gives its next ten runs; a Java date pattern, and gives the
    time now; or a Java regular expression, and gives up to 100 matches in text."""
    now = datetime.now(local_zone())
    try:
        if arguments.kind == "cron":
            return ExpressionVerdict(valid=True, next_runs=_next_runs(arguments.expression, now))
        if arguments.kind == "dateFormat":
            formatted = compile_date_pattern(arguments.expression).format(now)
            return ExpressionVerdict(valid=True, formatted=formatted)
        return await _regex_verdict(call, arguments)
    except QuaylineError as error:
        return ExpressionVerdict(valid=False, reason=_reason(error))


def _next_runs(expression: str, now: datetime) -> list[str]:
    cron, runs = compile_cron(expression), [now]
    while len(runs) <= _RUNS_SHOWN and (following := cron.next_after(runs[-1])):
        runs.append(following)
    if len(runs) == 1:
        raise InvalidError("this schedule will never run again", remedy="check its year")
    return [run.isoformat() for run in runs[1:]]


async def _regex_verdict(call: Call, arguments: ValidateExpression) -> ExpressionVerdict:
    job = (lookups.REGEX_SECONDS + 1, lookups.find_matches, arguments.expression, arguments.text)
    try:
        found: lookups.Found = await call.engine.runners.call(None, "compute", *job)
    except RunnerDiedError:
        found = lookups.Found([], timed_out=True)
    matches = [
        RegexMatch(line=line, text=text, groups=groups) for line, text, groups in found.matches
    ]
    return ExpressionVerdict(
        valid=True, matches=matches, truncated=found.truncated, timed_out=found.timed_out
    )


@dataclass(frozen=True, kw_only=True)
class ValidateNodePath(Arguments):
    format: Literal["hl7", "x12", "edifact", "xml", "json", "astm", "csv", "text"]
    message: str = field(repr=False)
    """An invented message."""
    path: str


@dataclass(frozen=True, kw_only=True)
class PathVerdict(Verdict):
    count: int | None = None
    values: list[str] | None = None


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def validate_node_path(call: Call, arguments: ValidateNodePath) -> PathVerdict:
    """Tries a node path on a message that you supply. Gives the count of matches and the first 30,
    as getNode reads them."""
    message_format = FORMATS[arguments.format](None, call.engine.settings.limits)
    job = (_PATH_SECONDS, lookups.find_nodes, message_format, arguments.message, arguments.path)
    try:
        count, values = await call.engine.runners.call(None, "compute", *job)
    except RunnerDiedError:
        cause = f"the path took more than {_PATH_SECONDS} seconds"
        raise LimitError(cause, remedy="make it narrower") from None
    except QuaylineError as error:
        return PathVerdict(valid=False, reason=_reason(error))
    return PathVerdict(valid=True, count=count, values=values)


@dataclass(frozen=True, kw_only=True)
class DescribeHl7(Paged):
    path: str | None = None
    """A segment, field or component, such as PID or PID-5."""
    query: Annotated[str, MaxLen(200)] | None = None
    """In place of path: words, such as date of birth."""
    version: str = "2.5.1"

    def __post_init__(self) -> None:
        if (self.path is None) == (self.query is None):
            raise InvalidError("give either path or query")


@dataclass(frozen=True, kw_only=True)
class Hl7Entry(Declared):
    path: str
    name: str
    data_type: str | None = None
    repeats: bool
    required: bool
    table: str | None = None
    table_values: list[str] | None = None
    children: "list[Hl7Entry] | None" = None


@dataclass(frozen=True, kw_only=True)
class Hl7Entries(Declared):
    entries: list[Hl7Entry]
    next_cursor: str | None = None


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def describe_hl7(call: Call, arguments: DescribeHl7) -> Hl7Entries:
    """Gives the names, data types, repetition and tables of an HL7 version's segments and fields,
    by path or by words."""
    if arguments.path is not None:
        entry = await asyncio.to_thread(dictionary.describe, arguments.path, arguments.version)
        return Hl7Entries(entries=[_entry(entry, in_full=True)])
    found = await asyncio.to_thread(dictionary.search, arguments.query or "", arguments.version)
    page, cursor = arguments.page(call, found, lambda each: each.path, usual=10)
    return Hl7Entries(entries=[_entry(each, in_full=False) for each in page], next_cursor=cursor)


def _entry(entry: dictionary.Entry, *, in_full: bool) -> Hl7Entry:
    children = [_entry(child, in_full=False) for child in entry.children] if in_full else []
    return Hl7Entry(
        path=entry.path,
        name=entry.name,
        data_type=entry.data_type or None,
        repeats=entry.repeats,
        required=entry.required,
        table=entry.table,
        table_values=list(entry.table_values) if in_full and entry.table_values else None,
        children=children or None,
    )
