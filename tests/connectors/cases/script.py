from tests.support.connector_cases import POLL_SECONDS, TIMEOUT_SECONDS, SourcePeer
from tests.support.web import Answer, WebServer

SCRIPT = """
const after = channelCache.getValue('taken', 0);
const page = qie.callRESTWebService('%s', 'messages', 'GET', null, null, { after });
for (const text of JSON.parse(page)) {
    qie.addInboundMessage(text);
    channelCache.increment('taken');
}
"""


class PagedService(SourcePeer):
    """The script keeps its place in the channel cache."""

    stages_when_down = ()

    def start(self):
        self.messages = []
        web = self.enter(WebServer())
        web.on("/messages", self._page)
        service = {"kind": "connection", "id": self.name, "type": "webService"}
        url = f"http://127.0.0.1:{self.via(web.port)}"
        self.documents = [service | {"url": url, "timeoutSeconds": TIMEOUT_SECONDS}]
        self.settings = {
            "type": "script",
            "pollSeconds": POLL_SECONDS,
            "script": SCRIPT % self.name,
        }

    def _page(self, seen):
        return Answer(body=self.messages[int(seen.target.partition("=")[2]) :][:2])

    def offer(self, number):
        self.messages.append(self.message(number).decode())


PEERS = [PagedService]
