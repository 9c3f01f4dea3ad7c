"""An X12 interchange: ISA keeps its fixed widths, and binary data keeps its stated length."""

import codecs

from quayline.errors import NodeError
from quayline.formats.delimited.interchange.message import InterchangeMessage
from quayline.formats.delimited.paths import Path
from quayline.formats.delimited.segments import Segment
from quayline.formats.x12.binary import DATA_ELEMENTS, byte_length
from quayline.formats.x12.loops import X12Outline
from quayline.formats.x12.syntax import ISA_WIDTHS, X12Syntax, isa_element


class X12Message(InterchangeMessage):
    syntax: X12Syntax
    outline_type = X12Outline

    def set_value(self, path: str, value: str) -> None:
        if not self._set_binary(path, value):
            super().set_value(path, value)

    def set_node(self, path: str, node: str) -> None:
        if not self._set_binary(path, node):
            super().set_node(path, node)

    def blank_out(self, path: str) -> None:
        if not (self.get_count(path) and self._set_binary(path, "")):
            super().blank_out(path)

    def declare_encoding(self, encoding: str) -> None:
        if codecs.lookup(encoding).name == codecs.lookup(self._encoding()).name:
            return
        for tag in DATA_ELEMENTS:
            if not all(part.isascii() for each in self.segments.named(tag) for part in each):
                cause = f"the data of a {tag} segment would change in another character set"
                raise NodeError(cause, remedy="leave the destination's encoding out")

    def _set_binary(self, path: str, data: str) -> bool:
        compiled = self._compile(path)
        if not compiled.steps or compiled.field != DATA_ELEMENTS.get(compiled.tag):
            return False
        if compiled.inner or compiled.repetition:
            raise NodeError("binary data has no parts", remedy="set the whole element")
        length = str(byte_length(data, self._encoding()))

        def fill(segment: Segment) -> None:
            index = self._open(segment, compiled)
            segment[:] = [*[*segment, ""][: index - 1], length, data]

        if found := self._find_segments(compiled.steps):
            fill(found[0])
        else:
            self._create_segment(compiled.steps, fill)
        return True

    def _is_verbatim(self, path: Path) -> bool:
        tag = path.tag
        return tag == "ISA" or path.field == DATA_ELEMENTS.get(tag)

    def _open(self, segment: Segment, path: Path) -> int:
        if len(segment) == 1:
            most = DATA_ELEMENTS.get(path.tag, -1)
            segment[:] = segment[0].split(self.syntax.field, most)
        return path.field

    def _check_settable(self, path: Path) -> None:
        super()._check_settable(path)
        tag = path.tag
        if tag in DATA_ELEMENTS:
            is_filter = tag == "BDS" and path.field == 1 and self._find_segments(path.steps)
            if not is_filter:
                raise _binary_edit(tag)

    def _add_field(self, path: Path, node: str) -> None:
        if path.tag in DATA_ELEMENTS:
            raise _binary_edit(path.tag)
        super()._add_field(path, node)

    def _new_segment(self, node: str) -> tuple[str, Segment]:
        tag = self.syntax.tag_of(node)
        if tag not in DATA_ELEMENTS:
            return super()._new_segment(node)
        end, text = self.syntax.binary.read(node + self.syntax.terminator, 0, self._encoding()) or (
            0,
            "",
        )
        if node[end:] not in ("", self.syntax.terminator):
            raise _binary_edit(tag)
        return tag, [text]

    def _fit_header(self, header: Segment, before: str) -> None:
        old = before.split(self.syntax.field)
        header[:] = self.syntax.field.join(header).split(self.syntax.field)
        if len(header) != len(ISA_WIDTHS):
            raise NodeError("ISA has exactly 16 elements")
        for number, width in enumerate(ISA_WIDTHS):
            if header[number] != old[number]:
                if len(header[number]) > width:
                    cause = f"ISA-{number} is {width} characters wide"
                    raise NodeError(cause, remedy="shorten the text", data=header[number])
                header[number] = isa_element(number, header[number])


def _binary_edit(tag: str) -> NodeError:
    cause = f"the length in a {tag} segment must be that of its data"
    return NodeError(cause, remedy=f"set {tag}-{DATA_ELEMENTS[tag]}, and the length follows")
