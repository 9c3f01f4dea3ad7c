"""An engine among its senders and receivers, with the ledger of what passes between them."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from bench.soak import channels, senders
from bench.soak.ledger import Account
from tests.support.channels import port_of
from tests.support.engine import Engine, eventually
from tests.support.hl7 import control_id_of
from tests.support.peers import Receiver, ack
from tests.support.web import Answer, Seen, WebServer

PATIENCE = 90

_TABLES = """
    PRAGMA journal_mode = WAL;
    CREATE TABLE orders (id INTEGER PRIMARY KEY, name, test, sent);
    CREATE INDEX unsent ON orders (id) WHERE sent = 0;
    CREATE TABLE results (id INTEGER PRIMARY KEY, line)"""
_RESULTS = "SELECT id, CAST(line AS BLOB) FROM results WHERE id > {} ORDER BY id"
_ERRORS = """SELECT id, body FROM messages
    WHERE id IN (SELECT message_id FROM errors WHERE message_id > {}) ORDER BY id"""


class Hospital:
    def __init__(self, engine: Engine) -> None:
        self.engine, self.folder = engine, engine.folder
        self.accounts = {"lab": Account(channels.MOST_LANES)} | {
            name: Account() for name in ("archive", "claims", "portal", "registry", "error queue")
        }
        self.lab = Receiver(self._answer_as_lab)
        self.portal_is_up = True
        self.channels = channels.channels(self.folder, self.lab.port)
        self.senders: dict[str, senders.Sender] = {
            "adt": senders.Admissions(self.accounts, self.folder, port_of(self.channels["adt"])),
            "claims": senders.Claims(self.accounts, self.folder, port_of(self.channels["claims"])),
            "orders": senders.Orders(self.accounts, self.folder),
            "results": senders.Results(self.accounts, self.folder),
        }
        self._portal = WebServer()
        self._last_read = {"registry": 0, "error queue": 0}

    @contextmanager
    def at_work(self) -> Iterator[None]:
        with senders.registry_in(self.folder) as database, self.lab, self._portal:
            database.execute(_TABLES).fetchall()
            self._portal.on("/", self._answer_as_portal)
            self.engine.save(*channels.connections(self.folder, self._portal.url))
            for document in self.channels.values():
                self.engine.deploy(document)
            for sender in self.senders.values():
                sender.start()
            try:
                yield
            finally:
                for sender in self.senders.values():
                    sender.ending.set()
                for sender in self.senders.values():
                    sender.join()
            self._await_owed()

    def await_more(self, count: Callable[[senders.Sender], int], more: int, *names: str) -> None:
        chosen = [self.senders[name] for name in names or self.senders]
        goals = {sender: count(sender) + more for sender in chosen}

        def behind() -> list[str]:
            return [type(each).__name__ for each, goal in goals.items() if count(each) < goal]

        eventually(behind, [], PATIENCE)

    def catch_up(self) -> None:
        """Any repeat comes before a later message of its key, so then none is still to come."""
        self.await_more(lambda sender: sender.taken, 2 * senders.PATIENTS + 1, "adt")
        self.await_more(lambda sender: sender.taken, 2)
        self._await_owed()
        for account in self.accounts.values():
            account.end_excuses()

    def collect(self) -> None:
        """From the receivers that cannot speak up."""
        for name in ("archive", "claims"):
            for file in _in_order_of_writing(self.folder / name):
                self.accounts[name].arrive(file.read_bytes())
                file.unlink()
        with senders.registry_in(self.folder) as database:
            self._read_on("registry", _RESULTS, lambda query: database.execute(query).fetchall())
        self._read_on("error queue", _ERRORS, lambda query: self.engine.stored("adt", query))
        self.lab.messages.clear()
        self._portal.seen.clear()

    def _read_on(self, name: str, query: str, run: Callable[[str], list]) -> None:
        for number, content in run(query.format(self._last_read[name])):
            self.accounts[name].arrive(content)
            self._last_read[name] = number

    def _await_owed(self) -> None:
        """A slow engine loses nothing, so patience runs out only while none of these arrives."""
        owed = [(account, account.owed()) for account in self.accounts.values()]

        def left() -> int:
            self.collect()
            return sum(len(names & account.owed()) for account, names in owed)

        self._hold_senders(True)  # or on a busy machine each backlog would make a longer one
        with suppress(AssertionError):
            while before := left():
                eventually(lambda: left() < before, seconds=PATIENCE)
        self._hold_senders(False)
        for account, names in owed:
            account.give_up_on(names)

    def _hold_senders(self, is_held: bool) -> None:
        for sender in self.senders.values():
            sender.is_held = is_held

    def _answer_as_lab(self, message: bytes, _: object) -> bytes:
        self.accounts["lab"].arrive(message)
        return ack(control_id_of(message))

    def _answer_as_portal(self, seen: Seen) -> Answer:
        if not self.portal_is_up:
            return Answer(503)
        self.accounts["portal"].arrive(json.dumps(json.loads(seen.body)).encode())
        return Answer()


def _in_order_of_writing(folder: Path) -> list[Path]:
    """A listing can miss a new file and show a newer one, which a second listing cannot."""

    def listing() -> list[tuple[int, int, Path]]:
        files = folder.glob("[0-9]*")
        return sorted((each.stat().st_mtime_ns, _message_id(each), each) for each in files)

    first = listing()
    return [each[-1] for each in listing() if each <= first[-1]] if first else []


def _message_id(file: Path) -> int:
    return int(re.split(r"\D", file.name)[0])
