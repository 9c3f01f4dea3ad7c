"""The engine's key, from which one is derived for each purpose."""

import base64
import binascii
import hmac
import os

from quayline.errors import InvalidError
from quayline.storage.configuration import Configuration
from quayline.storage.folder import DataFolder, write_privately

_VARIABLE = "QUAYLINE_KEY"
_CHECK = "keyCheck"


class Keys:
    def __init__(self, folder: DataFolder, configuration: Configuration) -> None:
        with configuration.database:  # of nodes that start together, the first one's key counts
            recorded = configuration.settings().get(_CHECK)
            if not os.environ.get(_VARIABLE) and not folder.key.exists() and recorded is None:
                write_privately(folder.key, base64.urlsafe_b64encode(os.urandom(32)))
            self._master = _read_key(folder)
            check = self.derive("check").hex()
            if recorded is None:
                configuration.set_setting(_CHECK, check)
        if recorded not in (None, check):
            made = "database" if folder.database else "data folder"
            cause = f"this is not the key that the {made} was made with"
            raise InvalidError(cause, place=_origin(folder), remedy="give the original key")

    def derive(self, purpose: str) -> bytes:
        return hmac.digest(self._master, purpose.encode(), "sha256")


def _origin(folder: DataFolder) -> str:
    return _VARIABLE if os.environ.get(_VARIABLE) else str(folder.key)


def _read_key(folder: DataFolder) -> bytes:
    try:
        text = os.environ.get(_VARIABLE) or folder.key.read_text()
        key = base64.b64decode(text.strip().rstrip("=") + "=", b"-_", validate=True)
    except FileNotFoundError:
        remedy = f"set {_VARIABLE} as it was before, or put the file back"
        if folder.database:
            remedy = f"every node needs the first one's: copy its secret.key, or set {_VARIABLE}"
        raise InvalidError("the key is missing", place=_origin(folder), remedy=remedy) from None
    except (binascii.Error, ValueError):
        key = b""
    if len(key) != 32:
        remedy = "make one with: openssl rand -base64 32 | tr +/ -_"
        cause = "the key is not 32 bytes in URL-safe Base64"
        raise InvalidError(cause, place=_origin(folder), remedy=remedy)
    return key
