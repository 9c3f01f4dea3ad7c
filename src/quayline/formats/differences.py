"""How two messages differ, field by field."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal

from quayline.formats.alignment import Pair, align, unlike_parts
from quayline.formats.base import WHOLE, Message
from quayline.formats.tree import TreeNode, printable


@dataclass(frozen=True, slots=True)
class Difference:
    kind: Literal["changed", "added", "removed", "layout", "format"]
    """`layout` is for bytes that differ though no node does, as when trailing empties go."""
    path: str
    """In the second message, or in the first for what only that has."""
    general_path: str
    """The path without instances, by which differences can be counted."""
    before: str | None = field(repr=False)
    after: str | None = field(repr=False)


def differences(
    before: Message, after: Message, ignore: Iterable[str] = ()
) -> Iterator[Difference]:
    """In the messages' order. Raises `PathError` or `NodeError` for a bad path to ignore."""
    if before.format.name != after.format.name:
        yield Difference("format", WHOLE, WHOLE, before.format.name, after.format.name)
        return
    if paths := list(ignore):
        before, after = _without(before, paths), _without(after, paths)
    if before.to_bytes() == after.to_bytes():
        return
    found_any = False
    for difference in _between(before.tree(), after.tree()):
        found_any = True
        yield difference
    if not found_any:
        yield Difference("layout", WHOLE, WHOLE, None, None)


def _without(message: Message, paths: list[str]) -> Message:
    message = message.copy()
    for path in paths:
        message.blank_out(path)
    return message


def _between(before: TreeNode, after: TreeNode) -> Iterator[Difference]:
    """Nesting may go deeper than Python's stack does."""
    due: list[Iterator[Pair]] = [iter([(before, after)])]
    while due:
        old, new = next(due[-1], (None, None))
        if old and new:
            if old.text == new.text and old is not before:
                continue
            if (children := _paired_children(old, new)) is None:
                yield _changed(old, new)
            else:
                due.append(children)
        elif old:
            yield Difference("removed", old.path, old.general_path, printable(old.value), None)
        elif new:
            yield Difference("added", new.path, new.general_path, None, printable(new.value))
        else:
            due.pop()


def _paired_children(old: TreeNode, new: TreeNode) -> Iterator[Pair] | None:
    """None if the two can only be compared as wholes."""
    if old.is_undivided and new.is_undivided:
        return None
    if old.listing and new.listing:
        old_part, new_part = unlike_parts(old.listing.texts(), new.listing.texts())
        return align(old.listing.nodes(old_part), new.listing.nodes(new_part))
    if old.opener_beside and new.opener_beside and old.name == new.name:
        return _by_name(old.opener_beside(new.text), new.opener_beside(old.text))
    if old.opener and new.opener and old.kind == new.kind:
        return (align if new.is_sequence else _by_name)(old.opener(), new.opener())
    return None


def _by_name(old: list[TreeNode], new: list[TreeNode]) -> Iterator[Pair]:
    unpaired = {each.name: each for each in new}
    for each in old:
        yield each, unpaired.pop(each.name, None)
    yield from ((None, each) for each in unpaired.values())


def _changed(old: TreeNode, new: TreeNode) -> Difference:
    """A lone component goes by its field's path, so the other side may have the exact one."""
    named = old if len(old.general_path) > len(new.general_path) else new
    shown = (old.text, new.text) if old.value == new.value else (old.value, new.value)
    return Difference("changed", named.path, named.general_path, *map(printable, shown))
