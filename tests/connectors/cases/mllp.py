from tests.support.channels import mllp
from tests.support.connector_cases import TIMEOUT_SECONDS, DestinationPeer, SourcePeer
from tests.support.engine import free_port
from tests.support.peers import Receiver, RetryingSender


class Client(SourcePeer):
    is_watched = False
    stages_when_down = ()

    def start(self):
        self.settings = mllp(free_port())
        self.sender = self.enter(RetryingSender(self.via(self.settings["port"]), TIMEOUT_SECONDS))

    def offer(self, number):
        self.sender.send(self.message(number))


class Server(DestinationPeer):
    def start(self):
        self.receiver = self.enter(Receiver())
        self.settings = mllp(self.via(self.receiver.port), timeoutSeconds=TIMEOUT_SECONDS)

    def arrived(self):
        return self.receiver.messages


PEERS = [Client, Server]
