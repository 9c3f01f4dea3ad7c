"""Rewrites a Java pattern for the `regex` library, leaving nothing to that library's defaults."""

import math
import re
from dataclasses import dataclass, replace

from quayline.errors import LimitError
from quayline.expressions.java_regex import properties
from quayline.expressions.java_regex.characters import read_character
from quayline.expressions.java_regex.cursor import Cursor

LONGEST_PATTERN = 10_000
_LARGEST_SIZE = 25_000
_LARGEST_COUNT = 2**31 - 1

_BREAK = r"\n\r\x85\u2028\u2029"
_INSIDE_CRLF = r"(?<=\r)\n"
# Java 17 takes any letter for part of a word, and an accent after a letter, though \w is ASCII.
_LETTER = r"\p{gc=L}\p{gc=Nd}"
_AFTER_LETTER = rf"[{_LETTER}]\p{{gc=Mn}}*"

_ANCHOR = re.compile(r"[$^]|\\[AGZzB]|\\b(?!\{g)")
_QUANTIFIER = re.compile(r"[?*+]|\{([0-9]{1,10})(,([0-9]{1,10})?)?\}")
_GROUP_KIND = re.compile(r"\?(?:[:=!>]|<[=!]|<([A-Za-z][A-Za-z0-9]*)>)")
_FLAGS = re.compile(r"\?([idmsuxU]*)(?:-([idmsuxU]*))?([:)])")
_REFERENCE = re.compile(r"\\(?:([1-9])|k<([A-Za-z][A-Za-z0-9]*)>)")
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f]|\.|\[\^|\\[pPuUXg]|\\x[89a-f]")
_SIGNS = {"?": (0, 1), "*": (0, math.inf), "+": (1, math.inf)}


@dataclass(frozen=True, slots=True)
class _Piece:
    text: str
    shortest: float
    longest: float
    size: float
    """Roughly how much the library builds for it: it writes out each required repetition."""
    has_choices: bool = False
    """It holds an alternation, or a repeat whose count may vary."""


def translate(pattern: str) -> tuple[str, float]:
    """The library's pattern, and roughly how many nodes that will compile to."""
    if len(pattern) > LONGEST_PATTERN:
        raise LimitError(
            f"the regular expression is longer than {LONGEST_PATTERN:,} characters",
            remedy="split it, or look the values up in a table",
        )
    cursor = Cursor(pattern)
    whole = _Translator(cursor).alternatives(0)
    if cursor.peek():
        raise cursor.error("a ) closes no group", r"remove it, or write \) for the sign", cursor.at)
    return whole.text, whole.size


class _Translator:
    def __init__(self, cursor: Cursor) -> None:
        self.cursor = cursor
        self.groups = 0
        self.closed_groups: dict[int, str] = {}
        self.names: dict[str, int] = {}
        self.behind = False
        self.size = 0.0

    def alternatives(self, depth: int) -> _Piece:
        self.cursor.check_depth(depth)
        options = [self.sequence(depth)]
        while self.cursor.take("|"):
            options.append(self.sequence(depth))
        return _Piece(
            "|".join(option.text for option in options),
            min(option.shortest for option in options),
            max(option.longest for option in options),
            sum(option.size for option in options),
            len(options) > 1 or options[0].has_choices,
        )

    def sequence(self, depth: int) -> _Piece:
        pieces = []
        while (sign := self.cursor.peek()) not in ("", "|", ")"):
            start, size_before = self.cursor.at, self.size
            if piece := self.group(depth) if sign == "(" else self.atom():
                pieces.append(self.repeated(piece, is_group=sign == "("))
                self.size = size_before + pieces[-1].size
            if self.size > _LARGEST_SIZE:
                cause = "the regular expression is too large once its repeats are written out"
                raise self.cursor.past_limit(cause, "use smaller counts, or nest fewer", start)
        return _Piece(
            "".join(piece.text for piece in pieces),
            sum(piece.shortest for piece in pieces),
            sum(piece.longest for piece in pieces),
            sum(piece.size for piece in pieces),
            any(piece.has_choices for piece in pieces),
        )

    def atom(self) -> _Piece:
        cursor = self.cursor
        if (sign := cursor.peek()) in "?*+{":
            remedy = "put what it repeats before it, or a backslash for the sign itself"
            raise cursor.error("a quantifier has nothing to repeat", remedy, cursor.at)
        if anchor := cursor.read(_ANCHOR):
            return _leaf(f"(?:{_anchor(anchor[0], cursor.flags)})", 0, 0)
        if reference := cursor.read(_REFERENCE):
            return _leaf(self.reference(reference), 0, math.inf)
        if cursor.take(r"\R"):
            return _leaf(r"(?:\r\n|[\n-\r\x85\u2028\u2029])", 1, 2)
        if cursor.take(r"\X"):
            return replace(_leaf(r"\X", 1, math.inf), has_choices=True)
        if sign != ".":
            return _leaf(read_character(cursor), 1, 1)
        cursor.at += 1
        if "s" in cursor.flags:
            return _leaf("(?s:.)", 1, 1)
        return _leaf("." if "d" in cursor.flags else f"[^{_BREAK}]", 1, 1)

    def reference(self, found: re.Match[str]) -> str:
        cursor = self.cursor
        number = int(found[1]) if found[1] else self.names.get(found[2], 0)
        # Further digits belong to the number only while it names a group.
        while found[1] and "0" <= (digit := cursor.peek()) <= "9":
            if number * 10 + int(digit) > self.groups:
                break
            number = number * 10 + int(digit)
            cursor.at += 1
        if number not in self.closed_groups:
            cause = "a back reference names no group that ends before it"
            raise cursor.error(cause, "refer to an earlier group", found.start())
        if "i" not in cursor.flags:
            return rf"\g<{number}>"
        # The library cannot ignore the case of ASCII letters alone in a back reference.
        if "u" not in cursor.flags and _BEYOND_ASCII.search(self.closed_groups[number]):
            cause = "under (?i), a back reference is supported only to a group of ASCII characters"
            raise cursor.error(
                cause, "use (?iu), which ignores case in any alphabet", found.start()
            )
        return rf"(?i-f:\g<{number}>)"

    def group(self, depth: int) -> _Piece | None:
        """A group, or nothing for flags that hold to the end of the enclosing one."""
        cursor = self.cursor
        start, outer_flags, outer_behind = cursor.at, cursor.flags, self.behind
        cursor.at += 1
        cursor.peek()
        if flags := cursor.read(_FLAGS):
            cursor.flags = (outer_flags | _implied(flags[1])) - _implied(flags[2] or "")
            if flags[3] == ")":
                return None
        opening, number = ("(?:", 0) if flags else self.opening(start)
        groups_before = self.groups
        looks_behind, looks_ahead = opening in ("(?<=", "(?<!"), opening in ("(?=", "(?!")
        self.behind = looks_behind or (outer_behind and not looks_ahead)
        body = self.alternatives(depth + 1)
        if not cursor.take(")"):
            raise cursor.error("a group is not closed", r"add a ), or write \( for the sign", start)
        cursor.flags, self.behind = outer_flags, outer_behind
        if number:
            self.closed_groups[number] = body.text
        if looks_behind:
            self.check_look_behind(body, self.groups > groups_before, start)
        group = replace(body, text=f"{opening}{body.text})", size=body.size + (10 if number else 2))
        return _Piece(group.text, 0, 0, group.size) if looks_behind or looks_ahead else group

    def opening(self, start: int) -> tuple[str, int]:
        """How a group opens, and its number if it captures."""
        cursor = self.cursor
        kind = cursor.read(_GROUP_KIND)
        if not kind and cursor.peek() == "?":
            remedy = "use (?:, (?<name>, (?=, (?!, (?<=, (?<!, (?> or the flags i, d, m, s, u, x, U"
            raise cursor.error("a kind of group is unknown or not supported", remedy, start)
        if kind and not kind[1]:
            if kind[0] == "?>":
                self.refuse_behind("an atomic group", start)
            return f"({kind[0]}", 0
        self.groups += 1
        if not kind:
            return "(", self.groups
        if self.names.setdefault(kind[1], self.groups) != self.groups:
            raise cursor.error("two groups have the same name", "rename one", start)
        return f"(?P<{kind[1]}>", self.groups

    def repeated(self, piece: _Piece, *, is_group: bool) -> _Piece:
        cursor = self.cursor
        if cursor.peek() not in ("?", "*", "+", "{"):
            return piece
        start = cursor.at
        fewest, most = self.counts()
        mode = "?" if cursor.take("?") else "+" if cursor.take("+") else ""
        is_optional_group = is_group and (fewest, most) == (0, 1) and mode != "+"
        if mode == "+":
            self.refuse_behind("a possessive quantifier", start)
        if not (mode or piece.longest or piece.has_choices or is_optional_group):
            most = fewest  # Java drops a further repetition that is always empty, captures and all
        text = piece.text
        if piece.has_choices and not is_optional_group:
            self.refuse_behind("a repeated group that holds a choice", start)
        # Java never goes back into a repetition that is possessive, or that holds only \R to vary.
        is_settled = mode == "+" or not (piece.has_choices or is_optional_group)
        if is_settled and (piece.has_choices or piece.shortest != piece.longest):
            self.refuse_behind("a repeat of varying length", start)
            text = f"(?>{text})"
        return _Piece(
            f"{text}{{{fewest},{'' if most == math.inf else most}}}{mode}",
            piece.shortest * fewest,
            piece.longest * most if piece.longest and most else 0,
            piece.size * (fewest + 1) + 2,
            piece.has_choices or fewest != most,
        )

    def counts(self) -> tuple[int, float]:
        cursor = self.cursor
        start = cursor.at
        remedy = r"write it like {2}, {2,} or {2,5}, or write \{ for the sign"
        if not (found := cursor.read(_QUANTIFIER)):
            raise cursor.error("a count is malformed", remedy, start)
        if found[0] in _SIGNS:
            return _SIGNS[found[0]]
        fewest = int(found[1])
        most = int(found[3] or _LARGEST_COUNT) if found[2] else fewest
        if not fewest <= most <= _LARGEST_COUNT:
            raise cursor.error("a count runs backwards or is too large", remedy, start)
        return fewest, math.inf if most == _LARGEST_COUNT else most

    # Java tries a look-behind forwards from each possible start, and the library backwards from
    # its end. What would show the difference is refused.

    def refuse_behind(self, what: str, at: int) -> None:
        if self.behind:
            cause = f"{what} is not supported in a look-behind"
            raise self.cursor.error(cause, "move it out, or write its cases out with |", at)

    def check_look_behind(self, body: _Piece, captures: bool, start: int) -> None:
        if body.longest > _LARGEST_COUNT:
            remedy = "give each repeat in it a limit, such as {0,100}, and use no back reference"
            raise self.cursor.error("a look-behind has no greatest length", remedy, start)
        if captures and (body.shortest != body.longest or "){" in body.text):
            cause = "a capturing group is not supported in a look-behind that varies or repeats"
            raise self.cursor.error(cause, "open that group with (?: instead", start)


def _leaf(text: str, shortest: float, longest: float) -> _Piece:
    return _Piece(text, shortest, longest, 1 + len(text) // 4)


def _implied(flags: str) -> frozenset[str]:
    return frozenset(flags.replace("U", "Uu"))


def _anchor(sign: str, flags: frozenset[str]) -> str:
    unix = "d" in flags
    if sign == "^" and "m" in flags:
        return r"(?<![^\n])(?!\Z)" if unix else rf"(?<![^{_BREAK}])(?!\Z|{_INSIDE_CRLF})"
    if sign == "$" and "m" in flags:
        return r"(?![^\n])" if unix else rf"(?![^{_BREAK}]|{_INSIDE_CRLF})"
    if sign in ("$", r"\Z"):
        return r"(?=\n?\Z)" if unix else rf"\Z|(?=(?:\r\n|[{_BREAK}])\Z)(?!{_INSIDE_CRLF})"
    if sign in (r"\b", r"\B"):
        return _word_boundary(flags) if sign == r"\b" else f"(?!{_word_boundary(flags)})"
    return {"^": r"\A", r"\z": r"\Z"}.get(sign, sign)


def _word_boundary(flags: frozenset[str]) -> str:
    if "U" in flags:
        word = f"[{properties.shorthand('w', flags)}]"
        return f"(?<={word})(?!{word})|(?<!{word})(?={word})"
    starts = f"(?=[_{_LETTER}])(?<!_|{_AFTER_LETTER})"
    ends = rf"(?![_{_LETTER}])(?:(?<=_)|(?!\p{{gc=Mn}})(?<={_AFTER_LETTER}))"
    return f"{starts}|{ends}"
