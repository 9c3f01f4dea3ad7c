"""A throw-away certificate authority."""

import ipaddress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec


def key_text(key, password=None):
    encryption = serialization.NoEncryption()
    if password:
        encryption = serialization.BestAvailableEncryption(password.encode())
    pem, form = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8
    return key.private_bytes(pem, form, encryption).decode()


@dataclass(frozen=True)
class Identity:
    certificate: str
    key: str
    expires: datetime

    @property
    def settings(self):
        return {"certificate": self.certificate, "key": self.key}


class Authority:
    def __init__(self, name="Test authority"):
        self._name = _name(name)
        self._key = ec.generate_private_key(ec.SECP256R1())
        self.certificate = self._sign(
            self._name, self._key, _in_days(365), x509.BasicConstraints(ca=True, path_length=None)
        )

    def issue(self, host="127.0.0.1", *, days=30, password=None):
        """For a server or a client. With negative days it has expired."""
        key, expires = ec.generate_private_key(ec.SECP256R1()), _in_days(days)
        try:
            name = x509.IPAddress(ipaddress.ip_address(host))
        except ValueError:
            name = x509.DNSName(host)
        certificate = self._sign(_name(host), key, expires, x509.SubjectAlternativeName([name]))
        return Identity(certificate, key_text(key, password), expires)

    def _sign(self, subject, key, expires, extension):
        certificate = (
            x509.CertificateBuilder()
            .issuer_name(self._name)
            .subject_name(subject)
            .public_key(key.public_key())
            .serial_number(x509.random_serial_number())
            .not_valid_before(_in_days(-400))
            .not_valid_after(expires)
            .add_extension(extension, critical=False)
            .sign(self._key, hashes.SHA256())
        )
        return certificate.public_bytes(serialization.Encoding.PEM).decode()


def _name(text):
    return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])


def _in_days(days):
    return datetime.now(UTC).replace(microsecond=0) + timedelta(days=days)
