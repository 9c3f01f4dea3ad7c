"""One connection to an SMTP server, opened when it is needed, and what its replies mean."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ssl import SSLContext
from typing import cast

from aiosmtplib import SMTP, SMTPException, SMTPRecipientRefused, SMTPResponseException

from quayline.connections import network
from quayline.connections.base import AwayError, RefusedError, Stage, away, required
from quayline.connections.threads import in_thread
from quayline.connections.tls import ClientTls
from quayline.connections.withholding import withhold_in_text
from quayline.connectors.email.composing import Letter
from quayline.connectors.email.smtp import SmtpSettings

_LARGEST_WRITTEN_ON_THE_LOOP = 64 * 1024
_SECONDS_TO_QUIT = 1
# RFC 4954, section 6. They are about our account, so no message is to blame.
_SIGN_IN_CODES = (530, 534, 535, 538)
_NOT_SMTP = "the server gave no SMTP answer", "check port and security"
_NO_SIGN_IN = "the mail server did not let us sign in", "check username, password and security"
_NO_TLS = (
    "the mail server does not offer STARTTLS",
    "turn it on there, or set security to tls or, to send in the clear, none",
)


class Session:
    def __init__(self, settings: SmtpSettings) -> None:
        self._settings = settings
        self._client: SMTP | None = None
        self._context: SSLContext | None = None
        self._stage: Stage = "connect"

    async def open(self) -> SMTP:
        if self._client and self._client.is_connected:
            return self._client
        settings, security = self._settings, self._settings.security_in_force
        password = required(settings.password, "password") if settings.username else ""
        if security != "none" and not self._context:
            self._context = await in_thread((settings.tls or ClientTls()).context)
        # The library would look our name up on the default executor, which syncs messages.
        our_name = await in_thread(socket.getfqdn)
        self._client = client = SMTP(
            hostname=settings.host,
            port=settings.port_in_force,
            local_hostname=our_name if our_name.isascii() else "localhost",
            timeout=settings.timeout_seconds,
            use_tls=security == "tls",
            start_tls=False,
            tls_context=self._context,
        )
        with self._at("connect"):
            await client.connect()
            if security == "startTls":
                self._stage = "tls"
                await client.starttls()
            if settings.username:
                self._stage = "signIn"
                await client.login(settings.username, password)
        return client

    async def send(self, letter: Letter, *, all_or_none: bool) -> str:
        """Gives the server's last words, which often hold its queue's id for the mail."""
        if not letter.to:
            raise RefusedError("the e-mail has no recipient", remedy="give one in to")
        size = len(letter.text) + len(letter.attachment.data if letter.attachment else b"")
        is_large = size > _LARGEST_WRITTEN_ON_THE_LOOP
        data = await in_thread(letter.to_bytes) if is_large else letter.to_bytes()
        client = await self.open()
        with self._at("request"):
            options = [f"SIZE={len(data)}"] if client.supports_extension("size") else []
            await client.mail(letter.sender.address, options=options)
            refusals = []
            for recipient in letter.to:
                try:
                    await client.rcpt(recipient.address)
                except SMTPRecipientRefused as refusal:
                    refusals.append(refusal)
            if refusals and (all_or_none or len(refusals) == len(letter.to)):
                raise refusals[0]
            reply = await client.data(data)
            if refusals:
                raise refusals[0]
        return self._words(reply.code, reply.message)

    async def aclose(self) -> None:
        try:
            if self._client and self._client.is_connected:
                with suppress(SMTPException, OSError):
                    await self._client.quit(timeout=_SECONDS_TO_QUIT)
        finally:
            self._drop()

    @contextmanager
    def _at(self, stage: Stage) -> Iterator[None]:
        """After any failure the dialogue may be out of step, so the next mail connects afresh."""
        self._stage = stage
        transport = cast(asyncio.Transport | None, self._client and self._client.transport)
        try:
            yield
        except BaseException as error:
            if transport:
                transport.abort()  # closing would wait for a stalled server to read the rest
            self._drop()
            if isinstance(error, SMTPException | OSError):
                raise self._judge(error) from None
            raise

    def _drop(self) -> None:
        if self._client:
            self._client.close()
            self._client = None

    def _judge(self, error: Exception) -> AwayError | RefusedError:
        stage = self._stage
        code = error.code if isinstance(error, SMTPResponseException) else 0
        if code in _SIGN_IN_CODES:
            return away("signIn", *_NO_SIGN_IN)
        if not 400 <= code < 600:
            unexplained = {"tls": _NO_TLS, "signIn": _NO_SIGN_IN}.get(stage, _NOT_SMTP)
            return network.explain(error, stage) or away(stage, *unexplained)
        cause = f"the mail server answered with {code}"
        if code < 500 or stage != "request":
            return away(stage, cause, "wait for it to recover, or ask its owner")
        refusal = RefusedError(cause, remedy="check the addresses, and the mail's size")
        refusal.text = self._words(code, error.args[1])
        return refusal

    def _words(self, code: int, text: str) -> str:
        password = self._settings.password
        return withhold_in_text([password.expose()] if password else [], f"{code} {text}")
