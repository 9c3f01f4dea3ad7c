"""The email destination: one e-mail for each message, which is its text or its attachment."""

import hashlib
import re
from contextlib import aclosing
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from typing import Annotated, ClassVar, Literal

from annotated_types import MinLen

from quayline.connections.base import RefusedError
from quayline.connectors.base import (
    Delivered,
    DestinationSettings,
    Outgoing,
    Rejected,
    Result,
    Services,
)
from quayline.connectors.email.mailboxes import read_mailbox, read_mailboxes
from quayline.connectors.email.smtp import SmtpSettings
from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.expressions.escaping import for_file_name
from quayline.expressions.tags import Resolve, Tag, TagKind, compile_template
from quayline.formats import charsets
from quayline.formats.textual import TextFormat

_Tagged = Annotated[str, Checked("template")]
# With % and !, old servers relay to a second address that is hidden in the first.
_BEYOND_ONE_ADDRESS = re.compile(r'[,;<>"%!\s]')


def _check_recipients(text: str) -> None:
    if not compile_template(text).tags:
        read_mailboxes(text)


@dataclass(frozen=True, kw_only=True)
class EmailDestinationSettings(SmtpSettings, DestinationSettings):
    """Sends an e-mail for each message."""

    EXAMPLE: ClassVar = {
        "type": "email",
        "host": "smtp.example.org",
        "from": "engine@example.org",
        "to": ["lab@example.org"],
        "subject": "Message {MESSAGE_ID} needs a look",
        "body": "Open the channel {CHANNEL_ID}.",
    }

    type: Literal["email"]
    to: Annotated[tuple[Annotated[_Tagged, Checked(_check_recipients)], ...], MinLen(1)]
    """The recipients. A tag that reads a message gives at most one address."""
    subject: _Tagged = "Message {MESSAGE_ID} from {CHANNEL_ID}"
    """Text with node tags."""
    body: _Tagged | None = None
    """Plain text with node tags. By default the message, unless that is attached."""
    attachment: _Tagged | None = None
    """Attach the message under this file name, which may hold node tags."""

    def addresses(self) -> list[str]:
        return [f"e-mails {', '.join(self.to)} through {self.server}"]

    def expiry_dates(self) -> list[datetime]:
        return list(self.tls.expiry_dates().values()) if self.tls else []

    async def test(self, services: Services, *, write: bool) -> None:
        async with aclosing(self.session()) as session:
            await session.open()

    def open(self, services: Services) -> "EmailSender":
        return EmailSender(self)


class EmailSender:
    def __init__(self, settings: EmailDestinationSettings) -> None:
        self._settings = settings
        self._session = settings.session()

    async def send(self, outgoing: Outgoing) -> Result:
        from quayline.connectors.email.composing import Attachment, Letter

        settings, resolve = self._settings, outgoing.resolve
        name = settings.attachment and compile_template(settings.attachment).fill(
            resolve, for_file_name
        )
        text = compile_template(settings.body or "").fill(resolve)
        if name is None and settings.body is None:
            if isinstance(outgoing.format, TextFormat):
                text = outgoing.format.decode(outgoing.body)
            else:
                name = ""
        to = compile_template(",".join(settings.to)).fill(partial(_one_address, resolve))
        stamp = f"{outgoing.node} {outgoing.number} {outgoing.queued_at}"
        letter = Letter(
            sender=read_mailbox(settings.from_),
            to=read_mailboxes(to),
            subject=charsets.readable(compile_template(settings.subject).fill(resolve)),
            text=charsets.readable(text),
            id=hashlib.sha256(stamp.encode()).hexdigest()[:32],
            written_at=outgoing.queued_at,
        )
        if name is not None:
            name = charsets.readable(name.strip()) or f"message.{outgoing.format.extension}"
            letter = letter._replace(attachment=Attachment(name, outgoing.body))
        try:
            return Delivered((await self._session.send(letter, all_or_none=True)).encode())
        except RefusedError as refusal:
            if not refusal.text:
                raise
            return Rejected(refusal.text.encode(), error_code=refusal.text[:3])

    async def close(self) -> None:
        await self._session.aclose()


def _one_address(resolve: Resolve, tag: Tag) -> str:
    """A variable is the user's own, so it may list several."""
    value = resolve(tag).strip()
    if tag.kind is not TagKind.VARIABLE and _BEYOND_ONE_ADDRESS.search(value):
        cause = "a tag in to gives something other than one address"
        raise InvalidError(cause, remedy="give each recipient its own tag", data=value)
    return value
