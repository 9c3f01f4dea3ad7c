"""What the standard calls HL7's segments, fields and components, by path or by words."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Any

from quayline.errors import InvalidError, LimitError, NotFoundError, PathError, suggest
from quayline.formats.hl7.dictionary import wording
from quayline.formats.hl7.dictionary.segment_titles import SEGMENT_TITLES
from quayline.formats.hl7.syntax import Hl7Syntax

VERSIONS = (
    "2.1",
    "2.2",
    "2.3",
    "2.3.1",
    "2.4",
    "2.5",
    "2.5.1",
    "2.6",
    "2.7",
    "2.8",
    "2.8.1",
    "2.8.2",
)
MOST_RESULTS = 50

_LONGEST_SEARCH = 500
_PATH_START = re.compile(r"[A-Za-z][A-Za-z0-9]{2}(?:[-\[]|\Z)")


@dataclass(frozen=True, slots=True)
class Entry:
    path: str
    name: str
    data_type: str = ""
    """Empty for a segment, whose repetition and need also depend on the type of message."""
    repeats: bool = False
    required: bool = False
    table: str | None = None
    """The table's number, such as `0001`."""
    table_values: tuple[str, ...] = ()
    children: tuple["Entry", ...] = ()
    """One level deep: these have no children themselves."""


@dataclass(frozen=True, slots=True)
class _Node:
    entry: Entry
    parts: Any
    """hl7apy's rows for the level below."""


def describe(path: str, version: str = "2.5.1") -> Entry:
    """A segment, field, component or subcomponent. Instances, filters and groups are ignored."""
    segments = _segments(version)
    compiled = Hl7Syntax.compile_path(path)
    if not compiled.steps:
        raise NotFoundError("the whole message has no entry", remedy="name a segment, such as PID")
    tag = compiled.tag
    if tag not in segments:
        remedy = "ask the sender: each site defines its own Z segments"
        raise NotFoundError(
            f"HL7 {version} has no such segment",
            remedy=remedy if tag.startswith("Z") else suggest(tag, segments),
            data=path,
        )
    node = segments[tag]
    for position in (compiled.field, *compiled.inner) if compiled.field else ():
        node = _child(node, position, version, path)
    children = _children(node, version).values()
    return replace(node.entry, children=tuple(child.entry for child in children))


def name_of(path: str, version: str = "") -> str | None:
    """None where the standard has no name. An unknown version is read as the usual one."""
    try:
        return describe(path, version if version in VERSIONS else "2.5.1").name
    except (NotFoundError, PathError):
        return None


def search(words: str, version: str = "2.5.1") -> list[Entry]:
    """The segments, fields and components that fit the words, best first, without children."""
    if len(words) > _LONGEST_SEARCH:
        cause = f"the search is longer than {_LONGEST_SEARCH} characters"
        raise LimitError(cause, remedy="give a few words of the field's name")
    index = _index(version)
    wanted = wording.terms(words)
    ranked = [(rank, each.entry) for each in index if wanted and (rank := each.rank(wanted))]
    ranked.sort(key=lambda pair: pair[0])
    found = [*_meant(words, wanted, version), *(entry for _, entry in ranked)]
    return list({entry.path: entry for entry in found}.values())[:MOST_RESULTS]


def _meant(words: str, wanted: frozenset[str], version: str) -> Iterator[Entry]:
    """What the words name outright: as a path, or in analysts' everyday speech."""
    typed = [words.strip()] if _PATH_START.match(words.strip()) else []
    for path in (*wording.everyday_paths(wanted), *typed):
        try:
            yield replace(describe(path, version), children=())
        except (NotFoundError, PathError):
            continue


