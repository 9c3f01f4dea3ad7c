"""Lets callers in at a listener, and bounds the connections and the memory that they can take.

Every listener has one. A caller that has to wait is simply not read, so it loses nothing. One that
has stalled is hung up on when another needs its place.
"""

import asyncio
import logging
import socket
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import TYPE_CHECKING

from quayline import system
from quayline.limits import KIB, MIB, Limits

if TYPE_CHECKING:
    from ssl import SSLContext

log = logging.getLogger(__name__)

SECONDS_TO_GIVE_WAY = 60
SECONDS_TO_GIVE_UP_MEMORY = 10
SECONDS_BETWEEN_LOOKS = 0.1
SLOWEST_BYTES_PER_SECOND = KIB

_SMALL_MESSAGE = 128 * KIB
_LARGEST_MESSAGES_AT_ONCE, _LEAST_MEMORY = 4, 16 * MIB
_SECONDS_FOR_HANDSHAKE = 10
_SECONDS_BETWEEN_WARNINGS = 60


class Pace:
    """How far a peer has fallen behind. Inside `with`, it is the peer that waits for us."""

    def __init__(self, longest_lag: float = SECONDS_TO_GIVE_WAY) -> None:
        self.kept_up_at = monotonic()
        self.is_served = False
        self._longest_lag = longest_lag

    def heard(self, size: int) -> None:
        """Each byte buys a little time, so that dripping them is no better than silence."""
        now = monotonic()
        bought = max(self.kept_up_at, now - self._longest_lag) + size / SLOWEST_BYTES_PER_SECOND
        self.kept_up_at = min(now, bought)

    def catch_up(self) -> None:
        self.kept_up_at = monotonic()

    def __enter__(self) -> None:
        self.is_served = True

    def __exit__(self, *_: object) -> None:
        self.is_served, self.kept_up_at = False, monotonic()

    def may_hold(self, size: int) -> bool:
        """Says how many of its bytes are in memory, and asks whether more may be read."""
        return True


class Guest(Pace):
    """A caller that was let in. It has its place until its socket is closed."""

    def __init__(self, door: "Door", accepted: socket.socket, address: str) -> None:
        super().__init__(max(door.seconds_to_give_way, door.seconds_allowed or 0))
        self.socket = accepted
        self.address = address
        self.held = 0
        self.is_waiting = False
        self.is_dismissed = False
        self.has_place = True
        self.seconds_to_read = 0.0
        """What its last answer may take, beyond the door's `seconds_allowed`."""
        self._door = door

    @property
    def is_awaited(self) -> bool:
        """Only then can it be at fault for falling behind."""
        return not (self.is_served or self.is_waiting or self.is_dismissed)

    def may_hold(self, size: int) -> bool:
        if size <= _SMALL_MESSAGE and not self.held:
            return True
        return self._door.share_memory(self, size if size > _SMALL_MESSAGE else 0)

    async def room_for(self, size: int) -> None:
        while not self.may_hold(size):
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)

    def release(self) -> None:
        self.may_hold(0)

    def free_its_place(self) -> None:
        """For one that is bounded in another way."""
        self.has_place = False

    def dismiss(self) -> None:
        self.is_dismissed, self.has_place = True, False
        with suppress(OSError):  # or the system would go on offering answers that nobody reads
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
        hang_up(self.socket)

    async def connect(self, protocol: asyncio.BaseProtocol, context: "SSLContext | None") -> bool:
        """False if the TLS handshake failed."""
        seconds = _SECONDS_FOR_HANDSHAKE if context else None
        try:
            self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            await asyncio.get_running_loop().connect_accepted_socket(
                lambda: protocol, self.socket, ssl=context, ssl_handshake_timeout=seconds
            )
        except OSError as error:
            self.socket.close()
            if cause := _handshake_fault(error):
                self._door.warn(f"refused a client at {self.address}", cause)
            return False
        return True


