"""Checks a script's syntax, and finds the place of an error in the user's own text."""

import re
from functools import cache

import jsbox

from quayline.errors import InvalidError
from quayline.scripting.api import FUNCTIONS

# The script's first line is the wrapper's second, so that columns need no correction.
_FRAME = re.compile(r"(?:eval_script|check):(\d+):(\d+)\)?$", re.MULTILINE)
_QUOTED_WORDS = re.compile(r""":? ?(['"])[^'"]*\w[^'"]*\1""")


def as_function(script: str) -> str:
    """In a function, top-level `return` is allowed and declarations end with the run."""
    return f"function () {{\n{script}\n}}"


def position(stack: str, script: str) -> tuple[int, int] | None:
    """The innermost line and column that lie in the script. A script can forge a stack."""
    lines = script.split("\n")
    for found in _FRAME.finditer(stack[:10_000]):
        line, column = int(found[1][:9]) - 1, int(found[2][:9])
        if 1 <= line <= len(lines):
            return line, max(min(column, len(lines[line - 1]) + 1), 1)
    return None


def check_syntax(script: str) -> None:
    """Raises `InvalidError` for the first fault. Nothing runs."""
    # Text that closes the wrapper early can suit an expression or a declaration, but never both.
    for wrapped in (f"({as_function(script)})", as_function(script).replace("(", "f(", 1)):
        try:
            _parser().check_syntax(wrapped)
        except jsbox.JavaScriptError as error:
            lines = script.rstrip().split("\n")
            line, column = position(error.stack, script) or (len(lines), len(lines[-1]) + 1)
            quoted = _QUOTED_WORDS.search(error.message)
            raise InvalidError(
                f"syntax error: {_QUOTED_WORDS.sub('', error.message)}",
                place=f"line {line}, column {column}",
                remedy="correct the JavaScript",
                data=quoted[0].strip(": '\"") if quoted else "",
            ) from None
        except ValueError:
            raise InvalidError("the script holds a character that is not text") from None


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
