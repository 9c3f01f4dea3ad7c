"""Opens a listener's port, and tests one without calling whatever may hold it.

A listener locks an empty file in the data folder, so that a test in another process can tell a
port that this engine holds from one that another program has taken.
"""

import errno
import socket
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import BinaryIO

from quayline import system
from quayline.connections.base import AwayError, away
from quayline.connections.threads import in_thread

BACKLOG = 1024


async def listen(host: str, port: int, data_folder: Path, until: ExitStack) -> socket.socket:
    """Raises `AwayError`. The port is held until `until` closes."""
    try:
        listening = until.enter_context(await _bind(host, port))
    except OSError as error:
        raise _cannot_listen(host, port, error).within("source.connector") from None
    with suppress(OSError):  # a full disk must not keep a listener from refusing messages
        system.try_lock(until.enter_context(_claim(data_folder, port)).fileno())
    return listening


async def test(host: str, port: int, data_folder: Path) -> None:
    try:
        (await _bind(host, port)).close()
    except OSError as error:
        if error.errno != errno.EADDRINUSE or not _is_ours(data_folder, port):
            raise _cannot_listen(host, port, error) from None


async def _bind(host: str, port: int) -> socket.socket:
    found = await in_thread(lambda: socket.getaddrinfo(host, port, type=socket.SOCK_STREAM))
    family, *_, address = min(found, key=lambda each: each[0] != socket.AF_INET)
    listening = socket.create_server(address, family=family, backlog=BACKLOG)
    listening.setblocking(False)
    return listening


def _claim(data_folder: Path, port: int) -> BinaryIO:
    (data_folder / "ports").mkdir(mode=0o700, exist_ok=True)
    (path := data_folder / "ports" / str(port)).touch(mode=0o600)
    return path.open("rb")


def _is_ours(data_folder: Path, port: int) -> bool:
    with suppress(OSError), _claim(data_folder, port) as claim:
        return not system.try_lock(claim.fileno())
    return False


def _cannot_listen(host: str, port: int, error: OSError) -> AwayError:
    cause = f"cannot listen on {host}:{port}: {system.describe(error)}"
    if isinstance(error, socket.gaierror):
        return away("resolve", cause, "give one of this machine's addresses")
    return away("connect", cause, "choose another port, or stop what is using this one")
