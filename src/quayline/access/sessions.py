"""Browser sessions. The browser holds a secret, and only its hash is stored."""

import secrets
import time

from quayline.access.callers import Access, Caller, digest_of, new_id
from quayline.storage.accounts import Accounts, User
from quayline.storage.sign_ins import Session

_LONGEST_SECONDS = 12 * 3600
_SECONDS_BETWEEN_TOUCHES = 10  # each is a synced write


def visitor(name: str | None) -> Caller:
    """For the audit log: someone who has no session yet."""
    user = User(name or "(unknown)", False, {})
    return Caller(user=user, access=Access.READ, via="console", token_id="")


def start_session(accounts: Accounts, user: str) -> str:
    secret = secrets.token_urlsafe(32)
    accounts.sign_ins.add_session(new_id(), digest_of(secret), user, time.time() - _LONGEST_SECONDS)
    return secret


def resume_session(
    accounts: Accounts, secret: str, idle_minutes: int, *, is_use: bool = True
) -> Caller | None:
    """Only a person's own action `is_use`: a page that polls must not keep them signed in."""
    session, now = accounts.sign_ins.session(digest_of(secret)), time.time()
    user = accounts.user(session.user) if session else None
    if not session or not user:
        return None
    if now > _end_of(session, idle_minutes):
        accounts.sign_ins.remove_session(session.id)
        return None
    if is_use and now - session.used_at > _SECONDS_BETWEEN_TOUCHES:
        accounts.sign_ins.touch_session(session.id)
    return Caller(user=user, access=Access.FULL, via="console", token_id=session.id)


def seconds_left(accounts: Accounts, secret: str, idle_minutes: int) -> float:
    session = accounts.sign_ins.session(digest_of(secret))
    return _end_of(session, idle_minutes) - time.time() if session else 0


def _end_of(session: Session, idle_minutes: int) -> float:
    return min(session.used_at + idle_minutes * 60, session.created_at + _LONGEST_SECONDS)
