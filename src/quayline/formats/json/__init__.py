"""JSON as RFC 8259 defines it, kept just as it was written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated

from quayline.declarations import Checked
from quayline.formats.json import templates
from quayline.formats.json.document_text import Stream, members_or_whole
from quayline.formats.json.message import JsonMessage
from quayline.formats.json.paths import compile_path
from quayline.formats.json.splitting import ArrayItems, Documents, compile_split
from quayline.formats.textual import TextFormat, TextOptions


@dataclass(frozen=True, kw_only=True)
class JsonOptions(TextOptions):
    split_by: Annotated[str, Checked(compile_split)] | None = None
    """The path of an array whose items are the messages, such as / or /entry. By default each
    document is one."""


class Json(TextFormat[JsonOptions]):
    name = "json"
    extension = "json"
    options_type = JsonOptions

    def parse_text(self, text: str) -> JsonMessage:
        return JsonMessage(self, text)

    def create(self) -> JsonMessage:
        return JsonMessage(self, "{}")

    def check_path(self, path: str) -> None:
        compile_path(path)

    def escape(self, value: str, before: str) -> str:
        return templates.escape(value, before)

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        return members_or_whole(self, chunks, self.encoding_of(""), self._members)

    def _members(self, stream: Stream) -> Iterator[str]:
        if self.options.split_by is None:
            return Documents(stream).members()
        return ArrayItems(stream, compile_split(self.options.split_by)).members()
