"""Calls between two of the engine's processes, for the sides that have an event loop."""

import asyncio
import logging
import os
import pickle
import socket
import sys
from collections.abc import Sequence
from itertools import count
from typing import Any, cast

from quayline.errors import QuaylineError, UnavailableError
from quayline.runtime.wire import HEADER, Kind, pack

log = logging.getLogger(__name__)


class LinkClosedError(UnavailableError):
    def __init__(self, cause: str = "a process of the engine stopped", **_: str) -> None:
        super().__init__(cause, remedy="it restarts alone, so try again")


class Link(asyncio.Protocol):
    """`call` runs a method of the other side's handler."""

    _transport: asyncio.Transport

    def __init__(self, handler: object = None) -> None:
        self.handler = handler
        self.closed = asyncio.Event()
        self._buffer = bytearray()
        self._ids = count()
        self._awaited: dict[int, asyncio.Future[Any]] = {}
        self._serving: set[asyncio.Task[None]] = set()

    @classmethod
    async def over(cls, connection: socket.socket, handler: object = None) -> "Link":
        loop = asyncio.get_running_loop()
        return (await loop.create_unix_connection(lambda: cls(handler), sock=connection))[1]

    async def call(self, method: str, *arguments: Any) -> Any:
        if self._transport.is_closing():
            raise LinkClosedError
        call_id = next(self._ids)
        answer = self._awaited[call_id] = asyncio.get_running_loop().create_future()
        try:
            self._transport.write(pack(Kind.CALL, call_id, (method, arguments)))
            return await answer
        finally:
            del self._awaited[call_id]

    def close(self) -> None:
        self._transport.close()

    def abandon_calls(self) -> None:
        """Stop working on the other side's calls."""
        for task in self._serving:
            task.cancel()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, error: Exception | None) -> None:
        self.closed.set()
        for answer in self._awaited.values():
            if not answer.done():
                answer.set_exception(LinkClosedError())

    def data_received(self, data: bytes) -> None:
        buffer = self._buffer
        buffer += data
        while len(buffer) >= HEADER.size:
            end = HEADER.size + HEADER.unpack_from(buffer)[0]
            if len(buffer) < end:
                return
            with memoryview(buffer) as view:
                kind, call_id, payload = pickle.loads(view[HEADER.size : end])
            del buffer[:end]
            self._dispatch(kind, call_id, payload)

    def _dispatch(self, kind: int, call_id: int, payload: Any) -> None:
        if kind == Kind.CALL:
            task = asyncio.get_running_loop().create_task(self._serve(call_id, *payload))
            self._serving.add(task)
            task.add_done_callback(self._serving.discard)
        elif (answer := self._awaited.get(call_id)) and not answer.done():
            (answer.set_result if kind == Kind.RETURN else answer.set_exception)(payload)

    async def _serve(self, call_id: int, method: str, arguments: Sequence[Any]) -> None:
        try:
            reply = pack(Kind.RETURN, call_id, await getattr(self.handler, method)(*arguments))
        except QuaylineError as error:
            reply = pack(Kind.RAISE, call_id, error)
        except Exception:
            log.exception("%s failed", method)
            reply = pack(Kind.RAISE, call_id, UnavailableError("the engine failed; see its log"))
        if not self._transport.is_closing():
            self._transport.write(reply)


async def start_child(
    module: str, descriptors: Sequence[int], handler: object = None
) -> tuple[asyncio.subprocess.Process, Link]:
    """Run a module as a process. It gets our id, its end of the link, and `descriptors`."""
    ours, theirs = socket.socketpair()
    passed = [theirs.fileno(), *descriptors]
    inherited = {name: value for name, value in os.environ.items() if "QUAYLINE" not in name}
    try:
        with theirs:
            process = await asyncio.create_subprocess_exec(
                # -P: a file in the working folder must not stand in for a library.
                *(sys.executable, "-P", "-m", module, str(os.getpid()), *map(str, passed)),
                stdin=asyncio.subprocess.DEVNULL,
                pass_fds=passed,
                env=inherited,
            )
    except BaseException:
        ours.close()
        raise
    return process, await Link.over(ours, handler)
