"""The address by which a request reached the engine, which names it in OAuth and in cookies."""

import re
from typing import NamedTuple
from urllib.parse import urlsplit

from quayline.errors import InvalidError

RESOURCE_METADATA_PATH = "/.well-known/oauth-protected-resource/mcp"

_HTTPS = re.compile(r"(https://(?:[\w.-]+|\[[0-9a-f:.]+\])(?::([0-9]{1,5}))?)/*")
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[1-9][0-9]{0,4})?")
_LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")


class Names(NamedTuple):
    """What Host and Origin may say. Another name may be a DNS rebinding. `:*` is any port."""

    hosts: list[str]
    origins: list[str]

    @classmethod
    def of(cls, urls: list[str]) -> "Names":
        any_port = [f"{host}:*" for host in _LOOPBACK_HOSTS]
        urls = [url.lower() for url in urls]
        hosts = [*_LOOPBACK_HOSTS, *any_port, *(urlsplit(url).netloc for url in urls)]
        return cls(hosts, [*(f"http://{host}" for host in any_port), *urls])

    def has_host(self, host: str) -> bool:
        return _is_among(host.lower(), self.hosts)

    def has_origin(self, origin: str) -> bool:
        """A program sends none."""
        return not origin or _is_among(origin.lower(), self.origins)


def own_address(engine_url: str, host_header: str) -> str | None:
    """None for a name that is not the engine's, which may be a DNS rebinding."""
    own, host = urlsplit(engine_url.lower()), host_header.lower()
    if own.scheme == "https":  # there is one address, whatever the proxy makes of the header
        return f"https://{own.netloc.removesuffix(':443')}"
    # People type localhost as often as 127.0.0.1, and an SSH tunnel has a port of its own.
    return (
        f"http://{host.removesuffix(':80')}" if host == own.netloc or _is_loopback(host) else None
    )


def https_origin(url: str, place: str) -> str:
    """As clients spell it in Host and Origin: in lower case, and without the usual port."""
    found = _HTTPS.fullmatch(url.lower())
    if not found or int(found[2] or 0) >= 1 << 16:
        remedy = "give it with no path, such as https://quayline.example.org"
        raise InvalidError("this is not an https address", place=place, remedy=remedy)
    return found[1].removesuffix(":443")


def _is_among(name: str, names: list[str]) -> bool:
    return name in names or re.sub(r":[0-9]+\Z", ":*", name) in names


def _is_loopback(host: str) -> bool:
    found = _LOOPBACK.fullmatch(host)
    return found is not None and int((found[2] or ":0")[1:]) < 1 << 16
