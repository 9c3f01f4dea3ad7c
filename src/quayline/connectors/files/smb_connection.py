"""smbprotocol's connection, on our socket, and insisting on signatures."""

import socket
from contextlib import suppress
from typing import Any
from uuid import uuid4

from smbprotocol.connection import Connection
from smbprotocol.header import Commands, NtStatus

_UNSOLICITED = 0xFFFF_FFFF_FFFF_FFFF


class _Transport:
    """The library's own waits with select(), which fails in a process with 1,024 open files."""

    def __init__(self, connection: socket.socket) -> None:
        connection.settimeout(None)
        self.connected = True
        self._socket = connection
        self._stream = connection.makefile("rb")

    def connect(self) -> None:
        """It is connected already."""

    def send(self, message: Any) -> None:
        message = message if isinstance(message, bytes) else message.pack()  # if it is encrypted
        self._socket.sendall(len(message).to_bytes(4) + message)

    def recv(self, _seconds: float) -> bytes:
        size = int.from_bytes(self._stream.read(4)[1:])  # MS-SMB2, section 2.1
        message = self._stream.read(size)
        if size and len(message) == size:
            return message
        self.close()
        return b""

    def close(self) -> None:
        self.connected = False
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)
        self._stream.close()
        self._socket.close()


class SignedConnection(Connection):  # type: ignore[misc]
    def __init__(self, host: str, connection: socket.socket, seconds: float) -> None:
        self._transport = _Transport(connection)
        self._seconds = seconds
        super().__init__(uuid4(), host, require_signing=True)

    @property
    def transport(self) -> _Transport:
        return self._transport

    @transport.setter
    def transport(self, _theirs: object) -> None:
        pass

    def receive(self, request: Any, wait: bool = True, **_options: Any) -> Any:
        """By default it waits for ever, and follows links."""
        return super().receive(request, wait, timeout=self._seconds, resolve_symlinks=False)

    def verify_signature(self, header: Any, session_id: int, force: bool = False) -> None:
        """The library believes an answer that says it is unsigned. MS-SMB2 3.2.5.1.3 does not."""
        is_due = (
            session_id in self.session_table
            and header["message_id"].get_value() != _UNSOLICITED
            and header["status"].get_value() != NtStatus.STATUS_PENDING
            and header["command"].get_value() != Commands.SMB2_SESSION_SETUP
        )
        super().verify_signature(header, session_id, force or is_due)

    def largest_piece(self) -> int:
        """Each 64 KiB of a read or a write costs one of the credits that the server grants."""
        credit = self.sequence_window["high"] - self.sequence_window["low"]
        return int(min(self.max_read_size, self.max_write_size, max(credit, 1) * 65_536))
