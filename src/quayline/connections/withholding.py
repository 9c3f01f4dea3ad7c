"""Takes a connection's own secrets out of what its peer says, since scripts read that."""

import html
import json
import re
from collections.abc import Iterable
from urllib.parse import quote, quote_plus

from quayline.content import WITHHELD

# A shorter secret counts only as a whole word: the password 1234 must not spoil the id 91234.
_DISTINCTIVE_LENGTH = 8


def withhold(secrets: Iterable[str], said: bytes) -> bytes:
    spellings = {each.encode() for secret in secrets if secret for each in _spellings(secret)}
    for spelling in sorted(spellings, key=len, reverse=True):
        if len(spelling) >= _DISTINCTIVE_LENGTH:
            said = said.replace(spelling, WITHHELD.encode())
        elif spelling in said:
            word = re.escape(spelling)
            pattern = word + rb"(?<![A-Za-z0-9]" + word + rb")(?![A-Za-z0-9])"
            said = re.sub(pattern, WITHHELD.encode(), said)
    return said


def withhold_in_text(secrets: Iterable[str], said: str) -> str:
    return withhold(secrets, said.encode(errors="replace")).decode()


def _spellings(secret: str) -> list[str]:
    """As it is, and as JSON, XML and URLs escape it."""
    in_json = json.dumps(secret)[1:-1]
    in_xml = html.escape(secret, quote=False)
    in_urls = quote(secret, safe=""), quote_plus(secret)
    return [secret, in_json, in_json.replace("/", r"\/"), in_xml, html.escape(secret), *in_urls]
