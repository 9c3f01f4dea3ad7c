"""A real Hub with TLS of its own, engines that dial it, and a stand-in for one that misbehaves."""

import asyncio
import json
import ssl
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from itertools import count
from threading import Event, Thread
from urllib.parse import urlsplit

import pytest
from anyio.from_thread import start_blocking_portal
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed

from tests.support import calls
from tests.support.certificates import Authority
from tests.support.engine import Engine, eventually

_NUMBERS = count(1)


class Hub(Engine):
    """`url` is its https address. `port` is the plain one on loopback, which a wiretap can read."""

    def __init__(self, folder):
        super().__init__(folder, database="")
        self._tls_port = self.port
        self.url = f"https://127.0.0.1:{self.port}"
        authority = Authority()
        self.ca, identity = authority.certificate, authority.issue()
        (self.folder / "ca.pem").write_text(self.ca)
        (self.folder / "hub.pem").write_text(identity.certificate)
        (self.folder / "hub.key").write_text(identity.key)

    def serving(self):
        tls = ["--tls-certificate", "hub.pem", "--tls-key", "hub.key"]
        address = ["--port", str(self._tls_port), "--public-url", self.url]
        return ["hub", "--data", self.data, *address, *tls]

    def await_start(self):
        super().await_start()
        self.port = urlsplit(json.loads((self.data / "engine.json").read_text())["url"]).port
        return self

    def stop(self):
        self._http.close()  # an idle TLS connection would hold the stop up
        self._http = calls.client()
        super().stop()

    def invite(self, **details):
        return self.call("invite_engine", **{"id": f"site-{next(_NUMBERS)}"} | details)

    def enrol(self, engine, ceiling=None, **details):
        """Gives the engine's id, once its first report is in."""
        invitation = self.invite(**details)
        ceiling = ceiling or {"access": "full", "allZones": True}
        engine.call("enrol_with_hub", url=self.url, code=invitation["code"], ca=self.ca, **ceiling)
        eventually(lambda: "report" in self.listed(invitation["id"]))
        return invitation["id"]

    def listed(self, engine_id):
        return next(iter(self.call("list_engines", engineId=engine_id)["engines"]), None)

    def everything_kept(self):
        files = (each for each in self.folder.rglob("*") if each.is_file())
        return b"\n".join(each.read_bytes() for each in files)

    @contextmanager
    def dial(self, secret, path="/link", protocol="quayline.link.1"):
        """The blocking client reads and writes TLS from two threads, which can lose a request."""
        opening = connect(
            f"wss://127.0.0.1:{self._tls_port}{path}",
            ssl=ssl.create_default_context(cadata=self.ca),
            additional_headers={"Authorization": f"Bearer {secret}"},
            subprotocols=[protocol],
            proxy=None,
            open_timeout=60,
            max_size=None,
        )
        with start_blocking_portal() as loop, loop.wrap_async_context_manager(opening) as link:
            yield Dialled(loop, link)


class Dialled:
    def __init__(self, loop, link):
        self._loop, self._link = loop, link

    def send(self, data):
        self._loop.call(self._link.send, data)

    def recv(self, seconds):
        return self._loop.call(lambda: asyncio.wait_for(self._link.recv(), seconds))


class StandIn:
    """Speaks the link by hand, so that a test can say what no engine would."""

    def __init__(self, hub, **details):
        invitation = hub.invite(**details)
        self.hub, self.id = hub, invitation["id"]
        with hub.dial(invitation["code"].replace("-", ""), "/link/enrol") as link:
            self.secret = json.loads(link.recv(60))["body"]["secret"]

    def __enter__(self):
        self._stack = ExitStack()
        self.link = self._stack.enter_context(self.hub.dial(self.secret))
        assert self.receive()["type"] == "welcome"
        gone = Event()
        beating = Thread(target=self._beat, args=(gone,), daemon=True)
        beating.start()
        self._stack.callback(beating.join)
        self._stack.callback(gone.set)
        return self

    def __exit__(self, *_):
        self._stack.close()

    def _beat(self, gone):
        with suppress(ConnectionClosed):
            while not gone.wait(3):
                self.send("beat")

    def receive(self):
        return json.loads(self.link.recv(60))

    def send(self, frame_type, body=None, frame_id=None):
        self.link.send(json.dumps({"type": frame_type, "id": frame_id, "body": body}).encode())

    def report(self, **said):
        self.send("report", {"version": "0.1.0", "access": "read"} | said)


class EngineBehindHub(Engine):
    """Assistants reach it through its Hub, as the Hub's users. Its ceiling gives their rights."""

    def token(self, access="full", user="admin", audience="mcp"):
        issuer = self.hub.token if audience == "mcp" else super().token
        return issuer(access, user, audience)

    def add_user(self, name):
        self.hub.call("add_user", name=name, administrator=True)

    def grant(self, name, grants, administrator):
        zones = {zone: right for zone, right in grants.items() if right != "none"}
        self.call("set_hub_ceiling", **{"allZones": True} if administrator else {"zones": zones})


def stop_together(*servers):
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda each: each.stop(), servers))


@contextmanager
def started_together(*servers):
    with ExitStack() as stack:
        for each in servers:
            each.launch()
            stack.push(each)
        stack.callback(stop_together, *servers)
        yield [each.await_start() for each in servers]


@pytest.fixture(scope="module", params=["direct", "hub"], name="engine")
def direct_and_through_a_hub(request, tmp_path_factory):
    """A module that imports this runs twice."""
    folder = tmp_path_factory.mktemp("engine")
    if request.param == "direct":
        with Engine(folder) as engine:
            yield engine
        return
    with started_together(Hub(tmp_path_factory.mktemp("hub")), EngineBehindHub(folder)) as pair:
        hub, engine = pair
        engine.hub, engine.id_at_hub = hub, hub.enrol(engine)
        yield engine
