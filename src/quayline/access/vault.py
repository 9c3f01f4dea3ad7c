"""Encrypts an object's passwords and keys for storage."""

import json
import os
from typing import TYPE_CHECKING

from quayline.errors import InvalidError

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

Secrets = dict[str, str]
"""By their place in the document."""

_NONCE_BYTES = 12


class Vault:
    def __init__(self, key: bytes) -> None:
        self._key = key

    def seal(self, secrets: Secrets, owner: str) -> bytes | None:
        """They open only for the same owner, so that a row cannot be moved to another object."""
        if not secrets:
            return None
        nonce = os.urandom(_NONCE_BYTES)
        return nonce + self._cipher().encrypt(nonce, json.dumps(secrets).encode(), owner.encode())

    def open(self, sealed: bytes | None, owner: str) -> Secrets:
        if not sealed:
            return {}
        from cryptography.exceptions import InvalidTag

        try:
            plain = self._cipher().decrypt(
                sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], owner.encode()
            )
        except InvalidTag:
            raise InvalidError(
                "the saved passwords are damaged", remedy="restore a backup"
            ) from None
        secrets: Secrets = json.loads(plain)
        return secrets

    def _cipher(self) -> "AESGCM":
        from cryptography.hazmat.primitives.ciphers.aead import AESGCM  # late: many need none

        return AESGCM(self._key)
