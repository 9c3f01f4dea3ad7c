"""HL7 after a binary length, with each message's ACK awaited."""

from bench.connectors import mllp
from bench.connectors.cases import Job
from tests.support.engine import free_port
from tests.support.hl7 import control_id_of
from tests.support.peers import PrefixingReceiver, PrefixingSender, ack, prefixed_frames_from

PREFIXED = {"type": "tcp", "lengthPrefix": "binary", "lengthBytes": 4}


def answer(message: bytes, *_: object) -> bytes:
    unframed = ack(control_id_of(message[:200]))[1:-2]
    return len(unframed).to_bytes(4) + unframed


class Client(mllp.Client):
    sender_type = PrefixingSender

    def start(self) -> None:
        self.settings = PREFIXED | {"port": free_port()}

    @staticmethod
    def bare(job: Job) -> None:
        for connection in mllp.callers(job):
            for message in prefixed_frames_from(connection):
                job.store.add([message])
                connection.sendall(answer(message))


class Server(mllp.Server):
    def start(self) -> None:
        self.receiver = self.enter(PrefixingReceiver(answer))
        self.settings = PREFIXED | {"port": self.receiver.port}

    @staticmethod
    def bare(job: Job) -> None:
        with mllp.call(job) as connection:
            replies = prefixed_frames_from(connection)
            for message in job.store.queued():
                connection.sendall(len(message).to_bytes(4) + message)
                assert b"MSA|AA" in next(replies)


CASES = [Client, Server]
