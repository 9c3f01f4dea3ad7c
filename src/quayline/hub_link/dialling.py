"""Dials a Hub over TLS, and says in plain words why that failed."""

import asyncio
import logging
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, InvalidStatus, ProxyError, WebSocketException
from websockets.typing import Subprotocol

from quayline import system
from quayline.errors import InvalidError, QuaylineError, UnavailableError
from quayline.hub_link import frames
from quayline.hub_link.frames import Parting, Welcome

_SECONDS_TO_OPEN = 20

_PARTINGS: dict[int, tuple[str, str]] = {
    Parting.UNKNOWN: (
        "the Hub does not know this engine, and may have removed it",
        "leave the Hub, and enrol with a new code",
    ),
    Parting.TAKEN: (
        "the Hub already has a link under this enrolment",
        "wait, since one that has died ends by itself; "
        "leave the Hub here only if this engine is a restored copy of another",
    ),
    Parting.OTHER_PROTOCOL: ("the Hub's release cannot talk to this one", "upgrade the older"),
    Parting.MISBEHAVED: ("the Hub refused what this engine sent", "compare their versions"),
}

# Its log quotes frames.
_SILENT = logging.Logger(__name__, logging.CRITICAL)


class _WithoutRedirects(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Whoever answered at the new address would be taken for the Hub."""
        return exc


@asynccontextmanager
async def dial(
    url: str, secret: str, tls: ssl.SSLContext, path: str = frames.LINK_PATH
) -> AsyncIterator[tuple[ClientConnection, Welcome]]:
    """Raises `QuaylineError`, also if the link breaks later."""
    try:
        async with _WithoutRedirects(
            f"wss{url.removeprefix('https')}{path}",
            ssl=tls,
            additional_headers={"Authorization": f"Bearer {secret}"},
            subprotocols=[Subprotocol(frames.PROTOCOL)],
            compression=None,
            max_size=frames.LARGEST_FRAME,
            max_queue=2,
            open_timeout=_SECONDS_TO_OPEN,
            close_timeout=2,
            user_agent_header="Quayline",
            logger=_SILENT,
        ) as connection:
            first = frames.decode(await asyncio.wait_for(connection.recv(), _SECONDS_TO_OPEN))
            if not first or not (welcome := frames.read(Welcome, first.body)):
                raise UnavailableError("what answers is not a Quayline Hub")
            yield connection, welcome
    except (OSError, WebSocketException) as error:
        raise _explained(error, path) from None


def _explained(error: Exception, path: str) -> QuaylineError:
    match error:
        case ConnectionClosed(rcvd=close) if close and close.code in _PARTINGS:
            if path == frames.ENROL_PATH and close.code == Parting.UNKNOWN:
                cause = "the code has been used, has expired or is mistyped"
                return InvalidError(cause, remedy="ask the Hub's administrator for a new one")
            cause, remedy = _PARTINGS[close.code]
        case ConnectionClosed():
            cause, remedy = "the link to the Hub was closed", ""
        case ssl.SSLCertVerificationError():
            cause = f"the Hub's certificate is not trusted: {error.verify_message.rstrip('.')}"
            remedy = "check the address, or enrol with the certificate of the Hub's authority"
            return InvalidError(cause, remedy=remedy)
        case InvalidStatus(response=response):
            cause = f"the Hub's address answers with HTTP status {response.status_code}"
            remedy = "check that the Hub runs there, and that its proxy passes WebSockets on"
        case ProxyError():
            cause, remedy = "the proxy in HTTPS_PROXY refused the connection", "ask its owner"
        case ssl.SSLError() | WebSocketException():
            cause, remedy = "what answers is not a Quayline Hub with TLS", "check the address"
        case _:
            cause = f"cannot reach the Hub: {_network_fault(error)}"
            remedy = "check the address, and that the firewall lets this machine out to it"
    return UnavailableError(cause, remedy=remedy)


def _network_fault(error: Exception) -> str:
    if isinstance(error, socket.gaierror):
        return "its name is unknown"
    has_number = isinstance(error, OSError) and error.errno
    return system.describe(error) if isinstance(error, OSError) and has_number else "no answer"
