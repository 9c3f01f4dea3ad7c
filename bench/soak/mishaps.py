"""What befalls the hospital, in seeded rounds. After each the ledger must balance."""

import random
import shutil
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import count

import psutil

from bench.soak.channels import revised
from bench.soak.hospital import PATIENCE, Hospital
from bench.soak.ledger import name_in
from tests.support.disks import disk_full
from tests.support.engine import Engine, RefusedError, eventually

KILLS = ("kill_runner", "kill_worker", "kill_supervisor", "restart")
SPELLS = ("outage", "pause_destinations", "pause_channel", "full_disk", "calm")
"""These last a while, and the kills and chores fall within them."""
CHORES = ("deploy", "search", "backup")
ALONE = ("prune", "restore")

_SECONDS_TO_FINISH = 5


class Mishaps:
    def __init__(self, hospital: Hospital, seed: int, longest_spell: int) -> None:
        """A spell lasts for up to `longest_spell` admissions, before its acts and after them."""
        self.counts: Counter[str] = Counter()
        self.history: list[str] = []
        self._hospital, self._engine = hospital, hospital.engine
        self._random = random.Random(seed)
        self._longest_spell = longest_spell
        self._revisions = count(1)
        self._is_disk_full = False

    def cycle(self, kills: tuple[str, ...]) -> Iterator[None]:
        """Each mishap once. Yields after each round, when all has caught up."""
        rounds: dict[str, list[str]] = {name: [] for name in (*SPELLS, *ALONE)}
        for act in self._shuffled([*kills, *CHORES]):
            rounds[self._random.choice(SPELLS)].append(act)
        for name in self._shuffled(list(rounds)):
            self.history.append(" + ".join([name, *rounds[name]]))
            if name in ALONE:
                getattr(self, name)()
            else:
                self._spell(name, rounds[name])
            self.counts[name] += 1
            self._hospital.catch_up()
            yield

    def _spell(self, name: str, acts: list[str]) -> None:
        with getattr(self, name)():
            for act in acts:
                self._let_traffic_pass()
                try:
                    getattr(self, act)()
                except RefusedError as refusal:
                    if not (self._is_disk_full and "disk" in str(refusal)):
                        raise
                self.counts[act] += 1
            self._let_traffic_pass()

    def _shuffled(self, names: list[str]) -> list[str]:
        return self._random.sample(names, len(names))

    def _let_traffic_pass(self) -> None:
        offers = self._random.randint(3, self._longest_spell)
        self._hospital.await_more(lambda sender: sender.taken + sender.refused, offers, "adt")

    @contextmanager
    def calm(self) -> Iterator[None]:
        yield

    @contextmanager
    def outage(self) -> Iterator[None]:
        self._hospital.accounts["lab"].excuse_one_for_each_lane()  # its ACKs may be cut off
        self._hospital.lab.stop()
        self._hospital.portal_is_up = False
        yield
        self._hospital.lab.start()
        self._hospital.portal_is_up = True

    @contextmanager
    def pause_destinations(self) -> Iterator[None]:
        for name in self._hospital.channels:
            self._engine.control(name, "pause", "out")
        yield
        for name in self._hospital.channels:
            self._engine.control(name, "resume", "out")

    @contextmanager
    def pause_channel(self) -> Iterator[None]:
        name = self._random.choice(list(self._hospital.channels))
        halt, go_on = self._random.choice([("pause", "resume"), ("stop", "start")])
        with self._stopping():
            self._engine.control(name, halt)
        yield
        self._engine.control(name, go_on)

    @contextmanager
    def full_disk(self) -> Iterator[None]:
        self._is_disk_full = True
        with disk_full(self._engine):
            self._hospital.await_more(lambda sender: sender.refused, 2, "adt", "claims")
            yield
        self._is_disk_full = False

    def kill_runner(self) -> None:
        self._kill("runner")

    def kill_worker(self) -> None:
        self._excuse_repeats()
        self._kill("worker")
        self._await_health()

    def kill_supervisor(self) -> None:
        self._excuse_repeats()
        self._engine.kill()
        self._engine.start()
        self._await_health()

    def restart(self) -> None:
        if self._is_disk_full:  # the mark of the last delivery cannot be stored
            self._excuse_repeats()
        with self._stopping():
            self._engine.stop()
        self._engine.start()
        self._await_health()

    def deploy(self) -> None:
        for document in self._hospital.channels.values():
            self._engine.deploy(revised(document, next(self._revisions)))

    def search(self) -> None:
        name = name_in(self._hospital.senders["adt"].latest)
        for way in ({"value": name}, {"text": f"|{name}|"}):
            found = self._engine.call("search_messages", channelId="adt", **way)["matches"]
            assert found, f"a search for {way} finds nothing"

    def prune(self) -> None:
        for name, document in self._hospital.channels.items():
            before = self._engine.status(name)["pruned"]
            self._engine.deploy(document | {"retention": {"days": 0}})
            eventually(
                lambda n=name, b=before: self._engine.status(n)["pruned"] > b, True, PATIENCE
            )
            self._engine.deploy(document)

    def backup(self) -> None:
        shutil.rmtree(self._hospital.folder / "backup", ignore_errors=True)
        self._engine.cli("backup", self._hospital.folder / "backup")

    def restore(self) -> None:
        """A backup must hold all that was acknowledged before it and is not yet delivered."""
        hospital, waiting = self._hospital, {}
        with self.pause_destinations():
            hospital.await_more(lambda sender: sender.taken, 5, "adt", "claims")
            taken = {name: hospital.senders[name].taken for name in ("adt", "claims")}
            self.backup()
            hospital.collect()
            for name, account in (("adt", "lab"), ("claims", "claims")):
                owed = hospital.accounts[account].owed()
                waiting[name] = {each for each in owed if int(each.split("-")[2]) < taken[name]}
        copy = Engine(hospital.folder / "restored", database="")
        copy.folder.mkdir()
        copy.cli("restore", hospital.folder / "backup")
        try:
            eventually(copy.start().health, 200, PATIENCE)
            for name, names in waiting.items():
                bodies = copy.stored(name, "SELECT body FROM messages")
                missing = names - {name_in(body) for (body,) in bodies}
                assert not missing, f"the restored engine lacks {missing}"
                queues = copy.status(name)["queues"]
                queued = queues["inbound"] + queues["outbound"]
                assert queued >= len(names), f"the restored {name} has too few waiting: {queues}"
        finally:
            copy.stop()
        shutil.rmtree(copy.folder)

    def _kill(self, role: str) -> None:
        victims = eventually(lambda: self._engine.processes(role))
        for process in victims:
            with suppress(psutil.NoSuchProcess):
                process.kill()
        eventually(lambda: not any(each.is_running() for each in victims))

    @contextmanager
    def _stopping(self) -> Iterator[None]:
        """The manual lets a stop break off a send that takes this long."""
        began = time.monotonic()
        yield
        if time.monotonic() - began >= _SECONDS_TO_FINISH:
            self._excuse_repeats()

    def _excuse_repeats(self) -> None:
        for name, account in self._hospital.accounts.items():
            if name != "error queue":
                account.excuse_one_for_each_lane()

    def _await_health(self) -> None:
        eventually(self._engine.health, 200, PATIENCE)
