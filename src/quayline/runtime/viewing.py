"""What a person sees of a message: a level of its tree, a path's matches, its changes."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from itertools import islice

from quayline.declarations import Declared
from quayline.errors import LimitError, QuaylineError
from quayline.formats import Message
from quayline.formats.differences import differences
from quayline.formats.hl7 import dictionary
from quayline.formats.tree import TreeNode, printable
from quayline.garbage import without_collecting
from quayline.runtime.lookups import find_nodes
from quayline.runtime.open_tree import open_tree
from quayline.runtime.specimens import Specimen

MOST_CHANGES = 200
LONGEST_VALUE = 2000
_LONGEST_TO_LOOK_INTO = 10_000


@dataclass(frozen=True, kw_only=True)
class ShownNode(Declared):
    path: str
    """Names this node alone."""
    general_path: str
    """The path without instances."""
    label: str
    name: str | None = None
    """What HL7 calls it."""
    value: str
    """Its first 2,000 characters."""
    length: int
    has_children: bool


@dataclass(frozen=True, kw_only=True)
class Branch(Declared):
    nodes: list[ShownNode]
    total: int
    fault: str | None = None
    """Why the message cannot be parsed."""


@without_collecting()
def branch(specimen: Specimen, path: str, offset: int, limit: int) -> Branch:
    if not specimen.body:
        return Branch(nodes=[], total=0)
    try:
        tree = open_tree(specimen)
        children, total = tree.page(path, slice(offset, offset + limit))
    except QuaylineError as error:
        return Branch(nodes=[], total=0, fault=_fault(error))
    namer = _namer(tree.message)
    return Branch(nodes=[_shown(each, namer) for each in children], total=total)


def _shown(node: TreeNode, namer: Callable[[str], str | None]) -> ShownNode:
    # Opening each long branch to see whether it is one would read the whole message.
    is_long_branch = len(node.text) > _LONGEST_TO_LOOK_INTO and node.is_sequence
    return ShownNode(
        path=printable(node.path),
        general_path=printable(node.general_path),
        label=printable(node.name),
        name=namer(node.general_path),
        value=_cut(node.value),
        length=len(node.value),
        has_children=is_long_branch or node.has_children,
    )


@dataclass(frozen=True, kw_only=True)
class PathReading(Declared):
    valid: bool
    reason: str | None = None
    name: str | None = None
    """What HL7 calls it."""
    count: int = 0
    values: tuple[str, ...] = ()
    """The first 30, as getNode reads them."""


def read_path(specimen: Specimen, path: str) -> PathReading:
    try:
        count, values = find_nodes(specimen.format, specimen.to_bytes(), path)
    except QuaylineError as error:
        return PathReading(valid=False, reason=_fault(error))
    name = dictionary.name_of(path) if specimen.format.name == "hl7" else None
    return PathReading(valid=True, name=name, count=count, values=tuple(map(_cut, values)))


@dataclass(frozen=True, kw_only=True)
class ShownChange(Declared):
    kind: str
    """changed, added, removed, layout (only the spelling differs) or format."""
    path: str
    name: str | None = None
    before: str | None = None
    after: str | None = None


@dataclass(frozen=True, kw_only=True)
class Comparison(Declared):
    changes: list[ShownChange]
    """The first 200."""
    truncated: bool = False
    fault: str | None = None
    """Why one of them cannot be parsed."""


@without_collecting()
def compare(before: Specimen, after: Specimen) -> Comparison:
    try:
        old, new = before.parsed(), after.parsed()
        found = list(islice(differences(old, new), MOST_CHANGES + 1))
    except QuaylineError as error:
        return Comparison(changes=[], fault=_fault(error))
    namer = _namer(new)
    changes = [
        ShownChange(
            kind=each.kind,
            path=printable(each.path),
            name=namer(each.general_path),
            before=each.before and _cut(each.before),
            after=each.after and _cut(each.after),
        )
        for each in found[:MOST_CHANGES]
    ]
    return Comparison(changes=changes, truncated=len(found) > MOST_CHANGES)


def _namer(message: Message) -> Callable[[str], str | None]:
    if message.format.name != "hl7":
        return lambda _: None
    version = ""
    with suppress(QuaylineError):
        version = message.get_value("MSH-12.1").strip()
    return cache(lambda path: dictionary.name_of(path, version))


def _cut(value: str) -> str:
    return printable(value[:LONGEST_VALUE])


def _fault(error: QuaylineError) -> str:
    if isinstance(error, LimitError):
        raise error
    return printable(error.describe(with_data=True))
