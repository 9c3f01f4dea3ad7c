"""The script that is running, as the functions that it calls see it."""

from dataclasses import dataclass
from typing import Any

from quayline.errors import InvalidError
from quayline.formats import Format, Message
from quayline.formats.textual import TextFormat
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Scope

SOURCE_HANDLE = 0
Body = Message | str | bytes
"""A message, or the text or bytes of one."""


@dataclass(repr=False, slots=True)
class Call:
    scope: Scope
    effects: Effects
    messages: list[Message]
    """Scripts hold messages by their position here, plus one."""
    given: Any = None
    """`bytesIn` for a preprocessor, or `response` for a response script."""

    def message(self, handle: int) -> Message:
        return self.scope.source if handle == SOURCE_HANDLE else self.messages[handle - 1]

    def hold(self, message: Message) -> int:
        self.messages.append(message)
        return len(self.messages)

    def as_message(self, body: Body) -> Message:
        """Text and bytes are in the channel's format."""
        return body if isinstance(body, Message) else parsed(self.own_format, body)

    def as_bytes(self, body: Body) -> bytes:
        """Text goes in the channel's character set."""
        if isinstance(body, str):
            own = self.own_format
            return own.from_sample(body) if isinstance(own, TextFormat) else body.encode()
        return body if isinstance(body, bytes) else body.to_bytes()

    @property
    def own_format(self) -> Format[Any]:
        return self.effects.plan.format


def parsed(message_format: Format[Any], body: str | bytes) -> Message:
    if isinstance(body, bytes):
        return message_format.parse(body)
    if not isinstance(message_format, TextFormat):
        raise InvalidError(f"a {message_format.name} message is not made from text")
    message_format.limits.check_size(len(body))
    return message_format.parse_text(body)


class ResendError(InvalidError):
    """A response script asks for the message to be sent again."""
