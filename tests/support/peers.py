"""The systems on either side of an MLLP or TCP channel, which misbehave on cue."""

import socket
import threading
from contextlib import suppress

from tests.support.channels import port_of
from tests.support.engine import eventually, free_port
from tests.support.hl7 import control_id_of

START, END = b"\x0b", b"\x1c\r"


def frames_from(connection):
    buffer = b""
    while data := connection.recv(1 << 20):
        *whole, buffer = (buffer + data).split(END)
        yield from (frame.removeprefix(START) for frame in whole)


def ack(control_id, code="AA", more=""):
    return START + f"MSH|^~\\&|||||||ACK|1|P|2.5.1\rMSA|{code}|{control_id}\r{more}".encode() + END


def code_of(reply):
    return reply.partition(b"MSA")[2][1:3].decode()


class Sender:
    def __init__(self, document, host="127.0.0.1"):
        self.socket = socket.create_connection((host, port_of(document)), timeout=60)
        self.replies = frames_from(self.socket)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def post(self, message):
        self.socket.sendall(START + message + END)

    def send(self, message):
        self.post(message)
        return next(self.replies)


class RetryingSender:
    """Raises `OSError` unless a message is accepted, and then connects afresh for the next."""

    def __init__(self, port, seconds):
        self.port = port
        self._seconds = seconds
        self._socket = None

    def __enter__(self):
        return self

    def __exit__(self, *_):
        if self._socket:
            self._socket.close()
        self._socket = None

    def send(self, message):
        try:
            self._socket = self._socket or self.connect()
            if not self.is_accepted(self._socket, message):
                raise ConnectionError
        except OSError:
            self.__exit__()
            raise

    def connect(self):
        return socket.create_connection(("127.0.0.1", self.port), self._seconds)

    def is_accepted(self, connection, message):
        connection.sendall(START + message + END)
        reply = next(frames_from(connection), b"")
        return reply == b"\x06" or code_of(reply) in ("AA", "CA")


def send(document, *messages):
    """Each message's ACK code."""
    with Sender(document) as sender:
        return [code_of(sender.send(message)) for message in messages]


class Receiver:
    """`answer(message, connection)` gives the bytes to reply with, or None for silence."""

    frames_from = staticmethod(frames_from)

    def __init__(self, answer=None):
        self.port = free_port()
        self.answer = answer or (lambda message, _: ack(control_id_of(message)))
        self.messages = []
        self.connections = []
        self._listener = None

    def __enter__(self):
        return self.start()

    def __exit__(self, *_):
        self.stop()

    @property
    def ids(self):
        return [control_id_of(message) for message in self.messages]

    def gets(self, *ids):
        eventually(lambda: self.ids, list(ids))

    def start(self):
        self._listener = socket.create_server(("127.0.0.1", self.port))
        threading.Thread(target=self._accept, args=[self._listener], daemon=True).start()
        return self

    def stop(self):
        for each in filter(None, [self._listener, *self.connections]):
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _accept(self, listener):
        with suppress(OSError):
            while True:
                self.connections.append(listener.accept()[0])
                threading.Thread(
                    target=self._serve, args=[self.connections[-1]], daemon=True
                ).start()

    def _serve(self, connection):
        with suppress(OSError), connection:
            self.converse(connection)

    def converse(self, connection):
        for message in self.frames_from(connection):
            self.messages.append(message)
            connection.sendall(self.answer(message, connection) or b"")


def prefixed_frames_from(connection):
    """Each follows its length, in four bytes."""
    with connection.makefile("rb") as stream:
        while len(prefix := stream.read(4)) == 4:
            if len(body := stream.read(int.from_bytes(prefix))) == int.from_bytes(prefix):
                yield body


class PrefixingSender(RetryingSender):
    def is_accepted(self, connection, message):
        connection.sendall(len(message).to_bytes(4) + message)
        return code_of(next(prefixed_frames_from(connection), b"")) == "AA"


class PrefixingReceiver(Receiver):
    frames_from = staticmethod(prefixed_frames_from)
