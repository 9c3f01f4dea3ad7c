"""Reads e-mail addresses as people type them, so strictly that none can smuggle in another."""

import re
from typing import NamedTuple

from quayline.errors import InvalidError

_ADDRESS = r"[\w!#$%&'*+/=?^`{|}~.-]{1,64}@[A-Za-z0-9.-]{1,253}"
_MAILBOX = re.compile(
    rf"""(?P<bare>{_ADDRESS})
       | (?:"(?P<quoted>[^"\r\n]*+)"\ *+|(?P<name>[^"<>@\r\n]*+))<(?P<address>{_ADDRESS})>""",
    re.ASCII | re.VERBOSE,
)
_ENTRY = re.compile(r'(?:"[^"]*+"|[^,;])++')


class Mailbox(NamedTuple):
    name: str
    address: str


def read_mailbox(text: str) -> Mailbox:
    found = _MAILBOX.fullmatch(text.strip())
    if not found or "=?" in text:  # a reader would decode that into anything
        remedy = "write one like lab@example.org, or Lab <lab@example.org>"
        raise InvalidError("this is not an e-mail address", remedy=remedy, data=text)
    name = found["quoted"] or found["name"] or ""
    return Mailbox(name.strip(), found["bare"] or found["address"])


def read_mailboxes(text: str) -> list[Mailbox]:
    """With commas or semicolons between them."""
    return [read_mailbox(entry) for entry in _ENTRY.findall(text) if entry.strip()]
