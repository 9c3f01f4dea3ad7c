"""One field's bytes on the wire, and its text."""

import re
from dataclasses import dataclass, replace

from quayline.errors import NodeError, ParseError
from quayline.formats import charsets
from quayline.formats.iso8583.definitions import FieldDefinition

CHECK_FIELDS = "check formatOptions.fields against the sender's specification"

_CLASSES = {
    "n": ("[0-9]*", "digits"),
    "x+n": ("[CD][0-9]+", "C or D, then digits"),
    "z": ("[0-9A-F:;<=>?]*", "track data"),
    "a": ("[A-Za-z ]*", "letters"),
    "an": ("[0-9A-Za-z ]*", "letters and digits"),
    "ns": (r"[ -@\[-`{-~]*", "digits and marks"),
    "ans": (r"[^\x00-\x1f\x7f]*", "printable characters"),
    "b": ("(?:[0-9A-Fa-f]{2})*", "bytes in hexadecimal"),
}
_PACKED_TRACK = ("[0-9A-F]*", "digits, with D for the separator")


@dataclass(frozen=True, slots=True)
class Field:
    """A definition, with every choice of encoding settled."""

    name: str
    definition: FieldDefinition
    packed: bool
    lengths: str
    padding: str
    encoding: str

    def end_of(self, data: bytes, start: int) -> int:
        """Where the field that starts here ends."""
        first = start + self._prefix_size()
        length = self._length(data[start:first]) if first <= len(data) else 0
        if length is None or length > self.definition.length:
            cause = f"the length of {self.name} is not a number up to {self.definition.length}"
        elif (end := first + self._size(length)) > len(data):
            cause = f"the message ends inside {self.name}"
        else:
            return end
        raise ParseError(cause, place=f"offset {start}", remedy=CHECK_FIELDS)

    def node(self, raw: bytes) -> str:
        prefix, body = raw[: self._prefix_size()], raw[self._prefix_size() :]
        if not self.packed:
            return charsets.readable(body.decode(self.encoding, "surrogateescape"))
        digits = body.hex().upper()
        if self.definition.type == "b" or len(digits) == self._length(prefix):
            return digits
        leads = self.padding == "leading0"
        if digits[0 if leads else -1] not in "0F":
            cause = "the packed digits are not padded where expected"
            raise NodeError(cause, place=self.name, remedy="set formatOptions.bcdPadding")
        return digits[1:] if leads else digits[:-1]

    def value(self, raw: bytes) -> str:
        return self.node(raw) if self.definition.length_digits else self.node(raw).rstrip(" ")

    def encode(self, text: str) -> bytes:
        """The field's bytes, once the text is checked and padded."""
        kind, longest = self.definition.type, self.definition.length
        pattern, allowed = _PACKED_TRACK if self.packed and kind == "z" else _CLASSES[kind]
        if not re.fullmatch(pattern, text):
            raise NodeError(f"the field holds only {allowed}", place=self.name, data=text)
        length = len(charsets.encode(text, self.encoding)) // (2 if kind == "b" else 1)
        if length > longest:
            cause = f"the value is longer than the field's {longest} places"
            raise NodeError(cause, place=self.name, remedy="shorten it first", data=text)
        if not self.definition.length_digits:
            text, length = self._padded(text, longest - length), longest
        return self._prefix(length) + self._body(text)

    def transcode(self, raw: bytes, encoding: str) -> bytes:
        """The same field in another character set, whatever class of text the sender put in it."""
        other = replace(self, encoding=encoding)
        length, body = self._length(raw[: self._prefix_size()]), raw[self._prefix_size() :]
        changed = body if self.packed else charsets.encode(self.node(raw), encoding)
        if len(changed) != len(body):
            return other.encode(self.value(raw))
        return other._prefix(length or 0) + changed

    def _padded(self, text: str, missing: int) -> str:
        kind = self.definition.type
        if missing and (kind == "b" or (self.packed and kind == "z") or (kind == "n" and not text)):
            cause = f"the value must fill the field's {self.definition.length} places"
            raise NodeError(cause, place=self.name, remedy="to leave a field out, remove it")
        if kind in ("n", "x+n"):
            sign = text[: kind == "x+n"]
            return sign + "0" * missing + text.removeprefix(sign)
        return text + " " * missing

    def _body(self, text: str) -> bytes:
        if not self.packed:
            return charsets.encode(text, self.encoding)
        pad = self.padding[-1] * (len(text) % 2)
        return bytes.fromhex(pad + text if self.padding == "leading0" else text + pad)

    def _size(self, length: int) -> int:
        if self.definition.type == "b":
            return length if self.packed else 2 * length
        return (length + 1) // 2 if self.packed else length

    def _prefix_size(self) -> int:
        digits = self.definition.length_digits
        return digits if self.lengths == "text" else (digits + 1) // 2

    def _length(self, prefix: bytes) -> int | None:
        if not prefix:
            return self.definition.length
        if self.lengths == "binary":
            return int.from_bytes(prefix)
        digits = prefix.hex() if self.lengths == "bcd" else prefix.decode(self.encoding, "replace")
        return int(digits) if digits.isascii() and digits.isdigit() else None

    def _prefix(self, length: int) -> bytes:
        if not (size := self._prefix_size()):
            return b""
        if self.lengths == "text":
            return f"{length:0{size}}".encode(self.encoding)
        return bytes.fromhex(f"{length:0{2 * size}{'x' if self.lengths == 'binary' else 'd'}}")
