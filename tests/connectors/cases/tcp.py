from tests.support.connector_cases import TIMEOUT_SECONDS, DestinationPeer, SourcePeer
from tests.support.engine import free_port
from tests.support.peers import PrefixingReceiver, PrefixingSender

PREFIXED = {"type": "tcp", "lengthPrefix": "binary", "lengthBytes": 4}


class Client(SourcePeer):
    is_watched = False
    stages_when_down = ()

    def start(self):
        self.settings = PREFIXED | {"port": free_port()}
        self.sender = self.enter(PrefixingSender(self.via(self.settings["port"]), TIMEOUT_SECONDS))

    def offer(self, number):
        self.sender.send(self.message(number))


class Server(DestinationPeer):
    channel_keys = {"format": "binary"}  # noqa: RUF012

    def start(self):
        self.receiver = self.enter(PrefixingReceiver(lambda *_: b"\0\0\0\2OK"))
        port = self.via(self.receiver.port)
        self.settings = PREFIXED | {"port": port, "timeoutSeconds": TIMEOUT_SECONDS}

    def arrived(self):
        return self.receiver.messages


PEERS = [Client, Server]
