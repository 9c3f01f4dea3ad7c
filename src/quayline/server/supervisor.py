"""Runs an engine until it is told to stop."""

import asyncio
import secrets
import signal
import socket
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quayline import system
from quayline.access.own_address import https_origin
from quayline.content import Secret
from quayline.errors import InvalidError, UnavailableError
from quayline.operations.engine import Engine
from quayline.runtime.cluster.identity import Identity
from quayline.runtime.logs import log_to, start_logging
from quayline.server.http_server import HttpServer
from quayline.storage.folder import Address, DataFolder

if TYPE_CHECKING:
    from starlette.applications import Starlette

_SECONDS_FOR_LOCK = 3


class Service:
    """What is served, which a Hub replaces."""

    engine_class = Engine
    keeps_log_file = True

    def claim(self, engine: Engine) -> None:
        if engine.is_hub:
            remedy = "run it with quayline hub, or give the engine one of its own with --data"
            place = str(engine.folder.path)
            raise InvalidError("this is a Hub's data folder", place=place, remedy=remedy)

    def app(self, engine: Engine, owner_token: str, urls: list[str]) -> "Starlette":
        from quayline.server.app import build_app

        return build_app(engine, owner_token, urls)

    def listen(self, host: str, port: int) -> list[tuple[socket.socket, dict[str, Any]]]:
        """Each socket with its options for uvicorn. The command line uses the first."""
        return [(listen(host, port), {"ws": "none"})]


async def supervise(
    data: Path,
    host: str,
    port: int,
    public_url: str | None,
    once_ready: Callable[[Engine], Awaitable[None]],
    service: Service | None = None,
    database: Secret | None = None,
    identity: Identity | None = None,
) -> None:
    """`once_ready` runs beside the engine, and is cancelled when that stops."""
    service = service or Service()
    start_logging()
    system.allow_many_open_files()
    _check_exposure(host, public_url)
    public_url = None if public_url is None else https_origin(public_url, "--public-url")
    folder = DataFolder(data.resolve(), database)
    folder.create()
    # A killed engine's workers take a moment to let go.
    if (lock := folder.lock(_SECONDS_FOR_LOCK)) is None:
        raise UnavailableError(
            "another engine is running on this data folder",
            place=str(folder.path),
            remedy="stop it first, or give this one a folder of its own with --data",
        )
    if service.keeps_log_file:
        log_to(folder)
    listeners = service.listen(host, port)
    identity = (identity or Identity()).named_by_default(listeners[0][0].getsockname()[1])
    identity.label_sessions()
    engine = service.engine_class(folder, lock)
    engine.identity = identity
    stopping = asyncio.Event()
    for stop in (signal.SIGINT, signal.SIGTERM):
        asyncio.get_running_loop().add_signal_handler(stop, stopping.set)
    try:
        service.claim(engine)
        local_url = _url_of(listeners[0][0])
        # Channels listen first: importing the MCP SDK takes longer than starting them.
        await engine.start(public_url or local_url)
        await _serve_http(engine, service, listeners, local_url, stopping, once_ready)
    finally:
        await engine.close()


async def _serve_http(
    engine: Engine,
    service: Service,
    listeners: list[tuple[socket.socket, dict[str, Any]]],
    local_url: str,
    stopping: asyncio.Event,
    once_ready: Callable[[Engine], Awaitable[None]],
) -> None:
    owner_token = secrets.token_urlsafe(32)
    app = service.app(engine, owner_token, [engine.url, local_url])
    servers = {
        listener: HttpServer(app, options, lambda: engine.last_known_settings.limits)
        for listener, options in listeners
    }
    serving = [asyncio.create_task(each.serve([listener])) for listener, each in servers.items()]
    engine.folder.publish(Address(local_url, owner_token))

    async def run_beside() -> None:
        await once_ready(engine)
        await stopping.wait()

    waits = [asyncio.create_task(run_beside()), asyncio.create_task(stopping.wait())]
    done, _ = await asyncio.wait([*serving, *waits], return_when=asyncio.FIRST_COMPLETED)
    for task in waits:
        task.cancel()
    for server in servers.values():
        server.should_exit = True
    await asyncio.gather(*serving, *done)


def _check_exposure(host: str, public_url: str | None) -> None:
    if public_url is None and not system.is_loopback(host):
        raise InvalidError(
            "plain HTTP is served on loopback only, as tokens would cross the network in it",
            place="--host",
            remedy="put a TLS proxy in front, and declare it with --public-url https://...",
        )


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=1024)
    except OSError as error:
        cause = f"cannot listen on {host}:{port}: {system.describe(error)}"
        raise UnavailableError(cause, remedy="choose another port with --port") from None


def _url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
