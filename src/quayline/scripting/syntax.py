"""Checks a script's syntax, and finds the place of an error in the user's own text."""

import re
from bisect import bisect_left
from functools import cache
from typing import NamedTuple

import jsbox

from quayline.errors import InvalidError
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.tree import (
    column_in,
    end_of,
    with_plain_line_ends,
)

_UNFINISHED = "the script ends with something unfinished, or its brackets do not pair up"
_TOO_DEEP = "the script is nested too deep"
# The script's first line is the wrapper's second, so that columns need no correction.
_FRAME = re.compile(r"(?:eval_script|check):(\d+):(\d+)\)?$", re.MULTILINE)
_SLASH_AND_FLAGS = re.compile(r"(?<![^\\]\\)/\w*")
_QUOTED_WORDS = re.compile(r""":? ?(['"])[^'"]*\w[^'"]*\1""")


class Fault(NamedTuple):
    line: int
    column: int
    message: str


def as_function(script: str) -> str:
    """In a function, top-level `return` is allowed and declarations end with the run."""
    return f"function () {{\n{with_plain_line_ends(script)}\n}}"


def position(stack: str, script: str) -> tuple[int, int] | None:
    """The innermost line and column that lie in the script. A script can forge a stack."""
    lines = with_plain_line_ends(script).split("\n")
    for found in _FRAME.finditer(stack[:10_000]):
        line, column = int(found[1][:9]) - 1, int(found[2][:9])
        if 1 <= line <= len(lines):
            return line, column_in(lines[line - 1], column)
    return None


def first_fault(script: str) -> Fault | None:
    """QuickJS's own verdict, whose message may quote the script. Nothing runs."""
    script = with_plain_line_ends(script)
    if half := re.search("[\ud800-\udfff]", script):
        return Fault(*end_of(script[: half.start()]), "this character is not text")
    # Text that closes the wrapper early can suit an expression or a declaration, but never both.
    for wrapped in (f"({as_function(script)})", as_function(script).replace("(", "f(", 1)):
        if refusal := _refusal(wrapped):
            message, stack = refusal
            place = position(stack, script)
            return Fault(*place, message) if place else _unplaced(script, message, stack)
    return None


def _unplaced(script: str, message: str, stack: str) -> Fault:
    """QuickJS gives no place for a bad regular expression, nor for a script past its limits."""
    end = end_of(script.rstrip())
    if "stack size" in message:
        return Fault(*end, _TOO_DEEP)
    if _FRAME.search(stack):
        return Fault(*end, _UNFINISHED)
    slashes = [] if message.startswith("too many") else [*_SLASH_AND_FLAGS.finditer(script)]

    def shows_it(slash: re.Match[str]) -> bool:
        return _refusal(f"({as_function(script[: slash.end()])})") == (message, stack)

    if 0 < (closing := bisect_left(slashes, True, key=shows_it)) < len(slashes):
        opening = end_of(script[: slashes[closing - 1].start()])
        return Fault(*opening, f"in a regular expression: {message}")
    return Fault(*end, message)


def _refusal(code: str) -> tuple[str, str] | None:
    """The error's message and stack."""
    try:
        _parser().check_syntax(code)
    except jsbox.JavaScriptError as error:
        return error.message, error.stack or ""
    return None


def check_syntax(script: str) -> None:
    """Raises `InvalidError` for the first fault."""
    if fault := first_fault(script):
        quoted = _QUOTED_WORDS.search(fault.message)
        raise InvalidError(
            f"syntax error: {_QUOTED_WORDS.sub('', fault.message)}",
            place=f"line {fault.line}, column {fault.column}",
            remedy="correct the JavaScript",
            data=quoted[0].strip(": '\"") if quoted else "",
        )


def check_global_name(name: str) -> None:
    """For a script variable or a published function."""
    is_name = re.fullmatch(r"(?!\d)[\w$]{1,200}", name)
    try:
        check_syntax(f"const {name if is_name else ''} = 1")
    except InvalidError:
        remedy = "use letters, digits and _, and no reserved word"
        raise InvalidError("this is no JavaScript name", remedy=remedy, data=name) from None
    given = {"source", "response", "bytesIn", "bytesOut", *(each.object for each in FUNCTIONS)}
    if name in given or name.startswith("__") or _parser().eval(f"'{name}' in globalThis"):
        raise InvalidError("scripts already have this name", remedy="choose another", data=name)


@cache
def _parser() -> jsbox.Runtime:
    return jsbox.Runtime()
