"""Checks and hashes passwords, away from the event loop."""

import asyncio
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import TYPE_CHECKING

from quayline.errors import InvalidError

if TYPE_CHECKING:
    from argon2 import PasswordHasher

SHORTEST = 12
LONGEST = 256

# One at a time, so that a crowd of sign-ins takes one core and one hash's memory.
_HASHING = ThreadPoolExecutor(1, "passwords")


def require_strong(password: str, user: str) -> None:
    remedy = "a few unrelated words make a good one"
    if not SHORTEST <= len(password) <= LONGEST:
        raise InvalidError(f"a password needs {SHORTEST} to {LONGEST} characters", remedy=remedy)
    rest = password.casefold()
    for obvious in (user.casefold(), "password", "quayline", "123456", "qwerty"):
        rest = rest.replace(obvious, "")
    if len(set(rest)) < 6:
        raise InvalidError("this password is too easy to guess", remedy=remedy)


async def hash_password(password: str) -> str:
    return await asyncio.wrap_future(_HASHING.submit(lambda: _hasher().hash(_normal(password))))


async def is_password(password: str, stored: str | None) -> bool:
    return await asyncio.wrap_future(_HASHING.submit(_verify, _normal(password), stored))


def _verify(password: str, stored: str | None) -> bool:
    from argon2.exceptions import VerificationError

    if stored is None:
        _hasher().hash(password)  # as slow as a check, so that time does not tell who exists
        return False
    try:
        return _hasher().verify(stored, password)
    except VerificationError:
        return False


def _normal(password: str) -> str:
    """Keyboards compose the same letter in different ways."""
    return unicodedata.normalize("NFKC", password)


@cache
def _hasher() -> "PasswordHasher":
    from argon2 import PasswordHasher

    # Argon2id. glibc gives a block of over 32 MiB back to the system, and would keep a smaller one.
    return PasswordHasher(time_cost=1, memory_cost=46 * 1024, parallelism=1)
