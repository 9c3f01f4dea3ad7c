"""Checks JSON text against RFC 8259, and finds where its values end."""

import json
import re
from typing import NoReturn

from quayline.errors import ParseError
from quayline.formats.json.document_text import SPACE, place_of
from quayline.limits import Limits

STRING = r'"[^"\\]*+(?:\\[\s\S][^"\\]*+)*+"'
NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*+)(?:\.[0-9]++)?(?:[eE][+-]?[0-9]++)?")
BOOLEANS = ("true", "false")

_TO_BRACKET = re.compile(rf'[^"\[\]{{}}]*+(?:{STRING}[^"\[\]{{}}]*+)*+([\[\]{{}}]|"|\Z)')
_TO_CONSTANT = re.compile(rf'(?:[^"NI]++|{STRING})*+')
_WORTH_NOTING = 256
_CAUSES = {
    "Expecting property name": "a member's name in double quotes is due here",
    "Expecting ':'": "a colon is due here",
    "Expecting ','": "a comma or a closing bracket is due here",
    "Unterminated string": "this string has no closing quote",
    "Invalid control": "a line break or control character in a string must be escaped",
    "Invalid \\": "this is no escape of JSON; a backslash itself is written twice",
    "Illegal trailing comma": "a comma stands before a closing bracket",
    "Extra data": "text follows the end of the document",
}


class _ConstantError(Exception):
    """NaN or Infinity, which the standard library would accept."""


def _refuse_constant(name: str) -> NoReturn:
    raise _ConstantError


# The hooks keep nothing, so that checking builds no tree and no number is too long.
_CHECKER = json.JSONDecoder(
    object_pairs_hook=len, parse_int=len, parse_float=len, parse_constant=_refuse_constant
)


def value_end(text: str, at: int) -> int:
    """Where the value at `at` ends. Raises `JSONDecodeError` or `RecursionError`."""
    try:
        return _CHECKER.raw_decode(text, at)[1]
    except _ConstantError:
        before = _TO_CONSTANT.match(text, at)
        assert before
        raise json.JSONDecodeError("Expecting value", text, before.end()) from None


def large_containers(text: str, limits: Limits, depth: int) -> dict[int, int]:
    """Where each large array or object ends, by its start, so that none is scanned twice.

    `depth` is the nesting round the text. Raises `LimitError`.
    """
    ends, starts, room = {}, [], limits.nesting - depth
    for found in _TO_BRACKET.finditer(text):
        bracket, end = found[1], found.end()
        if bracket in ("{", "["):
            starts.append(end - 1)
            if len(starts) > room:
                raise limits.too_deep(place_of(text, end - 1))
        elif bracket in ("}", "]") and starts:
            if end - (start := starts.pop()) > _WORTH_NOTING:
                ends[start] = end
        else:
            break
    return ends | dict.fromkeys(starts, len(text))


def deep_end(text: str) -> int:
    """Where the first bracket is closed, going by brackets alone. If nowhere, the text's end."""
    depth = 0
    for found in _TO_BRACKET.finditer(text):
        if found[1] in ('"', ""):
            break
        depth += 1 if found[1] in "[{" else -1
        if not depth:
            return found.end()
    return len(text)


def cause_of(error: json.JSONDecodeError) -> str:
    if not error.doc[error.pos :].strip(SPACE):
        return "the JSON ends too soon" if error.doc.strip(SPACE) else "there is no JSON"
    causes = (cause for start, cause in _CAUSES.items() if error.msg.startswith(start))
    return next(causes, "a JSON value is due here")


def as_parse_error(error: json.JSONDecodeError) -> ParseError:
    return ParseError(
        cause_of(error),
        place=place_of(error.doc, error.pos),
        remedy="JSON has no comments, single quotes, trailing commas or NaN; check the text there",
        data=error.doc[error.pos : error.pos + 80],
    )


def quote(value: str) -> str:
    return json.dumps(value, ensure_ascii=False)


def unquote(string: str) -> str:
    return str(json.loads(string)) if "\\" in string else string[1:-1]
