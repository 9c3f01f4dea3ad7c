"""Keeps a call on its connection's host and under its path, and its headers from being forged."""

import re
from collections.abc import Mapping
from urllib.parse import SplitResult, quote, unquote, urlencode, urlsplit

from quayline.connections.base import Request
from quayline.errors import InvalidError

_PORTS = {"http": 80, "https": 443}
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_TRANSPORT_HEADERS = {"connection", "content-length", "host", "te", "transfer-encoding", "upgrade"}
_ABSOLUTE = re.compile(r"(?i)[a-z][a-z0-9+.-]*://")
_URL_PUNCTUATION = "%/?:@!$&'()*+,;=[]"


def check_url(url: str) -> None:
    """No error quotes the URL, which may hold a password."""
    malformed = InvalidError("the URL is malformed", remedy="write https://HOST/PATH")
    try:
        parts = urlsplit(url)
        scheme, host, _ = _origin(parts)
        host.encode("idna")
    except ValueError:
        raise malformed from None
    if "@" in parts.netloc:
        remedy = "give them under auth, where the password is kept secret"
        raise InvalidError("the URL cannot hold a user name or password", remedy=remedy)
    is_sound = scheme in _PORTS and re.fullmatch(r"[\w.:-]+", host) and url.isprintable()
    if not is_sound or re.search(r"[ #\\]", url) or _climbs(parts.path):
        raise malformed


def check_header_name(name: str) -> None:
    if not _HEADER_NAME.fullmatch(name):
        remedy = "use letters, digits and hyphens"
        raise InvalidError("this is not a header's name", remedy=remedy, data=name)
    if name.lower() in _TRANSPORT_HEADERS:
        raise InvalidError(f"the engine sets the header {name.lower()}", remedy="leave it out")


def fits_header(value: str) -> bool:
    return value.isascii() and value.replace("\t", " ").isprintable()


def check_headers(headers: Mapping[str, str]) -> None:
    for name, value in headers.items():
        check_header_name(name)
        if not fits_header(value):
            cause = "a header's value holds a line break, or a character outside ASCII"
            raise InvalidError(cause, remedy="remove or percent-encode it", data=name)


def check_method(method: str) -> None:
    # TRACE would echo the credentials, and CONNECT would open a tunnel.
    if not re.fullmatch(r"[A-Za-z-]+", method) or method.upper() in ("TRACE", "CONNECT"):
        remedy = "use GET, POST, PUT, PATCH or DELETE"
        raise InvalidError("this HTTP method is not allowed", remedy=remedy, data=method)


def target(base: str, request: Request) -> str:
    """The URL to call. A whole URL may be given, as a FHIR paging link is, if it is under ours."""
    given = quote(request.path, safe=_URL_PUNCTUATION, errors="surrogateescape")
    path, _, query = given.partition("?")
    root, _, fixed_query = base.partition("?")
    if _ABSOLUTE.match(path):
        url = path
    else:
        url = f"{root.rstrip('/')}/{path.removeprefix('/')}" if path else root
    if path.startswith("//") or not is_under(base, url):
        remedy = "give a path under it, or use another connection"
        raise InvalidError("the path leaves the connection's URL", remedy=remedy, data=request.path)
    added = urlencode(list(request.parameters), quote_via=quote, errors="surrogateescape")
    kept = [pair for pair in fixed_query.split("&") if pair not in query.split("&")]
    whole_query = "&".join(filter(None, (*kept, query, added)))
    return f"{url}?{whole_query}" if whole_query else url


def is_under(base: str, url: str) -> bool:
    try:
        ours, theirs = urlsplit(base), urlsplit(url)
        if _origin(ours) != _origin(theirs) or "@" in theirs.netloc or _climbs(theirs.path):
            return False
    except ValueError:
        return False
    return f"{unquote(theirs.path)}/".startswith(f"{unquote(ours.path).rstrip('/')}/")


def _origin(parts: SplitResult) -> tuple[str, str, int | None]:
    return parts.scheme, parts.hostname or "", parts.port or _PORTS.get(parts.scheme)


def _climbs(path: str) -> bool:
    """Servers differ: some decode twice, take a backslash for a slash, or drop ;parameters."""
    segments = re.split(r"[/\\]", unquote(unquote(path)))
    return any(segment.partition(";")[0].strip() == ".." for segment in segments)
