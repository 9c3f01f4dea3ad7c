"""Accounts for every message at every place that it must reach, and knows nothing of the engine."""

import re
import threading
from collections import Counter
from dataclasses import dataclass, field

FAULTS = ("lost", "wrong", "out of order", "repeated without cause")

_NAME = re.compile(rb"soak-[a-z]+-\d+")


def name_in(content: bytes) -> str:
    """Each message carries a name like `soak-adt-17`."""
    found = _NAME.search(content)
    return found[0].decode() if found else ""


@dataclass
class Entry:
    place: int
    content: bytes
    key: str
    """Only messages with the same key keep their order."""
    resends: int = 0


@dataclass
class Account:
    """Of one destination, or one error queue."""

    lanes: int = 1
    counts: Counter[str] = field(default_factory=Counter)
    faults: list[str] = field(default_factory=list)
    _entries: dict[str, Entry] = field(default_factory=dict)
    _owed: set[str] = field(default_factory=set)
    _latest: dict[str, int] = field(default_factory=dict)
    _excused: int = 0
    _lock: threading.Lock = field(default_factory=threading.Lock)

    def expect(self, content: bytes, key: str = "") -> None:
        """Before it is sent, since it can arrive before its ACK does."""
        with self._lock:
            self._entries[name_in(content)] = Entry(len(self._entries), content, key)
            self._owed.add(name_in(content))

    def note_resend(self, name: str) -> None:
        with self._lock:
            if name in self._entries:
                self._entries[name].resends += 1

    def excuse_one_for_each_lane(self) -> None:
        with self._lock:
            self._excused += self.lanes

    def end_excuses(self) -> None:
        """Or one kill could excuse a repeat long after it."""
        with self._lock:
            self._excused = 0

    def owed(self) -> set[str]:
        with self._lock:
            return set(self._owed)

    def arrive(self, content: bytes) -> None:
        name = name_in(content)
        with self._lock:
            if (entry := self._entries.get(name)) is None:
                self._fault("wrong", f"nobody sent {content!r}")
                return
            if content != entry.content:
                self._fault("wrong", f"{content!r} should be {entry.content!r}")
            if entry.place < self._latest.get(entry.key, 0):
                self._fault("out of order", name)
            else:
                self._latest[entry.key] = entry.place
            if name in self._owed:
                self._owed.remove(name)
                self.counts["arrived"] += 1
            else:
                self._count_repeat(name, entry)

    def give_up_on(self, names: set[str]) -> None:
        with self._lock:
            for name in sorted(names & self._owed):
                self._owed.remove(name)
                self._fault("lost", name)

    def _count_repeat(self, name: str, entry: Entry) -> None:
        if entry.resends:
            entry.resends -= 1
            self.counts["sent again"] += 1
        elif self._excused:
            self._excused -= 1
            self.counts["repeated"] += 1
        else:
            self._fault("repeated without cause", name)

    def _fault(self, kind: str, detail: str) -> None:
        self.counts[kind] += 1
        self.faults.append(f"{kind}: {detail}")
