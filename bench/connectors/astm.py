"""A frame for each record, and a round trip for each frame. So a large message is 50 KB here."""

from bench.connectors import mllp
from bench.connectors.cases import SMALL, Job
from tests.support.engine import free_port
from tests.support.instruments import (
    CallingInstrument,
    ListeningInstrument,
    downloads,
    results,
    upload,
)


class Results:
    loads = {"small": (SMALL, 300), "large": (50_000, 5)}  # noqa: RUF012
    channel_keys = {"format": "astm"}  # noqa: RUF012

    def message(self, number: int, size: int) -> bytes:
        return results(number, size // 25)


class Client(Results, mllp.Client):
    sender_type = CallingInstrument

    def start(self) -> None:
        self.settings = {"type": "astm", "port": free_port()}

    @staticmethod
    def bare(job: Job) -> None:
        for connection in mllp.callers(job):
            for message in downloads(connection):
                job.store.add([message])


class Server(Results, mllp.Server):
    def start(self) -> None:
        self.receiver = self.enter(ListeningInstrument())
        self.settings = {"type": "astm", "port": self.receiver.port}

    @staticmethod
    def bare(job: Job) -> None:
        with mllp.call(job) as connection:
            for message in job.store.queued():
                assert upload(connection, message)


CASES = [Client, Server]
