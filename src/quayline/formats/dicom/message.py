"""A DICOM file or data set as a message."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Any

from quayline.errors import NodeError
from quayline.formats.base import Format, Message, from_base64
from quayline.formats.dicom import editing, nodes, parts
from quayline.formats.dicom.character_sets import label_for
from quayline.formats.dicom.dictionary import META_GROUP, TRANSFER_SYNTAX
from quayline.formats.dicom.elements import Element, new_element
from quayline.formats.dicom.files import File, read_file
from quayline.formats.dicom.paths import Step, compile_path, matches
from quayline.formats.dicom.recoding import relabelling
from quayline.formats.dicom.scopes import Scope
from quayline.formats.tree import TreeNode, root

_DIRECTORY_RECORDS = 0x00041220
_REPEATED_IN_META = {0x00080016: 0x00020002, 0x00080018: 0x00020003}
"""The SOP class and instance."""


class DicomMessage(Message):
    def __init__(self, message_format: Format[Any], file: File, received: bytes | None) -> None:
        self.format = message_format
        self.file = file
        self._unedited = received

    def to_bytes(self, encoding: str | None = None) -> bytes:
        data = self._unedited or self.file.to_bytes()
        if not encoding:
            return data
        self._check_editable(())
        file = read_file(data, self.format.limits)
        top = Scope(file.body, self.format.options.encoding)
        for scope, element in relabelling(top, label_for(encoding), strict=True, everywhere=True):
            scope.put(element)
        return file.to_bytes()

    def get_all_nodes(self, path: str) -> list[str]:
        return list(self._read(path, as_values=False))

    def get_all_values(self, path: str) -> list[str]:
        return list(self._read(path, as_values=True))

    def get_node(self, path: str) -> str:
        return next(self._read(path, as_values=False), "")

    def get_value(self, path: str) -> str:
        return next(self._read(path, as_values=True), "")

    def get_count(self, path: str) -> int:
        if not (steps := compile_path(path)):
            return 1
        return sum(nodes.count(*found, steps[-1]) for found in self._matches(steps))

    def set_value(self, path: str, value: str) -> None:
        if not (steps := compile_path(path)):
            self.set_node(path, value)
            return
        way = self._way_to(steps)
        nodes.check_value(way[-1], steps[-1], value)
        self._write(way, steps, value)

    def set_node(self, path: str, node: str) -> None:
        if steps := compile_path(path):
            self._write(self._way_to(steps), steps, node)
        else:
            vars(self).update(vars(self.format.parse(from_base64(node))))

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        if name:
            self.set_node(f"{path.rstrip('/')}/{name}", node)
            return
        steps = compile_path(path)
        if not steps or steps[-1].index is not None:
            raise NodeError("a new element needs a name", remedy="give its tag or keyword")
        found = next(self._matches(steps), None)
        last = replace(steps[-1], index=nodes.child_count(*found, steps[-1]) if found else 0)
        self._write(self._way_to(steps), (*steps[:-1], last), node)

    def insert(self, path: str, node: str, *, after: bool) -> None:
        steps = compile_path(path)
        if not steps or steps[-1].index is None:
            raise NodeError(
                "only items and values have siblings that can move", remedy="use setNode"
            )
        if not (found := next(self._holding(steps), None)):
            raise NodeError("no node matches the path", remedy="check it with checkNodeExists")
        self._check_editable(steps)
        last = replace(steps[-1], index=steps[-1].first + after)
        self._write([found[0]], (*steps[:-1], last), node, replaces=False)

    def remove(self, path: str, *, every: bool) -> None:
        if not (steps := compile_path(path)):
            raise NodeError("a message cannot be removed", remedy="use message.discard()")
        for scope, element in list(islice(self._holding(steps), None if every else 1)):
            self._check_editable(steps)
            editing.remove(scope, element, steps[-1], every=every)
            self._unedited = None

    def each_path(self, path: str) -> list[str]:
        steps = compile_path(path)
        return parts.each_path(self._top(steps), steps) if steps else [path]

    def tree(self) -> TreeNode:
        tops = [
            Scope(each, self.format.options.encoding) for each in (self.file.meta, self.file.body)
        ]
        return root(
            lambda: [node for top in tops for node in parts.element_nodes(top, "", "")],
            is_sequence=False,
        )

    def name_in_meta(self) -> None:
        """Part 10 repeats two UIDs in its meta information. A new file has yet to."""
        meta = Scope(self.file.meta, None)
        for tag, meta_tag in _REPEATED_IN_META.items():
            source = self.file.body.elements.get(tag)
            if source and meta.data_set.elements and meta_tag not in meta.data_set.elements:
                meta.put(new_element(meta_tag, "UI", meta.data_set.syntax, bytes(source.value)))

    def _top(self, steps: tuple[Step, ...]) -> Scope:
        in_meta = steps[0].tag >> 16 == META_GROUP
        return Scope(self.file.meta if in_meta else self.file.body, self.format.options.encoding)

    def _matches(self, steps: tuple[Step, ...]) -> Iterator[tuple[Scope, Element]]:
        return matches(self._top(steps), steps)

    def _holding(self, steps: tuple[Step, ...]) -> Iterator[tuple[Scope, Element]]:
        """The matches that have the item or value that the path ends in."""
        return (found for found in self._matches(steps) if nodes.count(*found, steps[-1]))

    def _read(self, path: str, *, as_values: bool) -> Iterator[str]:
        if not (steps := compile_path(path)):
            yield Format.to_sample(self.format, self.to_bytes())
            return
        for scope, element in self._matches(steps):
            yield from nodes.read(scope, element, steps[-1], as_values=as_values)

    def _way_to(self, steps: tuple[Step, ...]) -> list[Scope]:
        self._check_editable(steps)
        if steps[-1].index is not None and (found := next(self._holding(steps), None)):
            return [found[0]]
        return editing.place_for(self._top(steps), steps, self.format.limits)

    def _write(
        self, way: list[Scope], steps: tuple[Step, ...], text: str, *, replaces: bool = True
    ) -> None:
        if steps[0].tag >> 16 == META_GROUP and not (text.isascii() and len(steps) == 1):
            raise NodeError("meta information holds only ASCII values", data=text)
        editing.write(way, steps, text, self.format.limits, replaces=replaces)
        self._unedited = None
        if steps[0].tag in _REPEATED_IN_META:
            self.name_in_meta()

    def _check_editable(self, steps: tuple[Step, ...]) -> None:
        if _DIRECTORY_RECORDS in self.file.body.elements:
            cause = "a DICOMDIR cannot be changed, because its records hold byte offsets"
        elif not steps:
            return
        elif steps[0].tag == TRANSFER_SYNTAX:
            cause = "the transfer syntax cannot be changed, because nothing is converted"
        elif steps[0].tag >> 16 == META_GROUP and not self.file.meta.elements:
            cause = "a bare data set has no meta information"
        elif steps[0].tag >> 16 < META_GROUP:
            cause = "groups before 0002 belong to commands, not to data"
        elif not steps[-1].tag & 0xFFFF:
            cause = "group lengths are kept right for you"
        else:
            return
        raise NodeError(cause, remedy="leave it as it is")
