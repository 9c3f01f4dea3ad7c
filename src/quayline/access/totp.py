"""The six-digit codes of an authenticator app (RFC 6238)."""

import hmac
import time

_STEP_SECONDS = 30


def new_secret() -> str:
    import pyotp

    return pyotp.random_base32()


def enrolment_uri(secret: str, account: str) -> str:
    import pyotp

    return pyotp.TOTP(secret).provisioning_uri(account, issuer_name="Quayline")


def step_of(code: str, secret: str) -> int | None:
    """The time step whose code this is, allowing for a clock that is one step out."""
    import pyotp

    typed, now = "".join(code.split()).encode(), int(time.time()) // _STEP_SECONDS
    for step in (now + 1, now, now - 1):
        if hmac.compare_digest(pyotp.HOTP(secret).at(step).encode(), typed):
            return step
    return None
