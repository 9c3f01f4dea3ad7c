"""Translates whatever matches one character: a literal, an escape, or a class in brackets."""

import re
import unicodedata

from quayline.expressions.java_regex import properties
from quayline.expressions.java_regex.cursor import Cursor
from quayline.expressions.java_regex.letter_case import other_cases

_CONTROLS = {"a": 7, "e": 27, "f": 12, "n": 10, "r": 13, "t": 9}
_NAMED_SET = re.compile(r"\\(?:([dhsvwDHSVW])|([pP])(?:([A-Z])|\{([\w =-]{1,80})\}))", re.ASCII)
_ESCAPE = re.compile(
    r"""\\(?:
        0(?P<octal>[0-3][0-7]{2}|[0-7]{1,2})
      | x(?P<byte>[0-9a-fA-F]{2})
      | x\{0*(?P<point>(?:10|[0-9a-fA-F])?[0-9a-fA-F]{1,4})\}
      | u(?P<high>[dD][89abAB][0-9a-fA-F]{2})\\u(?P<low>[dD][c-fC-F][0-9a-fA-F]{2})
      | u(?P<unit>[0-9a-fA-F]{4})
      | c(?P<control>[?-\[\]-z])
      | N\{(?P<name>[A-Za-z0-9 -]{1,100})\}
      | (?P<letter>[aefnrt])
      | (?P<itself>[^0-9A-Za-z])
    )""",
    re.VERBOSE,
)
_RANGE_HYPHEN = re.compile(r"-(?![\[\]]|\Z)")


def read_character(cursor: Cursor) -> str:
    if cursor.peek() == "[":
        return _bracketed(cursor, 1)
    if named := _named_set(cursor):
        return named
    code = _code_point(cursor)
    if other_cases(code, code, cursor.flags):
        return f"[{_range(code, code, cursor.flags)}]"
    return _spelt(code)


def _bracketed(cursor: Cursor, depth: int) -> str:
    cursor.check_depth(depth)
    start = cursor.at
    opening = "[^" if cursor.text.startswith("[^", start) else "["
    cursor.at += len(opening)
    operands: list[list[str]] = [[]]
    # A bracket that comes first is a member, and not the end.
    while operands == [[]] or not cursor.take("]"):
        if not cursor.peek():
            raise cursor.error("a character class is not closed", "add a ] to end it", start)
        if _intersection(cursor, operands):
            operands.append([])
        else:
            operands[-1].append(_member(cursor, depth))
    if len(operands) == 1:
        return f"{opening}{''.join(operands[0])}]"
    return opening + "&&".join(f"[{''.join(members)}]" for members in operands) + "]"


def _intersection(cursor: Cursor, operands: list[list[str]]) -> bool:
    """Takes `&&`. Java's reading of a stray ampersand near one varies by release."""
    start = cursor.at
    if not cursor.take("&"):
        return False
    cursor.peek()
    is_lone = cursor.at == start + 1 and cursor.peek() != "&"
    if is_lone and len(operands) == 1:
        cursor.at = start
        return False
    if not (operands[-1] and cursor.take("&")) or cursor.peek() in ("&", "]"):
        cause = "an ampersand in a character class is unclear"
        raise cursor.error(cause, r"put a set on each side of &&, or write \& for the sign", start)
    return True


def _member(cursor: Cursor, depth: int) -> str:
    start = cursor.at
    if cursor.peek() == "[":
        return _bracketed(cursor, depth + 1)
    if cursor.text.startswith(r"\v-", start):
        cause = r"Java reads \v before a hyphen as a vertical tab alone"
        raise cursor.error(cause, r"write \x0B for that, or escape the hyphen", start)
    if named := _named_set(cursor):
        return named
    first = last = _code_point(cursor)
    if cursor.peek() and cursor.read(_RANGE_HYPHEN):
        remedy = r"put the lower character first, or write \- for a hyphen"
        if not cursor.peek() or _NAMED_SET.match(cursor.text, cursor.at):
            raise cursor.error("a range does not end in a character", remedy, start)
        if (last := _code_point(cursor)) < first:
            raise cursor.error("a range runs backwards", remedy, start)
    return _range(first, last, cursor.flags)


def _named_set(cursor: Cursor) -> str | None:
    start = cursor.at
    if not (found := cursor.read(_NAMED_SET)):
        return None
    letter, sign, short_name, name = found.groups()
    if letter:
        members: str | None = properties.shorthand(letter.lower(), cursor.flags)
    else:
        members = properties.named(short_name or name, cursor.flags)
    if members is None:
        remedy = r"use one such as \p{Alpha}, \p{Lu}, \p{IsLatin} or \p{InGreek}"
        raise cursor.error("a character property is unknown or not supported", remedy, start)
    return f"[^{members}]" if (letter or sign).isupper() else f"[{members}]"


def _code_point(cursor: Cursor) -> int:
    start = cursor.at
    if cursor.text[start] != "\\":
        cursor.at += 1
        return ord(cursor.text[start])
    found = cursor.read(_ESCAPE)
    code = _escaped_code_point(found) if found else None
    if found is None or code is None:
        remedy = r"correct it, or write \\ for a backslash"
        raise cursor.error("an escape is incomplete, unknown or out of place", remedy, start)
    if found["octal"] and cursor.peek().isdigit() and cursor.at > found.end():
        raise cursor.error("a space splits an octal escape", r"write it as \xhh", start)
    return code


def _escaped_code_point(found: re.Match[str]) -> int | None:
    if digits := found["byte"] or found["point"] or found["unit"]:
        return int(digits, 16)
    if found["high"]:
        return ord(bytes.fromhex(found["high"] + found["low"]).decode("utf-16-be"))
    if found["octal"]:
        return int(found["octal"], 8)
    if found["control"]:
        return ord(found["control"]) ^ 64
    if found["name"]:
        try:
            return ord(unicodedata.lookup(found["name"].upper()))
        except (KeyError, TypeError):  # the second for the name of a sequence
            return None
    return _CONTROLS.get(found["letter"]) or ord(found["itself"])


def _range(first: int, last: int, flags: frozenset[str]) -> str:
    runs = [[first, last]]
    for code in other_cases(first, last, flags):
        if code == runs[-1][1] + 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    return "".join(_spelt(a) if a == b else f"{_spelt(a)}-{_spelt(b)}" for a, b in runs)


def _spelt(code: int) -> str:
    """A form that means this character alone, wherever it stands."""
    if code > 0x7F or chr(code).isalnum():
        return chr(code)
    return f"\\x{code:02x}"
