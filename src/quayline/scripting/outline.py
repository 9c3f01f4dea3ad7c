"""Reads a script's structure without running it: what it declares, and what it refers to."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from quayline.errors import InvalidError
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.tree import (
    PROMISE_MARK,
    as_bytes,
    column_in,
    every_node,
    syntax_tree,
    text_of,
    with_plain_line_ends,
)

_DECLARATIONS = ("function_declaration", "generator_function_declaration", "class_declaration")
_VARIABLES = ("lexical_declaration", "variable_declaration")
_FIXED_START = re.compile(r"""['"`]([^'"`\\$]*)""")
_REFERRING = {
    function.full_name: (position, parameter.refers_to)
    for function in FUNCTIONS
    for position, parameter in enumerate(function.parameters)
    if parameter.refers_to
}


class Reference(NamedTuple):
    check: str
    id: str | None
    """None if the script computes it."""
    line: int


@lru_cache(maxsize=256)
def declared_names(script: str) -> tuple[str, ...]:
    """The functions, classes and variables at the top level."""
    names = []
    for statement in syntax_tree(script).named_children:
        if statement.type == "return_statement":
            place = f"line {statement.start_point.row + 1}"
            raise InvalidError(
                "return stands outside any function", place=place, remedy="remove it"
            )
        holders = statement.named_children if statement.type in _VARIABLES else []
        for holder in [statement] if statement.type in _DECLARATIONS else holders:
            if (name := holder.child_by_field_name("name")) and name.type == "identifier":
                names.append(text_of(name))
    return tuple(dict.fromkeys(names))


def references(script: str) -> Iterator[Reference]:
    """The saved objects that calls name."""
    if not any(name.partition(".")[2] in script for name in _REFERRING):
        return
    for node in every_node(syntax_tree(script)):
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        if callee is None or callee.end_byte - callee.start_byte > 100:
            continue
        position, check = _REFERRING.get(text_of(callee), (0, ""))
        given = [each for each in node.named_children[-1].named_children if each.type != "comment"]
        if check and position < len(given):
            argument = given[position]
            name = text_of(argument)[1:-1] if argument.type == "string" else None
            yield Reference(check, name, argument.start_point.row + 1)


@lru_cache(maxsize=256)
def _plain_throws(script: str) -> tuple[tuple[str, tuple[int, int]], ...]:
    """Each throw of what is no new object: the text that it starts with, and its place."""
    found = []
    lines = with_plain_line_ends(script).split("\n")
    for node in every_node(syntax_tree(script)) if "throw" in script else ():
        if node.type == "throw_statement" and node.named_children[0].type != "new_expression":
            start = _FIXED_START.match(text_of(node.named_children[0]))
            row, column = node.start_point
            found.append((start[1] if start else "", (row + 1, column_in(lines[row], column + 1))))
    return tuple(found)


def place_of_throw(script: str, published: list[str], text: str) -> tuple[int, int] | None:
    """Thrown text has no stack. Its place is known if only one statement can have thrown it."""
    own, *others = (
        [place for start, place in _plain_throws(each) if text.startswith(start)]
        for each in (script, *published)
    )
    return own[0] if len(own) == 1 and not any(others) else None


def with_dropped_promises_marked(script: str) -> str:
    """The engine does not report a promise that fails unwatched, so each is handed to fresh.js."""
    text = as_bytes(script)
    statements = (
        each for each in every_node(syntax_tree(script)) if each.type == "expression_statement"
    )
    ends = sorted(
        each.children[0].end_byte
        for each in statements
        if each.children[0].type == "call_expression"
    )
    return PROMISE_MARK.join(
        text[start:end].decode() for start, end in pairwise([0, *ends, len(text)])
    )
