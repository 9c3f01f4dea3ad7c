"""The engine log's files. Every process appends to the newest, and none waits for another.

Files are numbered and never renamed, so rotating needs no lock and a reader keeps its place.
"""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

from quayline.content import storable
from quayline.limits import MIB

_NAME = re.compile(r"engine-([0-9]+)\.log")
_ENTRY = re.compile(
    r"^([0-9T:.+-]{29}) ([a-z]+) ([\w.-]+) \[([\w-]*)\] (.*(?:\n\t.*)*)\n", re.MULTILINE
)


class LogEntry(NamedTuple):
    time: str
    level: str
    logger: str
    channel: str
    text: str


@dataclass(frozen=True)
class EngineLog:
    data_folder: Path
    file_bytes: int = 2 * MIB
    most_files: int = 10

    def append(self, time: float, level: str, logger: str, channel: str, text: str) -> None:
        when = datetime.fromtimestamp(time, UTC).isoformat(timespec="milliseconds")
        name = re.sub(r"[^\w.-]", "_", logger)
        # Later lines are indented, so that no text can pass for an entry of its own.
        lines = "\n\t".join(storable(text).splitlines())
        entry = f"{when} {level} {name} [{channel}] {lines}\n".encode()
        descriptor = os.open(self._with_room(), os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o600)
        try:
            os.write(descriptor, entry)
        finally:
            os.close(descriptor)

    def numbers(self) -> list[int]:
        """Of the files that there are, oldest first."""
        found = (_NAME.fullmatch(each.name) for each in self._folder.glob("*"))
        return sorted(int(each[1]) for each in found if each)

    def text(self, number: int) -> str:
        try:
            return self.path(number).read_bytes().decode(errors="replace")
        except FileNotFoundError:  # it has just been rotated away
            return ""

    def backwards(self, start: tuple[int, int] | None) -> Iterator[tuple[int, int, LogEntry]]:
        """Newest first, each after its file's number and its place there, as `start` takes them."""
        for number in reversed(self.numbers()):
            if start is None or number <= start[0]:
                for place, facts in reversed([*enumerate(_ENTRY.findall(self.text(number)))]):
                    if start is None or (number, place) <= start:
                        yield number, place, LogEntry._make(facts)

    def path(self, number: int) -> Path:
        return self._folder / f"engine-{number:06}.log"

    @property
    def _folder(self) -> Path:
        return self.data_folder / "logs"

    def _with_room(self) -> Path:
        numbers = self.numbers()
        if not numbers:
            self._folder.mkdir(mode=0o700, exist_ok=True)
            return self.path(1)
        if self.path(numbers[-1]).stat().st_size < self.file_bytes:
            return self.path(numbers[-1])
        for number in numbers[: 1 - self.most_files]:
            self.path(number).unlink(missing_ok=True)
        return self.path(numbers[-1] + 1)
