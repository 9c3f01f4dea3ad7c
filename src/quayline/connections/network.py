"""Puts a failure of the network or of TLS into fixed words, with its stage and remedy."""

import socket
import ssl
from collections.abc import Iterator

from quayline import system
from quayline.connections.base import AwayError, Stage, away

_DOING: dict[Stage, str] = {
    "settings": "waiting for a free connection",
    "resolve": "looking up the host",
    "connect": "connecting",
    "tls": "setting up TLS",
    "signIn": "signing in",
    "request": "waiting for the answer",
}
_IS_IT_UP = "check that the server runs, and that no firewall is in the way"
_WRONG_NAME = ("is for another host", "use the host name that the certificate holds")
# By OpenSSL's X509_V_ERR codes.
_CERTIFICATE_FAULTS = {
    9: ("is not valid yet", "check this machine's clock"),
    10: ("has expired", "have it renewed"),
    62: _WRONG_NAME,
    64: _WRONG_NAME,
}
_UNTRUSTED = ("is not trusted", "give its authority's certificate as tls.ca")


def timed_out(stage: Stage) -> AwayError:
    remedy = f"{_IS_IT_UP}, or raise timeoutSeconds"
    return away("connect" if stage == "settings" else stage, f"timed out {_DOING[stage]}", remedy)


def lost(stage: Stage) -> AwayError:
    return away(stage, f"the connection broke while {_DOING[stage]}", _IS_IT_UP)


def explain(error: BaseException, stage: Stage) -> AwayError | None:
    """None if the network is not behind the error. Libraries wrap it, so its causes count too."""
    causes = list(_causes(error))
    for cause in causes:
        if isinstance(cause, ssl.SSLError) and (failure := _explain_tls(cause, stage)):
            return failure
    for cause in causes:
        if isinstance(cause, socket.gaierror):
            return away("resolve", system.describe(cause), "check its spelling, and the DNS")
        if isinstance(cause, TimeoutError):
            return timed_out(stage)
        if isinstance(cause, OSError) and cause.errno and stage == "connect":
            return away(stage, f"cannot connect: {system.describe(cause)}", _IS_IT_UP)
    return lost(stage) if any(isinstance(cause, OSError) for cause in causes) else None


def _explain_tls(error: ssl.SSLError, stage: Stage) -> AwayError | None:
    if isinstance(error, ssl.SSLCertVerificationError):
        fault, remedy = _CERTIFICATE_FAULTS.get(error.verify_code, _UNTRUSTED)
        return away("tls", f"the server's certificate {fault}", remedy)
    reason = getattr(error, "reason", None) or ""
    if "ALERT" in reason and ("CERTIFICATE" in reason or "UNKNOWN_CA" in reason):
        remedy = "give one that it trusts as tls.certificate, with tls.key"
        return away("tls", "the server wants another client certificate", remedy)
    if error.errno == ssl.SSL_ERROR_SSL and stage != "request":
        remedy = "check that this port speaks TLS 1.2 or later"
        return away("tls", "the TLS handshake failed", remedy)
    return None


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error:
        yield error
        if isinstance(error, BaseExceptionGroup):  # one error for each of a host's addresses
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
