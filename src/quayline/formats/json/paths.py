"""JSON node paths, such as `/entry/[status!=deleted]/id`, and the nodes that they select."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from quayline.errors import PathError
from quayline.formats.base import WHOLE
from quayline.formats.filters import compares
from quayline.formats.json import syntax
from quayline.formats.json.tree import Node
from quayline.formats.path_errors import path_needs

_MOST_STEPS = 2000
_NAME = re.compile(rf'{syntax.STRING}|[^/\[\]"]++')
_KEY = re.compile(rf'{syntax.STRING}|(?:[^/\[\]"=!*^<>]|[!*^](?!=))++')
_POSITION = re.compile(r"[1-9][0-9]{0,8}(?=\])")
_OPERATOR = re.compile(r"[!*^]?=(?!=)")
_WANTED = re.compile(r""" *+(?:"([^"]*+)"|'([^']*+)') *+(?=\])|(?! *["'])([^\]]*+)""")


@dataclass(frozen=True)
class Member:
    name: str | None
    """None stands for every member."""


@dataclass(frozen=True)
class Filter:
    key: tuple[Member, ...]
    operator: str
    wanted: str

    def passes(self, node: Node) -> bool:
        values = [match.node.value() for match in select(Match(node, node, 0), self.key)]
        return compares(values, self.operator, self.wanted)


@dataclass(frozen=True)
class Items:
    filters: tuple[Filter, ...] = ()
    position: int | None = None

    def passing(self, array: Node) -> list[Node]:
        items = array.contents.children
        for each in self.filters:
            items = [item for item in items if each.passes(item)]
        return items


Step = Member | Items


class Match(NamedTuple):
    node: Node
    parent: Node
    depth: int
    """How many containers are round the node."""


def select(start: Match, steps: tuple[Step, ...]) -> Iterator[Match]:
    """Each match in order, found only when it is asked for."""
    due = [(iter([start.node]), start.parent, start.depth, 0)]
    while due:
        nodes, parent, depth, taken = due[-1]
        node = next(nodes, None)
        if node is None:
            due.pop()
        elif taken == len(steps):
            yield Match(node, parent, depth)
        elif node.kind == "[" and isinstance(steps[taken], Member):
            due.append((iter(node.contents.children), node, depth + 1, taken))
        else:
            due.append((iter(children(node, steps[taken])), node, depth + 1, taken + 1))


def children(node: Node, step: Step) -> list[Node]:
    if node.kind != bracket_for(step):
        return []
    if isinstance(step, Items):
        items = step.passing(node)
        return items[step.position - 1 : step.position] if step.position else items
    if step.name is None:
        return node.contents.children
    member = node.contents.named(step.name)
    return [member] if member else []


def bracket_for(step: Step) -> str:
    return "[" if isinstance(step, Items) else "{"


@lru_cache(maxsize=1024)
def compile_path(path: str) -> tuple[Step, ...]:
    return () if path == WHOLE else _PathReader(path).steps()


class _PathReader:
    def __init__(self, path: str) -> None:
        self.path, self.at = path, 0

    def steps(self) -> tuple[Step, ...]:
        steps: list[Step] = []
        while self.at < len(self.path) or not steps:
            if len(steps) >= _MOST_STEPS:
                raise self._needs("to end")
            if not self._skip("/"):
                raise self._needs("a slash")
            if not self.path.startswith("[", self.at):
                steps.append(self._member(_NAME, "a name or [position]"))
            while self.path.startswith("[", self.at):
                steps.append(self._items())
        return tuple(steps)

    def _member(self, pattern: re.Pattern[str], what: str) -> Member:
        found = pattern.match(self.path, self.at)
        if not found or not (name := found[0].strip()):
            raise self._needs(what)
        try:
            member = Member(syntax.unquote(name) if name[0] == '"' else name)
        except ValueError:
            raise self._needs("a name with only the escapes of JSON") from None
        self.at = found.end()
        return Member(None) if name == "*" else member

    def _items(self) -> Items:
        filters: list[Filter] = []
        while self._skip("["):
            if self._skip("]"):
                break
            if position := _POSITION.match(self.path, self.at):
                self.at = position.end() + 1
                return Items(tuple(filters), int(position[0]))
            filters.append(self._filter())
        return Items(tuple(filters))

    def _filter(self) -> Filter:
        start, what = self.at, "a position from 1, or a filter such as [use=home],"
        self._skip("@")
        key = [self._member(_KEY, what)]
        while self._skip("/"):
            key.append(self._member(_KEY, "a name"))
        if not (comparison := _OPERATOR.match(self.path, self.at)):
            self.at = start
            raise self._needs(what)
        self.at = comparison.end()
        if not (wanted := _WANTED.match(self.path, self.at)):
            raise self._needs("a value whose quotes close just before ]")
        self.at = wanted.end()
        if not self._skip("]"):
            raise self._needs("]")
        text = wanted[1] or wanted[2] or (wanted[3] or "").strip()
        return Filter(() if key == [Member(".")] else tuple(key), comparison[0], text)

    def _skip(self, mark: str) -> bool:
        found = self.path.startswith(mark, self.at)
        self.at += found
        return found

    def _needs(self, what: str) -> PathError:
        return path_needs(what, self.path, self.at, "/name/[1]/family")
