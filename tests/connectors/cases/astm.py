import select
import socket

from tests.support.connector_cases import TIMEOUT_SECONDS, DestinationPeer, SourcePeer
from tests.support.engine import free_port
from tests.support.instruments import CallingInstrument, ListeningInstrument, results


class Results:
    channel_keys = {"format": "astm"}  # noqa: RUF012

    def message(self, number):
        return results(number, 10)

    def number_of(self, arrived):
        number = int(arrived.split(b"\r")[0].split(b"|")[2])
        assert arrived == self.message(number)
        return number


class Client(Results, SourcePeer):
    is_watched = False
    stages_when_down = ()
    leaves_fragments = True

    def start(self):
        self.settings = {"type": "astm", "port": free_port()}
        port = self.via(self.settings["port"])
        self.instrument = self.enter(CallingInstrument(port, TIMEOUT_SECONDS))

    def offer(self, number):
        self.instrument.send(self.message(number))


class _CalledInstrument(CallingInstrument):
    def connect(self):
        """Its next caller who has not left again, as a connection test does."""
        while True:
            connection = self.listener.accept()[0]
            if not select.select([connection], [], [], 0.1)[0]:
                connection.settimeout(TIMEOUT_SECONDS)
                return connection
            connection.close()


class UploadingServer(Client):
    stages_when_down = ("connect",)

    def start(self):
        self.instrument = self.enter(_CalledInstrument(free_port(), TIMEOUT_SECONDS))
        listener = self.enter(socket.create_server(("127.0.0.1", self.instrument.port)))
        listener.settimeout(TIMEOUT_SECONDS)
        self.instrument.listener = listener
        self.settings = {"type": "astm", "mode": "connect", "port": self.via(self.instrument.port)}


class Server(Results, DestinationPeer):
    def start(self):
        self.instrument = self.enter(ListeningInstrument())
        port = self.via(self.instrument.port)
        self.settings = {"type": "astm", "port": port, "timeoutSeconds": TIMEOUT_SECONDS}

    def arrived(self):
        return self.instrument.messages


PEERS = [Client, UploadingServer, Server]
