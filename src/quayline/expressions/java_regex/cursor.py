"""A place in a pattern and the flags in force there, with quoting and comments dealt with."""

import re

from quayline.errors import ExpressionError, LimitError

_QUOTE_OR_CHARACTER = re.compile(r"\\Q(.*?)(?:\\E|\Z)|\\?.", re.DOTALL)
_COMMENTS = re.compile(r"(?:[ \t-\r]|#[^\0\n\r\x85\u2028\u2029]*)*")
_UNIX_COMMENTS = re.compile(r"(?:[ \t-\r]|#[^\0\n]*)*")
_DEEPEST = 40


class Cursor:
    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self.text, self._columns = _without_quoting(pattern)
        self.at = 0
        self.flags: frozenset[str] = frozenset()

    def peek(self) -> str:
        """The next character that is not part of a comment, or nothing at the end."""
        if "x" in self.flags:
            self.read(_UNIX_COMMENTS if "d" in self.flags else _COMMENTS)
        return self.text[self.at : self.at + 1]

    def take(self, mark: str) -> bool:
        self.peek()
        found = self.text.startswith(mark, self.at)
        self.at += len(mark) * found
        return found

    def read(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.text, self.at):
            self.at = found.end()
        return found

    def error(self, cause: str, remedy: str, at: int) -> ExpressionError:
        return ExpressionError(cause, place=self._place(at), remedy=remedy, data=self.pattern)

    def past_limit(self, cause: str, remedy: str, at: int) -> LimitError:
        return LimitError(cause, place=self._place(at), remedy=remedy, data=self.pattern)

    def check_depth(self, depth: int) -> None:
        if depth > _DEEPEST:
            cause = f"the regular expression is nested more than {_DEEPEST} deep"
            raise self.past_limit(cause, "flatten it", self.at)

    def _place(self, at: int) -> str:
        return f"column {self._columns[at]}"


def _without_quoting(pattern: str) -> tuple[str, list[int]]:
    """The pattern with `\\Q..\\E` spelt as escapes, and the column of each character."""
    parts: list[tuple[int, str]] = []
    for found in _QUOTE_OR_CHARACTER.finditer(pattern):
        if found[1] is None:
            parts.append((found.start(), found[0]))
        else:
            parts.extend(enumerate(map(_escaped, found[1]), found.start(1)))
    columns = [at + 1 for at, part in parts for _ in part]
    return "".join(part for _, part in parts), [*columns, len(pattern) + 1]


def _escaped(character: str) -> str:
    if character.isascii() and character.isalnum():
        return f"\\x{ord(character):02x}"
    return f"\\{character}"
