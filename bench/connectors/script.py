"""A script fetches a page of messages and adds each. The bare loop runs it in plain QuickJS."""

from collections.abc import Sequence
from typing import ClassVar

import httpx2
import jsbox

from bench.connectors.cases import LARGE, SMALL, In, Job
from tests.support.web import Answer, WebServer

SCRIPT = "JSON.parse(qie.callRESTWebService('%s', 'page')).forEach(m => qie.addInboundMessage(m));"


class Pages(In):
    is_polled = True
    loads: ClassVar = {"small": (SMALL, 40_000), "large": (LARGE, 40)}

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
        def call(_: str, path: str) -> str:
            url = f"{job.documents[0]['url']}/{path}"
            return httpx2.get(url, trust_env=False, verify=False).text

        added: list[str] = []
        runtime = jsbox.Runtime(memory_limit=2**30, max_value_bytes=2**30)
        runtime.bind_function("callRESTWebService", call)
        runtime.bind_function("addInboundMessage", added.append)
        runtime.eval(f"const qie = globalThis; {job.settings['script']}")
        job.store.add(each.encode() for each in added)


CASES = [Pages]
