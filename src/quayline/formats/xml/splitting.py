"""Cuts the elements that a path names out of a stream, each as a document of its own."""

import re
from collections.abc import Iterator
from functools import lru_cache

from quayline.errors import InvalidError
from quayline.formats.json.document_text import PADDING, Stream
from quayline.formats.xml import markup

_SPLIT_PATH = re.compile(rf"/?(?:{markup.NAME}|\*)(?:/(?:{markup.NAME}|\*))*")
_OPENING = re.compile("<")
_NOT_PADDING = re.compile(f"[^{PADDING}]")
_TOKEN = re.compile(
    f"{markup.TAG}|{markup.COMMENT}|{markup.CDATA}|{markup.INSTRUCTION}|{markup.DOCTYPE}"
)
_LONGEST_NAME = 1000


def compile_split(path: str) -> tuple[str, ...]:
    """The names from the root down. A path with no slash in front starts inside the root."""
    if not _SPLIT_PATH.fullmatch(path):
        remedy = "write it like entry, /Bundle/entry or /*/*"
        raise InvalidError("a path to split by holds only names and *", remedy=remedy, data=path)
    return tuple(path[1:].split("/")) if path.startswith("/") else ("*", *path.split("/"))


class Elements:
    """Raises `ParseError` if it finds none, or if the markup round them is broken."""

    def __init__(self, stream: Stream, names: tuple[str, ...], mark: str) -> None:
        self._stream, self._names, self._mark = stream, names, mark
        self._prolog = ""
        self._open: list[tuple[str, dict[str, str]]] = []
        """The name of each element round this place, and the declarations in force inside it."""
        self._has_members = False

    def members(self) -> Iterator[str]:
        stream, at = self._stream, 0
        while True:
            start, found = stream.find(_OPENING if self._open else _NOT_PADDING, at)
            if not found:
                break
            token = self._token(start)
            at = start + len(token)
            if token[1] in "!?":
                self._note_prolog(token)
            elif token[1] == "/":
                self._close(token, start)
            elif not self._is_on_the_way(token, start):
                at = self._element_end(token, at)
            elif len(self._open) + 1 == len(self._names):
                at = self._element_end(token, at)
                self._has_members = True
                yield self._standing_alone(token, stream.peek(start, at - start))
            elif token[-2] != "/":
                in_force = self._inherited() | declarations_in(token)
                self._open.append((markup.name_of(token), in_force))
            stream.limits.check_size(at)
            if self._has_members:
                stream.take(at)
                at = 0
        if self._open or not self._has_members:
            raise stream.broken("the XML ends too soon", start)

    def _token(self, start: int) -> str:
        stream, size = self._stream, 512
        while not (found := _TOKEN.match(text := stream.peek(start, size))):
            if len(text) < size or text[0] != "<":
                raise stream.broken("the XML is not well formed, or ends too soon", start)
            stream.limits.check_size(size)
            size = min(8 * size, stream.limits.message_bytes + 1)
        return found[0]

    def _note_prolog(self, token: str) -> None:
        """A member needs the declaration for its character set, and the DTD for its entities."""
        if markup.DECLARATION.match(token):
            self._prolog = f"{token}\n"
        elif token.startswith("<!DOCTYPE") and "<!DOCTYPE" not in self._prolog:
            self._prolog += f"{token}\n"

    def _close(self, tag: str, start: int) -> None:
        if not self._open or self._open.pop()[0] != markup.name_of(tag):
            raise self._stream.broken("this end tag is not that of the open element", start)

    def _is_on_the_way(self, tag: str, start: int) -> bool:
        name = markup.name_of(tag)
        matches = self._names[len(self._open)] in ("*", name, name.partition(":")[2])
        if not matches and not self._open:
            raise self._stream.broken("the root is not the one that splitBy names", start)
        return matches

    def _element_end(self, start_tag: str, at: int) -> int:
        """Only tags of the element's own name matter, so a fault inside stays its own."""
        depth, name = int(start_tag[-2] != "/"), markup.name_of(start_tag)
        while depth:
            start, found = self._stream.find(_bounds_of(name[:_LONGEST_NAME]), at)
            if not found:
                raise self._stream.broken("the XML ends too soon", start)
            token = self._token(start)
            at = start + len(token)
            self._stream.limits.check_size(at)
            if token[1] not in "!?":
                depth += -1 if token[1] == "/" else token[-2] != "/"
        return at

    def _inherited(self) -> dict[str, str]:
        return self._open[-1][1] if self._open else {}

    def _standing_alone(self, tag: str, element: str) -> str:
        return f"{self._mark}{self._prolog}{standing_alone(tag, element, self._inherited())}"


def standing_alone(tag: str, element: str, inherited: dict[str, str]) -> str:
    """An element whose start tag also declares the namespaces that it inherited."""
    own = declarations_in(tag)
    needed = (f" {name}={uri}" for name, uri in inherited.items() if name not in own)
    return markup.with_attributes(tag, "".join(needed)) + element[len(tag) :]


@lru_cache(maxsize=256)
def _bounds_of(name: str) -> re.Pattern[str]:
    return re.compile(rf"<(?:/?{re.escape(name)}[ \t\r\n/>]|!--|!\[CDATA\[|\?)")


def declarations_in(tag: str) -> dict[str, str]:
    attributes = markup.attributes_of(tag) if "xmlns" in tag else ()
    return {found[1]: found[2] for found in attributes if found[1].partition(":")[0] == "xmlns"}
