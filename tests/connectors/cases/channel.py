from tests.support.channels import channel, destination, mllp
from tests.support.connector_cases import DestinationPeer, SourcePeer
from tests.support.engine import free_port
from tests.support.peers import Receiver, RetryingSender


class OtherChannel:
    """It dies by being stopped, and hangs by having its destination paused."""

    is_watched = False
    stages_when_down = ()

    def kill(self):
        self.engine.control(self.other["id"], "stop")
        self._cure = ("start",)

    def hang(self):
        self.engine.control(self.other["id"], "pause", "out")
        self._cure = "resume", "out"

    def revive(self):
        self.engine.control(self.other["id"], *self._cure)


class Upstream(OtherChannel, SourcePeer):
    def start(self):
        self.settings = {"type": "channel"}
        self.sender = self.enter(RetryingSender(free_port(), 60))
        hand_over = destination({"type": "channel", "channelId": self.name})
        self.other = channel(hand_over, source=mllp(self.sender.port), id=f"{self.name}-other")
        self.documents = [self.other]

    def offer(self, number):
        self.sender.send(self.message(number))


class Downstream(OtherChannel, DestinationPeer):
    def start(self):
        self.receiver = self.enter(Receiver())
        onward = destination(mllp(self.receiver.port))
        self.other = channel(onward, source={"type": "channel"}, id=f"{self.name}-other")
        self.documents = [self.other]
        self.settings = {"type": "channel", "channelId": self.other["id"]}

    def arrived(self):
        return self.receiver.messages


PEERS = [Upstream, Downstream]
