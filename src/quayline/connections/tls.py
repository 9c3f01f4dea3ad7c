"""The TLS settings of every client and listener.

Certificates are given as PEM text, never as paths, so no setting can read the engine's files.
Making a context reads the system's authorities, so do it off the event loop.
"""

import os
from dataclasses import dataclass
from datetime import datetime
from typing import TYPE_CHECKING, Annotated

from quayline.connections.base import away, required
from quayline.content import Secret
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError

if TYPE_CHECKING:
    from ssl import SSLContext

    from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
    from cryptography.x509 import Certificate


def _certificates(pem: str) -> "list[Certificate]":
    from cryptography import x509

    if "PRIVATE KEY" in pem:
        remedy = "move it to key, which is kept secret"
        raise InvalidError("there is a private key among the certificates", remedy=remedy)
    try:
        return x509.load_pem_x509_certificates(pem.encode())
    except ValueError:
        remedy = "paste the text from -----BEGIN CERTIFICATE----- on, not a file's name"
        raise InvalidError("this is not a PEM certificate", remedy=remedy) from None


Pem = Annotated[str, Checked(_certificates, "pem")]


def private_key(pem: str, password: Secret | None = None) -> "PrivateKeyTypes":
    from cryptography.exceptions import UnsupportedAlgorithm
    from cryptography.hazmat.primitives.serialization import load_pem_private_key

    try:
        return load_pem_private_key(pem.encode(), password.expose().encode() if password else None)
    except (ValueError, TypeError, UnsupportedAlgorithm):
        remedy = "give it as PEM text, with a password only if it is encrypted"
        raise away("settings", "the private key cannot be read", remedy) from None


@dataclass(frozen=True, kw_only=True)
class _Tls(Declared):
    ca: Pem | None = None
    certificate: Pem | None = None
    key: Secret | None = None
    """The certificate's private key, as PEM text."""
    key_password: Secret | None = None
    """The key's password, if it is encrypted."""

    def expiry_dates(self) -> dict[str, datetime]:
        """When `certificate` and `ca` run out: for each, the first of its certificates to do so."""
        return {
            name: min(each.not_valid_after_utc for each in _certificates(pem))
            for name, pem in (("certificate", self.certificate), ("ca", self.ca))
            if pem
        }

    def _context(self, *, listening: bool) -> "SSLContext":
        import ssl

        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER if listening else ssl.PROTOCOL_TLS_CLIENT)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        if self.ca:
            # Partners often hand over only an intermediate, or the peer's own certificate.
            context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
            context.load_verify_locations(cadata=self.ca.encode("ascii", "ignore").decode())
        if self.certificate:
            self._identify(context, self.certificate)
        return context

    def _identify(self, context: "SSLContext", certificate: str) -> None:
        """OpenSSL takes a key only from a file, so it is written under a throw-away password."""
        import ssl
        import tempfile

        from cryptography.hazmat.primitives import serialization

        password = os.urandom(32).hex().encode()
        locked = private_key(required(self.key, "tls.key"), self.key_password).private_bytes(
            serialization.Encoding.PEM,
            serialization.PrivateFormat.PKCS8,
            serialization.BestAvailableEncryption(password),
        )
        with tempfile.NamedTemporaryFile(buffering=0) as file:
            file.write(locked + certificate.encode())
            try:
                context.load_cert_chain(file.name, password=password)
            except ssl.SSLError:
                cause = "the key does not match the certificate, or is too weak"
                remedy = "give the key's own certificate first, then its intermediates"
                raise away("settings", cause, remedy) from None


@dataclass(frozen=True, kw_only=True)
class ClientTls(_Tls):
    """How to check the peer, and how to prove who we are."""

    ca: Pem | None = None
    """The authorities to trust in place of the system's, as PEM text."""
    certificate: Pem | None = None
    """Our client certificate, then any intermediates, as PEM text."""
    verify: bool = True
    """With false, anyone on the network can pose as the peer. Prefer to give ca."""

    def __post_init__(self) -> None:
        if self.key and not self.certificate:
            raise InvalidError("a key needs its certificate", place="certificate", remedy="add it")

    def context(self) -> "SSLContext":
        """Raises `AwayError` if the key is missing or unfit."""
        import ssl

        context = self._context(listening=False)
        if not self.verify:
            context.check_hostname = False
            context.verify_mode = ssl.CERT_NONE
        elif not self.ca:
            context.load_default_certs()
        return context

    def caveat(self) -> str:
        """Ends an address that a person confirms."""
        return "" if self.verify else " without checking its certificate"


@dataclass(frozen=True, kw_only=True)
class ListenerTls(_Tls):
    """How to prove who we are, and which clients to let in."""

    certificate: Pem
    """The listener's certificate, then any intermediates, as PEM text."""
    ca: Pem | None = None
    """If given, each client needs a certificate from one of these authorities. PEM text."""

    def context(self) -> "SSLContext":
        """Raises `AwayError` if the key is missing or unfit."""
        import ssl

        context = self._context(listening=True)
        if self.ca:
            context.verify_mode = ssl.CERT_REQUIRED
        return context
