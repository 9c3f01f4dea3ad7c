"""A script's text as lines, and as a tree from a parser that reads on after an error."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

PROMISE_MARK = "?.__dropped"
"""Stands after a call whose result is not used. No column counts it."""


def with_plain_line_ends(script: str) -> str:
    """JavaScript reads all three kinds alike."""
    return script.replace("\r\n", "\n").replace("\r", "\n")


def column_in(line: str, byte_column: int) -> int:
    """The parsers count bytes, and people count characters."""
    before = line.encode(errors="replace")[: max(byte_column - 1, 0)].decode(errors="ignore")
    return len(before.replace(PROMISE_MARK, "")) + 1


def end_of(text: str) -> tuple[int, int]:
    """The line and column that follow it."""
    return text.count("\n") + 1, len(text) - text.rfind("\n")


def as_bytes(script: str) -> bytes:
    return with_plain_line_ends(script).encode(errors="replace")


def syntax_tree(script: str) -> "Node":
    """Over a long text with many errors, this can take all the memory there is."""
    return _parser().parse(as_bytes(script)).root_node


@cache
def _parser() -> "Parser":
    import tree_sitter_javascript  # late: most scripts need no more than the engine's own check
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_javascript.language()))


def every_node(top: "Node") -> Iterator["Node"]:
    """In the script's order."""
    waiting = [top]
    while waiting:
        yield (node := waiting.pop())
        waiting += reversed(node.named_children)


def text_of(node: "Node") -> str:
    return (node.text or b"").decode()