@dataclass(frozen=True, slots=True)
class _Indexed:
    entry: Entry
    own: frozenset[str]
    context: frozenset[str]
    """The words of the segment and field that it is in."""
    depth: int

    def rank(self, wanted: frozenset[str]) -> tuple[int, ...] | None:
        """Lower is better. Each word must begin a word of its name or of its context."""
        missing = wanted - self.own
        partial = missing - self.context
        words = self.own | self.context
        if not all(any(word.startswith(start) for word in words) for start in partial):
            return None
        if missing == wanted and not any(word.startswith(tuple(wanted)) for word in self.own):
            return None
        familiarity = wording.familiarity(self.entry.path[:3])
        is_uncommon, extra = familiarity == len(wording.COMMON_SEGMENTS), len(self.own - wanted)
        is_exact = self.own == wanted and self.depth < 2
        return len(partial), not is_exact, is_uncommon, self.depth > 1, extra, familiarity


@lru_cache(maxsize=3)
def _index(version: str) -> list[_Indexed]:
    def walk(node: _Node, context: frozenset[str], depth: int) -> Iterator[_Indexed]:
        own = wording.terms(node.entry.name)
        yield _Indexed(node.entry, own, context, depth)
        inner = context | own
        for child in _children(node, version).values() if depth < 2 else ():
            yield from walk(child, inner, depth + 1)

    segments = _segments(version).items()
    return [each for tag, node in segments for each in walk(node, wording.terms(tag), 0)]


def _child(node: _Node, position: int, version: str, path: str) -> _Node:
    children = _children(node, version)
    if position in children:
        return children[position]
    parent = node.entry
    if position == 1 and not children and parent.data_type not in ("", "varies"):
        # A value with no parts is its own first part, so PID-8.1 reads what PID-8 does.
        return _Node(replace(parent, path=f"{parent.path}.1", repeats=False), None)
    if parent.data_type == "varies":
        remedy = "its data type, and so its parts, are set by each message"
    elif position < max(children, default=0):
        remedy = "it is withdrawn: try an earlier version"
    else:
        remedy = f"use a position up to {max(children, default=1)}, or try a later version"
    cause = f"HL7 {version} defines nothing at this position of {parent.path}"
    raise NotFoundError(cause, remedy=remedy, data=path)


def _children(node: _Node, version: str) -> dict[int, _Node]:
    path = node.entry.path
    if path.count(".") == 2 or node.entry.data_type == "varies":
        return {}
    children = {}
    for key, (_, parts, *details, table, _), (fewest, most), _ in node.parts or ():
        # hl7apy leaves out some withdrawn fields, so a row's place is not its position.
        position = int(key.rpartition("_")[2])
        data_type, name = details[-2:]
        if data_type is None and path == "OBX":  # hl7apy gives these the names of OBX-23 to 25
            name = "RESERVED_FOR_A_LATER_VERSION"
        entry = Entry(
            path=f"{path}{'.' if '-' in path else '-'}{position}",
            name=wording.title(name),
            data_type=data_type or "WD",
            repeats=most not in (0, 1),
            required=fewest > 0,
            table=table and table.removeprefix("HL7"),
            table_values=_table_values(table, version),
        )
        children[position] = _Node(entry, parts)
    return children


@cache
def _table_values(table: str | None, version: str) -> tuple[str, ...]:
    _, values = getattr(_library(version), "TABLES", {}).get(table, ("", ()))
    return tuple(value for value in values if value != "...")


@cache
def _segments(version: str) -> dict[str, _Node]:
    segments = {}
    for tag, definition in _library(version).SEGMENTS.items():
        # One segment of version 2.1 lacks the wrapper, and withdrawn ones may lack the rows.
        rows = next(iter(definition[1:]), ()) if isinstance(definition[0], str) else definition
        if len(tag) == 3:
            segments[tag] = _Node(Entry(tag, SEGMENT_TITLES.get(tag, tag)), rows)
    return segments


def _library(version: str) -> Any:
    if version not in VERSIONS:
        raise InvalidError(
            "the dictionary has no such HL7 version",
            place="version",
            remedy=f"use one of: {', '.join(VERSIONS)}",
            data=version,
        )
    return importlib.import_module(f"hl7apy.v{version.replace('.', '_')}")  # late: it is slow
