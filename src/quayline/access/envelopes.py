"""Seals a step's state for the browser to carry, so that a stranger makes us store nothing."""

import base64
import time

from quayline.access.vault import Vault
from quayline.errors import InvalidError

_SECONDS = 15 * 60


class Envelopes:
    def __init__(self, vault: Vault) -> None:
        self._vault = vault

    def seal(self, contents: dict[str, str], purpose: str) -> str:
        sealed = self._vault.seal(contents | {"until": str(int(time.time()) + _SECONDS)}, purpose)
        return base64.urlsafe_b64encode(sealed or b"").decode().rstrip("=")

    def open(self, envelope: str, purpose: str) -> dict[str, str]:
        try:
            contents = self._vault.open(base64.urlsafe_b64decode(envelope + "=="), purpose)
        except (ValueError, InvalidError):
            contents = {}
        if int(contents.pop("until", 0)) < time.time():
            raise InvalidError("this page has expired", remedy="please start again")
        return contents
