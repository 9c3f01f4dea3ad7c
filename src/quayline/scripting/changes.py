"""What a message's nodes ask for. It is all stored with the message's outputs, or none of it."""

from typing import NamedTuple


class CacheWrite(NamedTuple):
    key: str
    value: str | None
    """JSON, or None to remove the key."""
    key_is_literal: bool
    """It stands in the configuration, so it cannot be a patient's number."""


class NewMessage(NamedTuple):
    body: bytes
    metadata: str
    context: str
    """A `Context` as JSON."""
    after: str | None = None
    """The mapping that spawned it. With none, it joins the end of the inbound queue."""


class HandOver(NamedTuple):
    channel_id: str
    format: str
    body: bytes


class Reply(NamedTuple):
    body: bytes
    status: int | None = None
    """For senders whose protocol has one."""
    content_type: str | None = None


Change = CacheWrite | NewMessage | HandOver | Reply


def starts_afresh(change: Change) -> bool:
    """Whether it puts a message in a channel's inbound queue."""
    return isinstance(change, HandOver) or (isinstance(change, NewMessage) and not change.after)


class LogLine(NamedTuple):
    time: float
    level: str
    node: str
    text: str
