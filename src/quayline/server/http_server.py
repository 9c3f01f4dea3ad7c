"""Serves an app by uvicorn, behind a door: uvicorn itself waits for any caller for ever."""

import asyncio
import socket
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import uvicorn

from quayline.connections.door import SLOWEST_BYTES_PER_SECOND, Door, Guest, hang_up
from quayline.limits import Limits

if TYPE_CHECKING:
    from starlette.types import ASGIApp, Message, Receive, Scope, Send

_SECONDS_KEPT_ALIVE = 75
"""Longer than clients and proxies keep one, or it could be closed just as they use it again."""
SECONDS_ALLOWED = 90

_QUIET: dict[str, Any] = {"log_config": None, "access_log": False, "server_header": False}


class HttpServer(uvicorn.Server):
    capture_signals = nullcontext  # type: ignore[assignment]  # stopping is the supervisor's job
    _accepting: asyncio.Task[None]

    def __init__(
        self, app: "ASGIApp", options: dict[str, Any], limits: Callable[[], Limits]
    ) -> None:
        waits: dict[str, Any] = {
            "timeout_graceful_shutdown": 2,
            "timeout_keep_alive": _SECONDS_KEPT_ALIVE,
        }
        config = uvicorn.Config(_Paced(app), **waits, **_QUIET, **options)
        super().__init__(config)
        # An idle HTTP connection costs its caller nothing to lose, so it gives way at once.
        self._door = Door(
            "the HTTP port",
            lambda: _with_usual_places(limits()),
            seconds_to_give_way=0,
            seconds_allowed=SECONDS_ALLOWED,
        )

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        [listening] = sockets or []
        await super().startup([])
        accepting = self._door.hand_over(listening, self._protocol_for, self.config.ssl)
        self._accepting = asyncio.create_task(accepting)

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._accepting.cancel()
        await asyncio.wait([self._accepting])
        await super().shutdown(sockets)

    def _protocol_for(self, guest: Guest) -> asyncio.Protocol:
        state = self.lifespan.state | {"guest": guest}
        return self.config.http_protocol_class(  # type: ignore[call-arg]
            config=self.config, server_state=self.server_state, app_state=state
        )


def _with_usual_places(limits: Limits) -> Limits:
    """A low limit must not shut out the administrator who would raise it."""
    places = max(limits.connections_per_listener, Limits.connections_per_listener)
    return replace(limits, connections_per_listener=places)


@dataclass(frozen=True)
class _Paced:
    app: "ASGIApp"

    async def __call__(self, scope: "Scope", receive: "Receive", send: "Send") -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        guest: Guest = scope["state"]["guest"]
        if scope["type"] == "http":
            exchange = _Exchange(guest, receive, send)
            receive, send = exchange.receive, exchange.send
        try:
            with guest:
                await self.app(scope, receive, send)
        finally:
            guest.release()
            if scope["type"] == "websocket" and guest.has_place:  # it could go on sending frames
                asyncio.get_running_loop().call_later(1, hang_up, guest.socket)


class _Exchange:
    """Tells the door when it is the caller that a request is waiting for."""

    def __init__(self, guest: Guest, receive: "Receive", send: "Send") -> None:
        self._guest, self._receive, self._send = guest, receive, send
        self._size = 0
        self._is_whole = False
        guest.catch_up()
        guest.seconds_to_read = 0

    async def receive(self) -> "Message":
        guest = self._guest
        if self._is_whole:  # a stream of events is listening for the caller's leaving
            return await self._receive()
        guest.is_served = False
        await guest.room_for(self._size)
        message = await self._receive()
        guest.is_served, self._is_whole = True, not message.get("more_body")
        guest.heard(size := len(message.get("body", b"")))
        self._size += size
        return message

    async def send(self, message: "Message") -> None:
        guest = self._guest
        guest.release()
        guest.catch_up()
        guest.is_served = False
        await self._send(message)
        guest.is_served = True
        if body := message.get("body"):  # it may all be in a buffer still
            guest.seconds_to_read = len(body) / SLOWEST_BYTES_PER_SECOND
