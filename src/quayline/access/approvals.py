"""The life of a person's approval of a client: a code, then tokens that rotate, then its end."""

import json
import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace

from quayline.access.audit import AuditLog
from quayline.access.callers import Caller, digest_of, holder_of, new_id, new_token
from quayline.access.sessions import visitor
from quayline.errors import AuditUnavailableError
from quayline.storage.configuration import Configuration
from quayline.storage.oauth import Approval, StoredCode

ACCESS_SECONDS = 3600
_REFRESH_SECONDS = 30 * 24 * 3600
_CODE_SECONDS = 300


@dataclass(frozen=True, kw_only=True)
class Ask:
    """What a client asks a person for."""

    client_id: str
    client_name: str
    access: str
    resource: str
    redirect_uri: str
    names_redirect_uri: str
    """Empty if the client left it to its registration."""
    code_challenge: str


@dataclass(frozen=True)
class Tokens:
    access: str
    access_token: str = field(repr=False)
    refresh_token: str = field(repr=False)


class Approvals:
    def __init__(
        self, configuration: Configuration, audit: AuditLog, ended: Callable[[str], object]
    ) -> None:
        self._database = configuration.database
        self._accounts = configuration.accounts
        self._rows = configuration.accounts.oauth
        self._audit = audit
        self._ended = ended

    def approve(self, person: Caller, ask: Ask) -> str:
        self._audit.record("CLIENT_APPROVED", person, **_about(ask), access=ask.access)
        code = secrets.token_urlsafe(32)
        stored = StoredCode(person.user.name, json.dumps(asdict(ask)), time.time() + _CODE_SECONDS)
        self._rows.add_code(digest_of(code), ask.client_id, stored)
        return code

    def deny(self, person: Caller, ask: Ask) -> None:
        with suppress(AuditUnavailableError):
            self._audit.record("CLIENT_DENIED", person, **_about(ask))

    def ask_of(self, code: str) -> tuple[Ask, float] | None:
        """With the time at which the code expires."""
        stored = self._rows.code(digest_of(code))
        return (Ask(**json.loads(stored.request)), stored.expires_at) if stored else None

    def exchange(self, code: str) -> Tokens | None:
        """A code that comes a second time was copied, which ends what it gave the first time."""
        stored = self._rows.code(digest_of(code))
        if stored and stored.token_id:
            self.end(stored.token_id, "code_reused")
        if not stored or stored.token_id:
            return None
        ask, token_id = Ask(**json.loads(stored.request)), new_id()
        holder = replace(visitor(stored.user), via="mcp", token_id=token_id)
        self._audit.record("CLIENT_CONNECTED", holder, **_about(ask), access=ask.access)
        family = secrets.token_urlsafe(24)
        approval = Approval(
            token_id=token_id,
            client_id=ask.client_id,
            client_name=ask.client_name,
            access=ask.access,
            resource=ask.resource,
            family_hash=digest_of(family),
            refresh_hash="",
            access_expires_at=0,
            expires_at=0,
        )
        with self._database:
            self._rows.remove_lapsed()
            self._accounts.add_token(token_id, "", stored.user, ask.access, "mcp")
            self._rows.spend_code(digest_of(code), token_id)
            return self._rotate(approval, family, ask.access)

    def of_refresh_token(self, token: str) -> Approval | None:
        """Also for one that has been replaced."""
        return self._rows.approval_of_family(digest_of(token.partition(".")[0]))

    def of_access_token(self, token: str) -> Approval | None:
        stored = self._accounts.token(digest_of(token))
        return self._rows.approval(stored.id) if stored else None

    def refresh(self, token: str, access: str) -> Tokens | None:
        """If a replaced token comes back, two parties hold it, and neither can be trusted."""
        approval = self.of_refresh_token(token)
        if approval is None:
            return None
        if approval.refresh_hash != digest_of(token):
            self.end(approval.token_id, "refresh_token_reused")
            return None
        return self._rotate(approval, token.partition(".")[0], access)

    def end(self, token_id: str, reason: str, person: Caller | None = None) -> None:
        """Even while the audit log cannot be written: staying connected is the greater harm."""
        holder = holder_of(self._accounts, token_id)
        self._accounts.remove_token(token_id)
        self._ended(token_id)
        if caller := person or holder:
            with suppress(AuditUnavailableError):
                self._audit.record("CLIENT_DISCONNECTED", caller, tokenId=token_id, reason=reason)

    def _rotate(self, approval: Approval, family: str, access: str) -> Tokens:
        tokens = Tokens(access, new_token(approval.token_id), f"{family}.{secrets.token_urlsafe()}")
        renewed = replace(
            approval,
            refresh_hash=digest_of(tokens.refresh_token),
            access_expires_at=time.time() + ACCESS_SECONDS,
            expires_at=time.time() + _REFRESH_SECONDS,
        )
        with self._database:
            self._accounts.renew_token(approval.token_id, digest_of(tokens.access_token), access)
            self._rows.put_approval(renewed)
        return tokens


def _about(ask: Ask) -> dict[str, str]:
    return {"clientId": ask.client_id, "clientName": ask.client_name}
