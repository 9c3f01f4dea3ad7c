"""Who is calling, and what their token and their rights allow."""

import hashlib
import os
import secrets
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal

from quayline.errors import ForbiddenError
from quayline.storage.accounts import Accounts, User

Via = Literal["mcp", "api", "cli"]


class Access(IntEnum):
    """What a token allows."""

    READ = 1
    MANAGE = 2
    FULL = 3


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
        return self.via == "mcp"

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
    token_id = os.urandom(6).hex()
    token = f"quay_{token_id}_{secrets.token_urlsafe(32)}"
    accounts.add_token(token_id, _digest(token), user, access, audience)
    return token_id, token


def identify(accounts: Accounts, token: str, audience: Literal["mcp", "api"]) -> Caller | None:
    """Looked up afresh for each call, so that a revoked token or right holds at once."""
    stored = accounts.token(_digest(token))
    user = accounts.user(stored.user) if stored and stored.audience == audience else None
    if not stored or not user:
        return None
    return Caller(user=user, access=Access[stored.access.upper()], via=audience, token_id=stored.id)


def _digest(token: str) -> str:
    return hashlib.sha256(token.encode(errors="replace")).hexdigest()
