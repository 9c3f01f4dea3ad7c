from tests.support.connector_cases import DestinationPeer

DELIVERED = "SELECT outputs.body FROM responses JOIN outputs ON id = output_id ORDER BY time, id"


class Nobody(DestinationPeer):
    can_die = can_hang = False
    stages_when_down = ()

    def start(self):
        self.settings = {"type": "discard"}

    def arrived(self):
        return [body for (body,) in self.engine.stored(self.name, DELIVERED)]


PEERS = [Nobody]
