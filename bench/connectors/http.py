"""In: one keep-alive caller posts in turn. Out: to the standard library's server."""

import asyncio
from collections.abc import Sequence
from contextlib import closing
from http.client import HTTPConnection
from typing import ClassVar

import httpx2
from aiohttp import web

from bench.connectors.cases import LARGE, SMALL, In, Job, Out
from tests.support.engine import free_port
from tests.support.web import Answer, WebServer


class Caller(In):
    def start(self) -> None:
        self.settings = {"type": "http", "port": free_port()}

    def offer(self, messages: Sequence[bytes]) -> None:
        with closing(HTTPConnection("127.0.0.1", self.settings["port"])) as connection:
            for message in messages:
                connection.request("POST", "/", message)
                response = connection.getresponse()
                response.read()
                assert response.status == 200

    @staticmethod
    async def bare(job: Job) -> None:
        done = asyncio.Event()

        async def take(request: web.BaseRequest) -> web.Response:
            job.store.add([await request.content.read()])
            if job.store.count == job.count:
                done.set()
            return web.Response()

        runner = web.ServerRunner(web.Server(take, access_log=None))
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", job.settings["port"]).start()
        await done.wait()
        await runner.cleanup()


class Service(Out):
    loads: ClassVar = {"small": (SMALL, 1000), "large": (LARGE, 300)}

    def start(self) -> None:
        self.web = self.enter(WebServer())
        self.web.on("/", Answer())
        keys = {"type": "webService", "url": self.web.url}
        self.documents = [{"kind": "connection", "id": self.name, **keys}]
        self.settings = {"type": "http", "connection": self.name}

    def arrived(self) -> int:
        return len(self.web.seen)

    @staticmethod
    async def bare(job: Job) -> None:
        async with httpx2.AsyncClient(trust_env=False, verify=False) as client:
            for message in job.store.queued():
                (await client.post(job.documents[0]["url"], content=message)).raise_for_status()


CASES = [Caller, Service]
