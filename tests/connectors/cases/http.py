from contextlib import closing
from http.client import HTTPConnection, HTTPException

from tests.support.connector_cases import TIMEOUT_SECONDS, DestinationPeer, SourcePeer
from tests.support.engine import free_port
from tests.support.web import Answer, WebServer


class Client(SourcePeer):
    is_watched = False
    stages_when_down = ()

    def start(self):
        self.settings = {"type": "http", "port": free_port(), "timeoutSeconds": TIMEOUT_SECONDS}
        self.port = self.via(self.settings["port"])

    def offer(self, number):
        """In a hang, the listener's time-out ends the call."""
        with closing(HTTPConnection("127.0.0.1", self.port, 60)) as connection:
            try:
                connection.request("POST", "/", self.message(number))
                status = connection.getresponse().status
            except HTTPException as error:
                raise ConnectionError from error
        if status != 200:
            raise ConnectionError


class Service(DestinationPeer):
    def start(self):
        self.web = self.enter(WebServer())
        self.web.on("/in", Answer(201))
        url = f"http://127.0.0.1:{self.via(self.web.port)}"
        keys = {"type": "webService", "url": url, "timeoutSeconds": TIMEOUT_SECONDS}
        self.documents = [{"kind": "connection", "id": self.name, **keys}]
        self.settings = {"type": "http", "connection": self.name, "path": "in"}

    def arrived(self):
        """The test server also passes on a body that was cut short."""
        seen = self.web.seen_at("/in")
        return [each.body for each in seen if len(each.body) == int(each.headers["Content-Length"])]


PEERS = [Client, Service]
