"""A script fetches a page of messages and adds each. The bare loop does so without JavaScript."""

from collections.abc import Sequence

import httpx2

from bench.connectors.cases import In, Job
from tests.support.web import Answer, WebServer

SCRIPT = "JSON.parse(qie.callRESTWebService('%s', 'page')).forEach(m => qie.addInboundMessage(m));"


class Pages(In):
    is_polled = True

    def start(self) -> None:
        self.web = self.enter(WebServer())
        self.web.on("/page", Answer(body=[]))
        service = {"kind": "connection", "id": self.name, "type": "webService"}
        self.documents = [service | {"url": self.web.url}]
        self.settings = {"type": "script", "script": SCRIPT % self.name}

    def offer(self, messages: Sequence[bytes]) -> None:
        self.web.on("/page", Answer(body=[each.decode() for each in messages]), Answer(body=[]))

    @staticmethod
    def bare(job: Job) -> None:
        page = httpx2.get(f"{job.documents[0]['url']}/page", trust_env=False, verify=False).json()
        job.store.add(each.encode() for each in page)


CASES = [Pages]
