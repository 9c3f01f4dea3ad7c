"""A session over a socket of our own, which we can cut at a deadline and stop at a size."""

import socket
import ssl
import threading
from contextlib import suppress
from typing import Any

from quayline import system
from quayline.connections.database.session import Session, Target
from quayline.connections.database.values import too_large
from quayline.limits import MIB, Limits


class _Allowance(threading.local):
    """What this thread may still read. A driver holds a value whole before we can weigh it."""

    limits = Limits()
    left = MIB

    def spend(self, count: int) -> int:
        self.left -= count
        if self.left < 0:
            raise too_large(self.limits)
        return count


_allowance = _Allowance()


class _Metered(socket.socket):
    def recv_into(self, *arguments: Any, **options: Any) -> int:
        return _allowance.spend(super().recv_into(*arguments, **options))


class _MeteredTls(_Metered, ssl.SSLSocket):
    pass


class SocketSession(Session):
    def __init__(self, target: Target) -> None:
        super().__init__(target)
        self._handle: socket.socket | None = None
        self._handle_lock = threading.Lock()
        if target.context:
            target.context.sslsocket_class = _MeteredTls

    @property
    def socket_seconds(self) -> float:
        """Only a backstop. The call's deadline must come first, as it names the stage."""
        return self.target.timeout_seconds + 5

    def dial(self) -> socket.socket:
        location = self.target.location
        self.allow_one_result()  # this thread may have spent its allowance on an earlier call
        with socket.create_connection(
            (location.host, location.port), self.target.timeout_seconds
        ) as plain:
            system.keep_alive(plain)
            plain.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            self._handle = plain.dup()  # TLS takes the original over
            if self.is_abandoned:
                raise TimeoutError
            metered = _Metered(fileno=plain.detach())
        metered.settimeout(self.socket_seconds)
        self.stage = "signIn"
        return metered

    def allow_one_result(self) -> None:
        _allowance.limits = self.target.limits
        _allowance.left = 2 * self.target.limits.message_bytes + MIB  # bytes may travel as hex

    def abandon(self) -> None:
        super().abandon()
        with self._handle_lock, suppress(OSError):
            if self._handle:
                self._handle.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        if self._handle:
            with suppress(OSError):
                self._handle.shutdown(socket.SHUT_RD)  # say goodbye, but wait for no answer
        super().close()
        self.abandon()
        with self._handle_lock:
            if self._handle:
                self._handle.close()
