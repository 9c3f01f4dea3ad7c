"""How to reach an SMTP server. The email destination and alerts share it."""

import os
import time
from collections.abc import Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated, Literal

from quayline import system
from quayline.connections.base import RefusedError, Seconds
from quayline.connections.tls import ClientTls
from quayline.connectors.base import Host, Port
from quayline.connectors.email.mailboxes import read_mailbox, read_mailboxes
from quayline.content import Secret
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError

if TYPE_CHECKING:
    from quayline.connectors.email.session import Session

Security = Literal["startTls", "tls", "none"]
_PORTS: dict[Security, int] = {"startTls": 587, "tls": 465, "none": 25}


@dataclass(frozen=True, kw_only=True)
class SmtpSettings(Declared):
    host: Host = "127.0.0.1"
    """The SMTP server's name or address."""
    port: Port | None = None
    """By default 587 for startTls, 465 for tls and 25 for none."""
    security: Security | None = None
    """By default TLS is required: tls on port 465, else startTls. Only this machine is spared."""
    tls: ClientTls | None = None
    """An authority of your own, or a client certificate. TLS is verified without this too."""
    username: str = ""
    """Whom to sign in as, if the server asks."""
    password: Secret | None = None
    """That user's password."""
    from_: Annotated[str, Checked(read_mailbox)]
    """The sender, such as Quayline <engine@example.org>."""
    timeout_seconds: Seconds = 60
    """How long to wait for a connection, and then for each step."""

    def __post_init__(self) -> None:
        if self.tls and self.security == "none":
            raise InvalidError("security: none rules TLS out", place="tls", remedy="remove one")
        if self.password and not self.username:
            raise InvalidError("a password needs its user", place="username", remedy="add it")

    @property
    def security_in_force(self) -> Security:
        if self.security:
            return self.security
        if self.port == _PORTS["tls"]:
            return "tls"
        return "none" if system.is_loopback(self.host) and not self.tls else "startTls"

    @property
    def port_in_force(self) -> int:
        return self.port or _PORTS[self.security_in_force]

    @property
    def server(self) -> str:
        """For an address that a person confirms."""
        is_clear = self.security_in_force == "none"
        caveat = " without TLS" if is_clear else (self.tls or ClientTls()).caveat()
        return f"{self.host}:{self.port_in_force}{caveat}"

    def session(self) -> "Session":
        from quayline.connectors.email.session import Session

        return Session(self)

    async def send_text(self, to: Sequence[str], subject: str, text: str) -> None:
        """Raises `AwayError` or `RefusedError`. Who can be reached is, even if another cannot."""
        from quayline.connectors.email.composing import Letter

        try:
            recipients = read_mailboxes(",".join(to))
        except InvalidError as error:
            raise RefusedError(error.cause, remedy=error.remedy, data=error.data) from None
        sender, letter_id = read_mailbox(self.from_), os.urandom(16).hex()
        letter = Letter(sender, recipients, subject, text, letter_id, time.time())
        async with aclosing(self.session()) as session:
            await session.send(letter, all_or_none=False)
