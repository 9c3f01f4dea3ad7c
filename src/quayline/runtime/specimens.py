"""A message that a person reads or corrects. All that parses it runs in a runner."""

import base64
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from quayline.declarations import Declared
from quayline.errors import QuaylineError
from quayline.formats import Format, Message
from quayline.formats.textual import TextFormat
from quayline.formats.tree import printable


@dataclass(frozen=True, kw_only=True)
class NodeEdit(Declared):
    path: str
    value: str | None = field(default=None, repr=False)
    """Plain text, as setValue takes it. Without one, the node is removed."""


@dataclass(frozen=True, repr=False)
class Specimen:
    format: Format[Any]
    body: bytes | str
    """Text is as `Format.from_sample` takes it."""
    edits: tuple[NodeEdit, ...] = ()

    def parsed(self) -> Message:
        if isinstance(self.body, str) and isinstance(self.format, TextFormat):
            # A test step's message may hold characters that the channel's own set cannot.
            self.format.limits.check_size(len(self.body))
            message: Message = self.format.parse_text(self.body)
        else:
            message = self.format.parse(self._unedited())
        for edit in self.edits:
            if edit.value is None:
                message.remove(edit.path, every=False)
            else:
                message.set_value(edit.path, edit.value)
        return message

    def to_bytes(self) -> bytes:
        return self.parsed().to_bytes() if self.edits else self._unedited()

    def _unedited(self) -> bytes:
        return self.format.from_sample(self.body) if isinstance(self.body, str) else self.body


def as_stored(specimen: Specimen) -> bytes:
    """With its edits made. A sample that is kept as text stays text."""
    if isinstance(specimen.body, bytes):
        return specimen.to_bytes()
    return raw(specimen, None).text.encode()


@dataclass(frozen=True, kw_only=True)
class Raw(Declared):
    text: str = field(repr=False)
    characters: int
    """Of the whole text."""
    format: str
    encoding: str
    """text, base64 or dicom_json."""
    is_exact: bool
    """Whether the whole text would give the same message back."""


def raw(specimen: Specimen, most: int | None) -> Raw:
    text, encoding, is_exact = _spelled(specimen)
    return Raw(
        text=text[:most],
        characters=len(text),
        format=specimen.format.name,
        encoding=encoding,
        is_exact=is_exact,
    )


def _spelled(specimen: Specimen) -> tuple[str, str, bool]:
    own = specimen.format
    if isinstance(specimen.body, str) and not specimen.edits:
        return specimen.body, own.sample_encoding, True
    data = specimen.to_bytes()
    with suppress(QuaylineError):
        # DICOM JSON leaves the pixels out.
        return own.to_sample(data), own.sample_encoding, own.sample_encoding != "dicom_json"
    with suppress(QuaylineError):
        if isinstance(own, TextFormat):
            return printable(own.decode(data)), "text", False
    return base64.b64encode(data).decode(), "base64", False
