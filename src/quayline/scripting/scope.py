"""What one message's nodes and scripts work on, and their only way to the world."""

import copy
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, Self

from quayline.formats import Format, Message

LogLevel = Literal["debug", "info", "warn", "error"]


class Effects(Protocol):
    """All that a node does besides changing its message. Live channels and tests differ here."""

    def entering(self, node: str, function: int | None = None) -> None:
        """Work starts on a node or one of its functions, with a fresh allowance of time."""

    def log(self, level: LogLevel, text: str) -> None: ...


@dataclass(repr=False, slots=True)
class Scope:
    """One message on one branch of the graph."""

    message_id: int
    format: Format[Any]
    received: bytes
    message: Message
    discarded: bool = False
    error: str | None = None
    """The text of a script's `message.error`."""
    _source: Message | None = field(default=None, init=False)

    @property
    def source(self) -> Message:
        """The message as it arrived. Most scripts never look, so it is parsed on demand."""
        if self._source is None:
            self._source = self.format.parse(self.received)
        return self._source

    def branch(self) -> Self:
        other = copy.copy(self)
        other.message = self.message.copy()
        return other


@dataclass(repr=False, slots=True)
class Call:
    """The script that is running, as the functions that it calls see it."""

    scope: Scope
    effects: Effects
