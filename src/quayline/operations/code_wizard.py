"""Help with writing scripts: the Code Wizard's entries, and the syntax check."""

from dataclasses import dataclass, field
from typing import Annotated

from annotated_types import MaxLen

from quayline.access.callers import Access, Right
from quayline.declarations import Declared
from quayline.errors import LimitError
from quayline.limits import MIB
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged
from quayline.runtime.runners import RunnerDiedError
from quayline.scripting import faults
from quayline.scripting.wizard.entries import Entry, EntryKind, find

_USUAL_PAGE = 20


@dataclass(frozen=True, kw_only=True)
class FindEntries(Paged):
    object: Annotated[str, MaxLen(200)] | None = None
    """message (also for source), messageCache, channelCache, qie or StringUtils."""
    kind: EntryKind | None = None
    """javaOption is for the engine's start-up options."""
    query: Annotated[str, MaxLen(200)] | None = None
    """Words in the title, object, method, option name or description."""


@dataclass(frozen=True, kw_only=True)
class Entries(Declared):
    entries: list[Entry]
    total: int
    next_cursor: str | None = None


@operation(Access.READ, Right.NONE, Effect.READS, tool=True)
async def get_code_wizard_reference(call: Call, arguments: FindEntries) -> Entries:
    """Lists the functions that scripts can call, with parameters, return values and examples, 20
    at a time unless you give a limit. Look a function up here before you use it."""
    found = find(arguments.object, arguments.kind, arguments.query)
    page, cursor = arguments.page(call, found, lambda each: each.name, usual=_USUAL_PAGE)
    return Entries(entries=list(page), total=len(found), next_cursor=cursor)


@dataclass(frozen=True, kw_only=True)
class CheckScript(Arguments):
    script: Annotated[str, MaxLen(MIB)] = field(repr=False)


@dataclass(frozen=True, kw_only=True)
class SyntaxFault(Declared):
    line: int
    column: int
    message: str


@dataclass(frozen=True, kw_only=True)
class ScriptVerdict(Declared):
    valid: bool
    reason: str | None = None
    errors: list[SyntaxFault]
    truncated: bool | None = None
    """There may be more: the search stops at 100 errors or after 2 seconds."""


@operation(Access.FULL, Right.NONE, Effect.READS, tool=True)
async def check_script_syntax(call: Call, arguments: CheckScript) -> ScriptVerdict:
    """Gives every syntax error in a script, each with its line and column. Nothing runs, so a
    misspelled name shows only in test_step."""
    job = (faults.SECONDS + 3, faults.find_faults, arguments.script)
    try:
        checked: faults.Faults = await call.engine.runners.call(None, "compute", *job)
    except RunnerDiedError:
        cause = "the script takes too long to read"
        raise LimitError(cause, remedy="check it in smaller parts") from None
    errors = [SyntaxFault(**each._asdict()) for each in checked.found]
    if not errors:
        return ScriptVerdict(valid=True, errors=[])
    reason = f"line {errors[0].line}, column {errors[0].column}: {errors[0].message}"
    return ScriptVerdict(valid=False, reason=reason, errors=errors, truncated=checked.truncated)
