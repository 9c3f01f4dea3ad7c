"""One soak, from an empty folder to its findings."""

import re
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from bench.soak.growth import Growth
from bench.soak.hospital import Hospital
from bench.soak.mishaps import KILLS, Mishaps
from tests.support.engine import Engine, RefusedError

# Until which share of the time, and what may end a process. Growth shows only in long lives.
_STRETCHES = ((0.25, KILLS), (0.55, ("kill_runner",)), (0.9, ()), (1, KILLS))
_REST_SECONDS = 1.5
_LOGGED_EXCEPTION = re.compile(r' (?:ERROR|WARNING) .*\n  File ".*')


class Soak:
    def __init__(self, folder: Path, seed: int, minutes: float = 0) -> None:
        """Without `minutes` it is the short form: each mishap once."""
        self.hospital = Hospital(Engine(folder, database=""))
        self.mishaps = Mishaps(self.hospital, seed, longest_spell=100 if minutes else 10)
        self.growth = Growth()
        self._seconds = minutes * 60

    def run(self) -> list[str]:
        """Gives the faults. It ends at the first round that has one."""
        engine, faults = self.hospital.engine, []
        try:
            engine.start()
            with self.hospital.at_work():
                for _ in self._rounds():
                    self.growth.sample(engine)
                    if faults := self._faults_in_engine():
                        break
                    if self._faults_in_ledger():
                        break
        except (AssertionError, RefusedError):
            faults.append(traceback.format_exc())
        finally:
            engine.stop()
        grown = [fault for trend in self.growth.trends() for fault in trend.faults()]
        return self._faults_in_ledger() + faults + grown

    def _rounds(self) -> Iterator[None]:
        began = time.monotonic()
        self.hospital.catch_up()
        yield from self.mishaps.cycle(KILLS)
        for share, kills in _STRETCHES:
            while time.monotonic() < began + share * self._seconds:
                for _ in self.mishaps.cycle(kills):
                    yield
                    time.sleep(_REST_SECONDS)

    def _faults_in_ledger(self) -> list[str]:
        accounts = self.hospital.accounts.items()
        return [f"{name}: {fault}" for name, account in accounts for fault in account.faults]

    def _faults_in_engine(self) -> list[str]:
        engine, meant = self.hospital.engine, ("adt", ("script", "map"))
        errors = [(name, group) for name in self.hospital.channels for group in engine.errors(name)]
        faults = [f"{each} is in the error queue" for each in errors if each != meant]
        return faults + _LOGGED_EXCEPTION.findall(engine.log)
