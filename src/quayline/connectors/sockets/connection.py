"""One TCP or TLS connection, read by one task. Lighter than asyncio's streams, for the hot path."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from math import inf
from typing import cast

from quayline import system
from quayline.connections.alarm import Alarm
from quayline.connections.door import SECONDS_BETWEEN_LOOKS, Pace
from quayline.limits import KIB

_MOST_UNREAD = 256 * KIB


class Connection(asyncio.Protocol):
    transport: asyncio.Transport

    def __init__(self, pace: Pace | None = None) -> None:
        self.pace = pace or Pace()
        self._loop = asyncio.get_running_loop()
        self.clock = self._loop.time
        self.heard_at = self.clock()
        self.metadata: dict[str, str] = {}
        self.is_made = False
        """Not until any TLS handshake is over."""
        self.has_ended = False
        """Nothing more will be received."""
        self.is_congested = False
        """The peer is not reading what we write."""
        self.error: Exception | None = None
        self.on_data: Callable[[bytes], object] | None = None
        """While it is set, it gets the data in place of `read`."""
        self._unread: list[bytes] = []
        self._unread_size = 0
        self._is_interrupted = False
        self._change: asyncio.Future[bool] | None = None
        self._alarm = Alarm(partial(self._wake, is_in_time=False))

    async def read(self, deadline: float | None = None) -> bytes:
        """Empty at the end. Raises `TimeoutError` at `deadline`, by `clock`, or on `interrupt`."""
        while not self._unread:
            if self._is_interrupted:
                self._is_interrupted = False
                raise TimeoutError
            if self.error:
                raise ConnectionError from self.error
            if self.has_ended:
                return b""
            await self._await_change(inf if deadline is None else deadline)
        return self.take_unread()

    def take_unread(self) -> bytes:
        if self._unread_size > _MOST_UNREAD and not self.has_ended:
            self.transport.resume_reading()
        unread, self._unread, self._unread_size = self._unread, [], 0
        return b"".join(unread)

    def write(self, data: bytes) -> None:
        if data and not self.transport.is_closing():
            self.transport.write(data)

    async def drain(self) -> None:
        """Hold up a peer that does not read its answers."""
        while self.is_congested:
            await self._await_change(inf)

    async def room_for(self, size: int) -> None:
        """Hold up a peer, of whose message `size` bytes are in memory, until more will fit."""
        if self.pace.may_hold(size) or self.has_ended:
            return
        self.transport.pause_reading()
        while not (self.pace.may_hold(size) or self.has_ended):
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
        if not self.has_ended and self._unread_size <= _MOST_UNREAD:
            self.transport.resume_reading()

    def interrupt(self) -> None:
        self._is_interrupted = True
        self._wake()

    def stop_reading(self) -> None:
        """`read` gives what has come so far, and then the end. Answers can still be written."""
        if not self.has_ended and not self.transport.is_closing():
            self.transport.pause_reading()
        self.has_ended = True
        self._wake()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self.metadata["REMOTE_IP_ADDRESS"] = (transport.get_extra_info("peername") or [""])[0]
        self.is_made = True
        with suppress(OSError):  # the peer may be gone already
            system.keep_alive(transport.get_extra_info("socket"))

    def data_received(self, data: bytes) -> None:
        self.heard_at = self.clock()
        self.pace.heard(len(data))
        if self.on_data:
            self.on_data(data)
            return
        self._unread.append(data)
        self._unread_size += len(data)
        if self._unread_size > _MOST_UNREAD:
            self.transport.pause_reading()
        self._wake()

    def eof_received(self) -> bool:
        """A peer that has closed its half may still await answers, except over TLS."""
        self.has_ended = True
        self._wake()
        return self.transport.can_write_eof()

    def connection_lost(self, error: Exception | None) -> None:
        self.has_ended, self.error, self.is_congested = True, error, False
        self._alarm.stop()
        self._wake()

    def pause_writing(self) -> None:
        self.is_congested = True

    def resume_writing(self) -> None:
        self.is_congested = False
        self._wake()

    async def _await_change(self, deadline: float) -> None:
        self._change = self._loop.create_future()
        self._alarm.set(deadline)
        if not await self._change:
            raise TimeoutError

    def _wake(self, is_in_time: bool = True) -> None:
        if self._change and not self._change.done():
            self._change.set_result(is_in_time)
