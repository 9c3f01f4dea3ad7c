"""What one message's nodes and scripts work on."""

import copy
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

from quayline.formats import Format, Message


class Context(NamedTuple):
    """What is stored beside a message's bytes, if they alone do not say how it goes on."""

    format: str | None = None
    after: str | None = None
    """The mapping that spawned it."""
    cache: Mapping[str, str] | None = None
    """Its message cache."""
    root: int | None = None
    """The message whose sender may be waiting for a reply."""
    tags: Mapping[str, str] | None = None
    """For an output: the values that its connector's tags had when it was queued."""
    discarded: bool = False
    """A preprocessor or a reply script discarded it."""
    only: Sequence[str] | None = None
    """For a backfill: the only destinations that it goes to."""

    @classmethod
    def of(cls, stored: str | None) -> "Context":
        return cls(**json.loads(stored)) if stored else NO_CONTEXT

    def to_json(self) -> str:
        if not any(self):
            return ""
        return json.dumps({key: value for key, value in self._asdict().items() if value})


NO_CONTEXT = Context()


def as_text(cached: str | None) -> str:
    """A cache's value as a tag gives it: text as it is, and anything else as JSON."""
    return json.loads(cached) if cached and cached[0] == '"' else cached or ""


@dataclass(repr=False, slots=True)
class Scope:
    """One message on one branch of the graph."""

    message_id: int
    format: Format[Any]
    received: bytes
    message: Message
    metadata: str = "{}"
    """JSON, which few channels read."""
    cache: dict[str, str] = field(default_factory=dict)
    """The message cache. Its values are JSON."""
    root: int | None = None
    only: Sequence[str] | None = None
    can_spawn: bool = False
    discarded: bool = False
    error: str | None = None
    """The text of a script's `message.error`."""
    _source: Message | None = field(default=None, init=False)

    @classmethod
    def without_message(cls, message_format: Format[Any], metadata: str = "{}") -> Self:
        scope = cls(0, message_format, b"", message_format.create(), metadata)
        scope._source = scope.message.copy()
        return scope

    @property
    def source(self) -> Message:
        """The message as it arrived. Most scripts never look, so it is parsed on demand."""
        if self._source is None:
            self._source = self.format.parse(self.received)
        return self._source

    def branch(self) -> Self:
        other = copy.copy(self)
        other.message, other.cache = self.message.copy(), self.cache.copy()
        return other