class Door:
    """It accepts for itself, since asyncio's server neither counts nor explains a handshake."""

    def __init__(
        self,
        name: str,
        limits: Callable[[], Limits],
        *,
        seconds_to_give_way: float | None = None,
        seconds_allowed: float | None = None,
    ) -> None:
        """A guest that is `seconds_allowed` behind is dismissed, even if nobody needs its place."""
        self.seconds_to_give_way = (
            SECONDS_TO_GIVE_WAY if seconds_to_give_way is None else seconds_to_give_way
        )
        self.seconds_allowed = seconds_allowed
        self._name = name
        self._limits = limits
        self._guests: dict[int, Guest] = {}
        self._holders: dict[Guest, None] = {}
        """Those in the middle of a large message, in the order in which they began."""
        self._held = 0
        self._looked_at = 0.0
        self._sharing = threading.Lock()  # DICOM reads in threads
        self._warned_at: dict[str, float] = {}

    async def accept(self, listening: socket.socket, welcome: Callable[[Guest], None]) -> None:
        """Until it is cancelled."""
        listening.setblocking(False)
        watching = asyncio.create_task(self._dismiss_the_slow())
        try:
            while True:
                try:
                    if guest := await self._next_guest(listening):
                        self._let_in(guest, welcome)
                except Exception:  # a port that silently takes nobody is worse than any fault
                    log.exception("%s failed to accept a connection", self._name)
                    await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
        finally:
            watching.cancel()

    async def hand_over(
        self,
        listening: socket.socket,
        protocol_for: Callable[[Guest], asyncio.BaseProtocol],
        context: "SSLContext | None",
    ) -> None:
        """As `accept`, for a library that serves connections in its own way."""
        connecting: set[asyncio.Task[bool]] = set()

        def welcome(guest: Guest) -> None:
            connecting.add(task := asyncio.create_task(guest.connect(protocol_for(guest), context)))
            task.add_done_callback(connecting.discard)

        try:
            await self.accept(listening, welcome)
        finally:
            for task in connecting:
                task.cancel()

    def guest_on(self, transport: asyncio.BaseTransport | None) -> Guest:
        connection = transport.get_extra_info("socket") if transport else None
        if connection is None or connection.fileno() not in self._guests:
            raise ConnectionResetError
        return self._guests[connection.fileno()]

    def share_memory(self, guest: Guest, size: int) -> bool:
        """The one that began first never waits, or each could be waiting for the others."""
        most = max(_LARGEST_MESSAGES_AT_ONCE * self._limits().message_bytes, _LEAST_MEMORY)
        with self._sharing:
            self._held += size - guest.held
            is_new, guest.held = not guest.held, size
            if size:
                self._holders[guest] = None
            else:
                self._holders.pop(guest, None)
            has_room = not size or self._held <= most or guest is next(iter(self._holders))
            if is_new or (has_room and guest.is_waiting):
                guest.catch_up()
            guest.is_waiting = not has_room
            if not has_room:
                self._take_memory_back(most)
        return has_room or guest.is_dismissed  # it must read on to learn of its end

    def warn(self, event: str, cause: str) -> None:
        """A client that retries at once must not flood the log."""
        now = monotonic()
        if cause not in self._warned_at or now - self._warned_at[cause] > _SECONDS_BETWEEN_WARNINGS:
            self._warned_at[cause] = now
            log.warning("%s %s: %s", self._name, event, cause)

    async def _next_guest(self, listening: socket.socket) -> Guest | None:
        try:
            accepted, address = await asyncio.get_running_loop().sock_accept(listening)
        except OSError as error:  # such as too many open files
            self.warn("cannot accept a connection", system.describe(error))
            await asyncio.sleep(SECONDS_BETWEEN_LOOKS)
            return None
        if not self._make_place():
            accepted.close()
            return None
        guest = self._guests[accepted.fileno()] = Guest(self, accepted, address[0])
        return guest

    def _let_in(self, guest: Guest, welcome: Callable[[Guest], None]) -> None:
        """One caller's bad luck must not end the listening."""
        try:
            welcome(guest)
        except (OSError, RuntimeError, MemoryError):  # no thread may be left, for one
            guest.socket.close()
            self.warn("refused a connection", "the system cannot serve another just now")

    def _make_place(self) -> bool:
        """At the limit, the one furthest behind gives way: its peer may be the one who is back."""
        limit = self._limits().connections_per_listener
        if len(self._guests) < limit or len(present := self._present()) < limit:
            return True
        idle = [guest for guest in present if guest.is_awaited]
        last = min(idle, key=lambda guest: guest.kept_up_at, default=None)
        cause = f"it has {limit}, and limits.connectionsPerListener or its own limit allows no more"
        if last and monotonic() - last.kept_up_at >= self.seconds_to_give_way:
            self.warn("closed an idle connection", f"a new one needed its place, as {cause}")
            last.dismiss()
            return True
        self.warn("refused a connection", cause)
        return False

    def _present(self) -> list[Guest]:
        self._guests = {key: it for key, it in self._guests.items() if it.socket.fileno() >= 0}
        return [guest for guest in self._guests.values() if guest.has_place]

    def _take_memory_back(self, most: int) -> None:
        now = monotonic()
        if now - self._looked_at < SECONDS_BETWEEN_LOOKS:
            return
        self._looked_at = now
        self.warn("makes large messages wait", f"those that are coming in fill {most:,} bytes")
        for guest in self._holders:
            if guest.is_awaited and now - guest.kept_up_at > SECONDS_TO_GIVE_UP_MEMORY:
                cause = "it stalled in a large message while others waited for memory"
                self.warn(f"hung up on {guest.address}", cause)
                guest.dismiss()

    async def _dismiss_the_slow(self) -> None:
        while allowed := self.seconds_allowed:
            await asyncio.sleep(min(1, allowed))
            for guest in self._present():
                is_slow = monotonic() - guest.kept_up_at > allowed + guest.seconds_to_read
                if is_slow and guest.is_awaited:
                    guest.dismiss()


def hang_up(connection: socket.socket) -> None:
    """Safe from any thread. It wakes whatever is using the socket, which then closes it."""
    with suppress(OSError):
        socket.socket.shutdown(connection, socket.SHUT_RDWR)


def _handshake_fault(error: OSError) -> str | None:
    """None if the client just left, as a load balancer's probe does. OpenSSL's words are fixed."""
    if verdict := getattr(error, "verify_message", None):
        return f"its certificate does not pass tls.ca ({verdict})"
    if reason := getattr(error, "reason", None):
        return f"the TLS handshake failed ({reason.lower().replace('_', ' ')})"
    return None
