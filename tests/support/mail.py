"""An SMTP server on loopback that keeps what it gets, and refuses on cue."""

import email
import email.policy

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from tests.support.engine import free_port


class MailServer:
    """`recipient_replies` maps an address to its refusal. `data_replies` are given in turn."""

    username = "engine"
    password = "s3cret-pass-word"

    def __init__(self, *, start_tls=None, tls=None, signs_in=False):
        self.port = free_port()
        self.envelopes = []
        self.recipient_replies = {}
        self.data_replies = []
        self._controller = Controller(
            self,
            hostname="127.0.0.1",
            port=self.port,
            server_hostname="mail.test",
            ready_timeout=60,
            ssl_context=tls,
            tls_context=start_tls,
            authenticator=self._authenticate,
            auth_required=signs_in,
        )

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    @property
    def mails(self):
        policy = email.policy.default
        return [email.message_from_bytes(each.content, policy=policy) for each in self.envelopes]

    async def handle_RCPT(self, server, session, envelope, address, options):  # noqa: N802
        if address in self.recipient_replies:
            return self.recipient_replies[address]
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.data_replies:
            return self.data_replies.pop(0)
        self.envelopes.append(envelope)
        return "250 queued"

    def _authenticate(self, server, session, envelope, mechanism, given):
        is_right = (given.login.decode(), given.password.decode()) == (self.username, self.password)
        return AuthResult(success=is_right, handled=False)
