"""What people prove about themselves, and change. Each step is audited before it takes effect."""

import hmac
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from quayline.access import totp
from quayline.access.allowances import Allowance, TooOftenError
from quayline.access.audit import AuditLog
from quayline.access.callers import Caller, digest_of
from quayline.access.keys import Keys
from quayline.access.openid import Identity
from quayline.access.passwords import hash_password, is_password, require_strong
from quayline.access.sessions import visitor
from quayline.access.set_up_links import user_of_link
from quayline.access.vault import Vault
from quayline.errors import ForbiddenError, InvalidError, QuaylineError
from quayline.storage.accounts import Accounts
from quayline.storage.sign_ins import Credentials

_FAILURES_FOR_A_NAME = 5
_FAILURES_FROM_AN_ADDRESS = 100
_MOST_STRANGERS_WAITING = 32


@dataclass(frozen=True)
class Source:
    address: str
    badge: str
    """What the browser was given when it last signed in."""


class People:
    def __init__(self, accounts: Accounts, audit: AuditLog, keys: Keys) -> None:
        self._accounts = accounts
        self._stored = accounts.sign_ins
        self._audit = audit
        self._vault = Vault(keys.derive("authenticators"))
        self._badge_key = keys.derive("badges")
        self._by_name = Allowance(_FAILURES_FOR_A_NAME)
        self._by_address = Allowance(_FAILURES_FROM_AN_ADDRESS)
        self._openid_failures = Allowance(_FAILURES_FROM_AN_ADDRESS)
        self._waiting = 0

    async def sign_in(self, typed_name: str, password: str, code: str, source: Source) -> str:
        name = self._name_spelt(typed_name.strip())
        credentials = await self._prove(name, password, code, source)
        method = "password+totp" if credentials.sealed_totp else "password"
        self._audit.record("SIGN_IN", visitor(name), method=method, address=source.address)
        return name

    async def sign_in_by_openid(
        self, identify: Callable[[], Awaitable[Identity]], link: str, source: Source
    ) -> str:
        self._openid_failures.spend(source.address)
        try:
            name = self._user_for(await identify(), link)
        except QuaylineError as error:
            self._record_failure(None, "openid", error.code, source)
            raise
        self._openid_failures.refund(source.address)
        self._audit.record("SIGN_IN", visitor(name), method="openid", address=source.address)
        return name

    async def set_up(self, link: str, password: str, source: Source) -> str:
        require_strong(password, user_of_link(self._accounts, link))
        hashed = await hash_password(password)
        name = user_of_link(self._accounts, link)  # it may have been used meanwhile
        self._audit.record("SIGN_IN_SET_UP", visitor(name), method="password", by="link")
        self._audit.record("SIGN_IN", visitor(name), method="link", address=source.address)
        self._stored.start_afresh(Credentials(name, hashed))
        return name

    async def change_password(
        self, caller: Caller, password: str, code: str, new: str, source: Source
    ) -> None:
        require_strong(new, caller.user.name)
        hashed = await hash_password(new)
        await self._prove(caller.user.name, password, code, source)
        self._audit.record("PASSWORD_CHANGED", caller)
        self._stored.set_password(caller.user.name, hashed)
        self._stored.remove_other_sessions(caller.user.name, caller.token_id)

    async def add_totp(
        self, caller: Caller, password: str, secret: str, code: str, source: Source
    ) -> None:
        name = caller.user.name
        if (step := totp.step_of(code, secret)) is None:
            remedy = "type the one that the app shows now, and check the phone's clock"
            raise InvalidError("this is not the app's code", remedy=remedy)
        await self._prove(name, password, "", source)
        self._audit.record("TOTP_ADDED", caller)
        self._stored.set_totp(name, self._vault.seal({"secret": secret}, name), step)
        self._stored.remove_other_sessions(name, caller.token_id)

    async def remove_totp(self, caller: Caller, password: str, code: str, source: Source) -> None:
        await self._prove(caller.user.name, password, code, source)
        self._audit.record("TOTP_REMOVED", caller)
        self._stored.set_totp(caller.user.name, None)

    def badge_for(self, name: str) -> str:
        """Marks a browser in which the user has signed in, until their password changes."""
        credentials = self._stored.credentials(name)
        signed = f"{name} {credentials and credentials.password_hash}"
        return hmac.digest(self._badge_key, signed.encode(), "sha256").hex()

    async def _prove(self, name: str, password: str, code: str, source: Source) -> Credentials:
        """Browsers with the user's badge have tries of their own, which no stranger uses up."""
        if hmac.compare_digest(self.badge_for(name).encode(), source.badge.encode()):
            limits = {self._by_name: source.badge}
        elif self._waiting >= _MOST_STRANGERS_WAITING:
            raise TooOftenError(seconds=5)
        else:
            limits = {self._by_name: digest_of(name.lower()), self._by_address: source.address}
        for allowance, key in limits.items():
            allowance.require(key)
        # Spent in advance, so that guesses sent at the same moment count too.
        left = min(allowance.spend(key) for allowance, key in limits.items())
        credentials = self._stored.credentials(name)
        self._waiting += 1
        try:
            right = await is_password(password, credentials.password_hash if credentials else None)
        finally:
            self._waiting -= 1
        right = right and credentials == self._stored.credentials(name)  # not changed meanwhile
        if credentials and right and self._spend_code(credentials, code):
            for allowance, key in limits.items():
                allowance.refund(key)
            return credentials
        # What is typed for a name is sometimes a password, so only a user's name is recorded.
        known = name if self._accounts.user(name) else None
        outcome = "wrong_code" if right else "wrong_password"
        self._record_failure(known, "password", outcome, source, triesLeft=left)
        raise ForbiddenError("the name, password or code is wrong")

    def _user_for(self, identity: Identity, link: str) -> str:
        """An identity is tied to a user by their set-up link, or by a verified email address."""
        known = self._stored.user_known_as(identity.issuer, identity.subject)
        if known and not link:
            return known
        linked = user_of_link(self._accounts, link) if link else None
        if (name := linked or self._unclaimed(identity.verified_email)) is None:
            cause = "your provider knows you, but no user here is tied to that identity"
            raise ForbiddenError(cause, remedy="ask an administrator for a set-up link")
        if known not in (None, name):
            cause = "another user signs in with that identity"
            raise ForbiddenError(cause, remedy="sign out at the provider, and use your own")
        by = "link" if link else "verified_email"
        self._audit.record("SIGN_IN_SET_UP", visitor(name), method="openid", by=by)
        self._stored.start_afresh(Credentials(name, None, None, identity.issuer, identity.subject))
        return name

    def _spend_code(self, credentials: Credentials, code: str) -> bool:
        if not credentials.sealed_totp:
            return True
        secret = self._vault.open(credentials.sealed_totp, credentials.user)["secret"]
        step = totp.step_of(code, secret)
        return step is not None and self._stored.use_totp_step(credentials.user, step)

    def _record_failure(
        self, name: str | None, method: str, outcome: str, source: Source, **more: int
    ) -> None:
        details = {"method": method, "outcome": outcome, "address": source.address, **more}
        self._audit.record("SIGN_IN_FAILED", visitor(name), **details)

    def _name_spelt(self, typed: str) -> str:
        """A user's name in another letter case, if it is only one user's."""
        names = [each for each in self._accounts.user_names() if each.lower() == typed.lower()]
        return names[0] if len(names) == 1 else typed

    def _unclaimed(self, email: str) -> str | None:
        """The user named by this address, if they have no way to sign in yet."""
        if "@" not in email or not email.isascii():  # the Kelvin sign is k in lower case
            return None
        name = self._name_spelt(email)
        return name if self._accounts.user(name) and not self._stored.credentials(name) else None
