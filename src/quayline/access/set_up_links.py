"""One-time links with which a user chooses how to sign in."""

import secrets
import time

from quayline.access.callers import FOLDER_OWNER, digest_of
from quayline.errors import InvalidError
from quayline.storage.accounts import Accounts
from quayline.storage.configuration import Configuration

_SECONDS = 24 * 3600
_OFFERED = "firstLinkOffered"


def make_link(accounts: Accounts, user: str, engine_url: str) -> str:
    """It replaces the user's earlier link."""
    code = secrets.token_urlsafe(32)
    accounts.sign_ins.put_link(user, digest_of(code), time.time() + _SECONDS)
    return f"{engine_url}/set-up?code={code}"


def has_started(configuration: Configuration) -> bool:
    return _OFFERED in configuration.settings()


def first_link(configuration: Configuration, engine_url: str) -> str | None:
    """For `admin`, at the first start only: logs outlive starts, and more people read them."""
    if has_started(configuration):
        return None
    with configuration.database:
        configuration.set_setting(_OFFERED, True)
        return make_link(configuration.accounts, FOLDER_OWNER.user.name, engine_url)


def user_of_link(accounts: Accounts, code: str) -> str:
    if user := accounts.sign_ins.user_of_link(digest_of(code)):
        return user
    remedy = "an administrator can make a new one with: quayline user link NAME"
    raise InvalidError("this link has been used, or has expired", remedy=remedy)
