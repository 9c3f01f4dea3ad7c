"""An instrument's side of the ASTM E1381 link, which shares no code with the engine's."""

import socket

from tests.support.peers import Receiver, RetryingSender

STX, ETX, EOT, ENQ, ACK, NAK, ETB = (bytes([each]) for each in (2, 3, 4, 5, 6, 0x15, 0x17))


def results(number, count=2):
    lines = (f"R|{n}|^^^GLU|5.{n}|mmol/L\r" for n in range(1, count + 1))
    return f"H|\\^&|{number}\rP|1||70412\r{''.join(lines)}L|1|N\r".encode()


def frame(number, text, end=ETX):
    summed = str(number % 8).encode() + text + end
    return STX + summed + bytes([sum(summed) & 255]).hex().upper().encode() + b"\r\n"


def frames(message, size=240):
    pieces = [
        (record[at : at + size], ETB if record[at + size :] else ETX)
        for record in message.splitlines(keepends=True)
        for at in range(0, len(record), size)
    ]
    return [frame(number, *piece) for number, piece in enumerate(pieces, 1)]


def upload(connection, message, size=240):
    """Whether all of it was acknowledged."""
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    for each in [ENQ, *frames(message, size)]:
        connection.sendall(each)
        if connection.recv(1) != ACK:
            return False
    connection.sendall(EOT)
    return True


def downloads(connection):
    """Each message, just before its last frame is acknowledged."""
    with connection.makefile("rb") as stream:
        while first := stream.read(1):
            if first == ENQ:
                number, message = 0, b""
            elif first == STX:
                whole, number = first + stream.readline(), number + 1
                if not whole.endswith(b"\r\n"):
                    return
                assert whole == frame(number, whole[2:-5], whole[-5:-4])
                message += whole[2:-5]
                if message.endswith(b"\rL|1|N\r"):
                    yield message
            else:
                continue
            connection.sendall(ACK)


class CallingInstrument(RetryingSender):
    def is_accepted(self, connection, message):
        return upload(connection, message)


class ListeningInstrument(Receiver):
    def converse(self, connection):
        for message in downloads(connection):
            self.messages.append(message)
