"""Who is calling, and what their token and their rights allow."""

import hashlib
import os
import secrets
import time
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from quayline.errors import ForbiddenError
from quayline.storage.accounts import Accounts, User

Via = Literal["mcp", "api", "cli", "console", "hub"]


class Access(IntEnum):
    """What a token allows."""

    READ = 1
    MANAGE = 2
    FULL = 3


SCOPES = [access.name.lower() for access in Access]
"""The levels as OAuth names them, lowest first."""


class Right(IntEnum):
    """What a user may do in a zone."""

    NONE = 0
    VIEW = 1
    MANAGE = 2
    EDIT = 3


@dataclass(frozen=True, kw_only=True)
class Caller:
    user: User
    access: Access
    via: Via
    token_id: str
    client: str = ""

    @property
    def is_assistant(self) -> bool:
        return self.via in ("mcp", "hub")

    @property
    def owns_folder(self) -> bool:
        """Whoever can read the data folder can read the key, and so every password."""
        return self.via == "cli"

    def right_in(self, zone: str) -> Right:
        if self.user.administrator:
            return Right.EDIT
        return Right[self.user.grants.get(zone, "none").upper()]

    def require_access(self, needed: Access) -> None:
        if self.access < needed:
            wanted, held = needed.name.lower(), self.access.name.lower()
            raise ForbiddenError(
                f"this needs {wanted} access, and the token has {held}",
                remedy="ask the person for a token with more access",
            )

    def require_right(self, needed: Right, zone: str) -> None:
        if self.right_in(zone) < needed:
            raise ForbiddenError(
                f"this needs the right to {needed.name.lower()} in the object's zone",
                remedy="ask an administrator to grant it",
            )


# Whoever can read the data folder can change anything in it, so they are an administrator.
FOLDER_OWNER = Caller(user=User("admin", True, {}), access=Access.FULL, via="cli", token_id="local")


def issue_token(accounts: Accounts, user: str, access: str, audience: str) -> tuple[str, str]:
    """The token's id, and the token. Only its hash is stored."""
    token_id = new_id()
    token = new_token(token_id)
    accounts.add_token(token_id, digest_of(token), user, access, audience)
    return token_id, token


def identify(
    accounts: Accounts, token: str, audience: Literal["mcp", "api"], resource: str = ""
) -> Caller | None:
    """Looked up afresh for each call, so that a revoked token or right holds at once.

    A token from OAuth also expires, and opens only the `resource` that it was approved for.
    """
    stored = accounts.token(digest_of(token))
    if not stored or stored.audience != audience:
        return None
    approval = accounts.oauth.approval(stored.id)
    if approval and (approval.resource != resource or approval.access_expires_at <= time.time()):
        return None
    return holder_of(accounts, stored.id)


def holder_of(accounts: Accounts, token_id: str) -> Caller | None:
    """For a call that has been admitted: a refresh does not end it, but a revocation does."""
    stored = accounts.token_by_id(token_id)
    user = accounts.user(stored.user) if stored else None
    if not stored or not user:
        return None
    via: Via = "mcp" if stored.audience == "mcp" else "api"
    return Caller(user=user, access=Access[stored.access.upper()], via=via, token_id=stored.id)


def printable_name(client: str) -> str:
    return "".join(each for each in client[:64] if each.isprintable())


def new_id() -> str:
    return os.urandom(6).hex()


def new_token(token_id: str) -> str:
    return f"quay_{token_id}_{secrets.token_urlsafe(32)}"


def digest_of(secret: str) -> str:
    """For random secrets, which need no slow hash."""
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()
