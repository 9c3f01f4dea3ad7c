"""Reads a script's structure without running it: what it declares, and what it refers to."""

from collections.abc import Iterator
from functools import cache, lru_cache
from typing import TYPE_CHECKING, NamedTuple

from quayline.errors import InvalidError
from quayline.scripting.api import FUNCTIONS

if TYPE_CHECKING:
    from tree_sitter import Node, Parser

_DECLARATIONS = ("function_declaration", "generator_function_declaration", "class_declaration")
_VARIABLES = ("lexical_declaration", "variable_declaration")
_REFERRING = {
    f"{function.object}.{function.name}": (position, parameter.refers_to)
    for function in FUNCTIONS
    for position, parameter in enumerate(function.parameters)
    if parameter.refers_to
}


class Reference(NamedTuple):
    check: str
    id: str | None
    """None if the script computes it."""
    line: int


def syntax_tree(script: str) -> "Node":
    return _parser().parse(script.encode(errors="replace")).root_node


@cache
def _parser() -> "Parser":
    import tree_sitter_javascript  # late: most scripts need no more than the engine's own check
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_javascript.language()))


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
                names.append(_text(name))
    return tuple(dict.fromkeys(names))


def references(script: str) -> Iterator[Reference]:
    """The saved objects that calls name."""
    if not any(name.partition(".")[2] in script for name in _REFERRING):
        return
    waiting = [syntax_tree(script)]
    while waiting:
        node = waiting.pop()
        waiting += reversed(node.named_children)
        callee = node.child_by_field_name("function") if node.type == "call_expression" else None
        if callee is None or callee.end_byte - callee.start_byte > 100:
            continue
        position, check = _REFERRING.get(_text(callee), (0, ""))
        given = [each for each in node.named_children[-1].named_children if each.type != "comment"]
        if check and position < len(given):
            argument = given[position]
            name = _text(argument)[1:-1] if argument.type == "string" else None
            yield Reference(check, name, argument.start_point.row + 1)


def _text(node: "Node") -> str:
    return (node.text or b"").decode()
