"""Fetches a client's metadata document. A stranger chose its address, so it must be public."""

import asyncio
import ipaddress
import re
import socket
from typing import Any

from quayline.access.web_documents import SECONDS, fetch_object
from quayline.errors import InvalidError, UnavailableError

_ADDRESS = re.compile(
    r"https://(?P<authority>(?P<host>[A-Za-z0-9.-]+)(?::(?P<port>[0-9]{1,5}))?)"
    r"(?P<path>(?:/(?!\.\.?(?:/|$))[\w.~%+@-]+)+/?)",
    re.ASCII,
)
_LONGEST_ADDRESS = 300
_LARGEST_DOCUMENT = 16 * 1024
# Other IPv6 addresses, and those of 6to4, can stand for an IPv4 address that is internal.
_GLOBAL_UNICAST = ipaddress.ip_network("2000::/3")


async def fetch_client_document(url: str, internal_hosts: set[str]) -> dict[str, Any]:
    parts = _ADDRESS.fullmatch(url) if len(url) <= _LONGEST_ADDRESS else None
    if not parts or not 0 < (port := int(parts["port"] or 443)) < 1 << 16:
        raise InvalidError("the client's id is not a plain https address with a path")
    host = parts["host"].lower()
    addresses = await _resolve(host, port)
    if not addresses or not (host in internal_hosts or all(map(_is_public, addresses))):
        raise UnavailableError("the client's site has no public address")
    # To the address that was checked: a second look-up could give another.
    checked = min(addresses, key=lambda each: ":" in each)
    document = await fetch_object(
        "GET",
        f"https://{f'[{checked}]' if ':' in checked else checked}:{port}{parts['path']}",
        what="the client's site",
        limit=_LARGEST_DOCUMENT,
        by_proxy=False,
        headers={"Host": parts["authority"]},
        extensions={"sni_hostname": host},
    )
    if document.get("client_id") != url:
        raise InvalidError("the client's document names another client_id than its own address")
    if "client_secret" in document or document.get("token_endpoint_auth_method", "none") != "none":
        raise InvalidError('the token_endpoint_auth_method of the client\'s document is not "none"')
    return document


async def _resolve(host: str, port: int) -> list[str]:
    try:
        async with asyncio.timeout(SECONDS):
            loop = asyncio.get_running_loop()
            found = await loop.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return []
    return [str(each[4][0]) for each in found]


def _is_public(text: str) -> bool:
    address = ipaddress.ip_address(text)
    if address.version == 6 and (address not in _GLOBAL_UNICAST or address.sixtofour):
        return False
    return address.is_global and not address.is_multicast
