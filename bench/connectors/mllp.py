"""One connection, with each message's ACK awaited. The bare loops use blocking sockets."""

import socket
from collections.abc import Iterator, Sequence
from typing import ClassVar

from bench.connectors.cases import LARGE, SMALL, In, Job, Out
from tests.support.channels import mllp
from tests.support.engine import free_port
from tests.support.hl7 import control_id_of
from tests.support.peers import END, START, Receiver, RetryingSender, ack, frames_from


def callers(job: Job) -> Iterator[socket.socket]:
    """Connections, until all is stored. The first may only be a look at whether we listen."""
    with socket.create_server(("127.0.0.1", job.settings["port"])) as server:
        while job.store.count < job.count:
            with server.accept()[0] as connection:
                connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                yield connection


def call(job: Job) -> socket.socket:
    connection = socket.create_connection(("127.0.0.1", job.settings["port"]))
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


class Client(In):
    loads: ClassVar = {"small": (SMALL, 2000), "large": (LARGE, 100)}
    sender_type = RetryingSender

    def start(self) -> None:
        self.settings = mllp(free_port())

    def offer(self, messages: Sequence[bytes]) -> None:
        with self.sender_type(self.settings["port"], 60) as sender:
            for message in messages:
                sender.send(message)

    @staticmethod
    def bare(job: Job) -> None:
        for connection in callers(job):
            for message in frames_from(connection):
                job.store.add([message])
                connection.sendall(ack(control_id_of(message[:200])))


class Server(Out):
    loads: ClassVar = {"small": (SMALL, 7000), "large": (LARGE, 200)}
    _arrived = 0

    def start(self) -> None:
        self.receiver = self.enter(Receiver())
        self.settings = mllp(self.receiver.port)

    def arrived(self) -> int:
        self._arrived += len(self.receiver.messages)
        self.receiver.messages.clear()
        return self._arrived

    @staticmethod
    def bare(job: Job) -> None:
        with call(job) as connection:
            replies = frames_from(connection)
            for message in job.store.queued():
                connection.sendall(START + message + END)
                assert b"MSA|AA" in next(replies)


CASES = [Client, Server]
