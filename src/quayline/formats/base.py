"""What every format and every message can do."""

import base64
import binascii
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, ClassVar, Generic, Self, TypeVar

from quayline.declarations import Declared
from quayline.errors import InvalidError, LimitError, NodeError, ParseError, QuaylineError
from quayline.formats.tree import TreeNode
from quayline.limits import Limits

WHOLE = "/"


@dataclass(frozen=True, kw_only=True)
class FormatOptions(Declared):
    """A channel's `formatOptions`."""


OptionsT = TypeVar("OptionsT", bound=FormatOptions)


class Format(ABC, Generic[OptionsT]):
    """One format, set up with a channel's options."""

    name: ClassVar[str]
    extension: ClassVar[str]
    options_type: type[OptionsT]
    sample_encoding: ClassVar[str] = "base64"
    """What `to_sample` gives."""
    parses_lazily: ClassVar[bool] = False
    """Whether parsing is so light, and so surely free of crashes, that a worker may do it."""

    def __init__(self, options: OptionsT | None = None, limits: Limits | None = None) -> None:
        self.options = options or self.options_type()
        self.limits = limits or Limits()

    @abstractmethod
    def parse(self, data: bytes) -> "Message":
        """Raises `ParseError` or `LimitError`, and nothing else, whatever the bytes."""

    @abstractmethod
    def create(self) -> "Message":
        """The least message that can be filled in by setting nodes."""

    @abstractmethod
    def check_path(self, path: str) -> None:
        """Raises `PathError`, whose place is a column, if the path is malformed."""

    def split(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        """The messages of a file or a frame, each as soon as it is whole.

        Input that is no batch comes back as it is, even if it will not parse. Raises `LimitError`
        as soon as one member outgrows the limit.
        """
        whole = bytearray()
        for chunk in chunks:
            whole += chunk
            self.limits.check_size(len(whole))
        yield bytes(whole)

    def is_plain(self, frame: bytes) -> bool:
        """Whether a quick look shows one message, which will parse. False proves nothing."""
        return False

    def read_all(self, data: bytes, path: str, *, as_nodes: bool = False) -> list[str]:
        """What a path matches in each message of a file, in order, or else in its envelope."""

        def read(message: bytes) -> list[str]:
            parsed = self.parse(message)
            return parsed.get_all_nodes(path) if as_nodes else parsed.get_all_values(path)

        members = list(self.split([data]))
        found: list[str] = []
        for number, member in enumerate(members, 1):
            try:
                found += read(member)
            except (ParseError, NodeError) as error:
                raise error.within(f"message {number}" if len(members) > 1 else "") from None
        if not found and sum(map(len, members)) < len(data):
            with suppress(ParseError, LimitError):
                return read(data)
        return found

    def acknowledge(self, data: bytes, refusal: QuaylineError | None) -> bytes | None:
        """The answer to one message: empty if none is due, None if the format has no answers."""
        return None

    def join_acknowledgements(self, batch: bytes, answers: list[bytes]) -> bytes:
        """The one reply to a batch whose members got these answers."""
        return b"".join(answers)

    def from_sample(self, body: str) -> bytes:
        """The bytes of a sample that arrived as text. Raises `QuaylineError`."""
        return from_base64(body)

    def to_sample(self, data: bytes) -> str:
        """A sample's bytes as text. Raises `QuaylineError` if they cannot be shown that way."""
        return base64.b64encode(data).decode()


def from_base64(text: str) -> bytes:
    try:
        return base64.b64decode("".join(text.split()), validate=True)
    except (binascii.Error, ValueError):
        raise InvalidError("this is not Base64", remedy="encode the bytes as Base64") from None


class Message(ABC):
    """A parsed message. An edit changes only what it names, and a failed edit changes nothing.

    A *node* is text as the format encodes it; a *value* is plain text. A malformed path raises
    `PathError`, and a read or an edit that cannot be done raises `NodeError`.
    """

    format: Format[Any]

    @abstractmethod
    def get_all_nodes(self, path: str) -> list[str]: ...

    @abstractmethod
    def get_all_values(self, path: str) -> list[str]: ...

    @abstractmethod
    def set_node(self, path: str, node: str) -> None:
        """Replace the first match, creating what is missing on the way."""

    @abstractmethod
    def set_value(self, path: str, value: str) -> None: ...

    @abstractmethod
    def to_bytes(self, encoding: str | None = None) -> bytes:
        """The message as it goes out, in its own character set unless another is named."""

    def tree(self) -> TreeNode:
        """The node `/`, from which all others are reached. It holds until the next edit."""
        whole = self.get_node(WHOLE)
        return TreeNode("", WHOLE, WHOLE, whole, whole)

    def get_node(self, path: str) -> str:
        """The first match, or empty text."""
        return next(iter(self.get_all_nodes(path)), "")

    def get_value(self, path: str) -> str:
        return next(iter(self.get_all_values(path)), "")

    def get_count(self, path: str) -> int:
        return len(self.get_all_nodes(path))

    def is_blank(self, path: str) -> bool:
        return not self.get_value(path).strip()

    def add_child(self, path: str, node: str, name: str | None = None) -> None:
        """Add a last child to the first match. `name` is for formats whose children need one."""
        raise self._cannot("add children")

    def insert(self, path: str, node: str, *, after: bool) -> None:
        """Add a sibling beside the first match, which must exist."""
        raise self._cannot("insert nodes")

    def remove(self, path: str, *, every: bool) -> None:
        """Remove the first match, or every one. No match is no error."""
        raise self._cannot("remove nodes")

    def blank_out(self, path: str) -> None:
        """Make every match the same in any two messages, so that a comparison passes over it."""
        self.remove(path, every=True)

    def each_path(self, path: str) -> list[str]:
        """For each match, a path that names it alone, even after values have been changed."""
        return [path] if self.get_count(path) else []

    def each_place(self, path: str) -> list[str]:
        """As `each_path`, and also where the node would be in each parent that lacks it."""
        if not (named := re.fullmatch(r"([^|]*[^|/])/(@?[\w:.,-]+)", path)):
            return self.each_path(path)
        children = (f"{parent}/{named[2]}" for parent in self.each_path(named[1]))
        return [each for child in children for each in self.each_path(child) or [child]]

    def split_at(self, path: str | None) -> Iterator[bytes]:
        """A whole message for each match or, with no path, for each member, row or transaction."""
        if path is not None:
            remedy = "leave the path out, or call qie.spawnNewMessage in a script"
            raise NodeError(f"{self.format.name} messages cannot split at a path", remedy=remedy)
        return self.format.split([self.to_bytes()])

    def copy(self) -> Self:
        rebuild, arguments = self.__reduce__()
        duplicate: Self = rebuild(*arguments)
        return duplicate

    def __reduce__(self) -> tuple[Any, tuple[Any, ...]]:
        """A test run carries its message from one process to the next."""
        return self.format.parse, (self.to_bytes(),)

    def __repr__(self) -> str:
        return f"<{self.format.name} message>"

    def _cannot(self, action: str) -> NodeError:
        return NodeError(f"{self.format.name} messages cannot {action}", remedy="use setNode")
