"""Copies of the reference channel, and the reference feed's sender and judge for any of them."""

import random
import socket
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from bench.feed import cpu_seconds, megabytes
from bench.table.figures import Figure, ratio
from bench.tools import mllp_feed
from quayline.documents.yaml_files import read_documents
from tests.support.engine import Engine, eventually, free_port
from tests.support.reference import TOOLS

_MOST_SECONDS = 200


class Pace(NamedTuple):
    per_second: float
    cpu_ms: float
    """Of all the engine's processes, for each message."""
    megabytes: float


def compared(work: str, ours: Sequence[Pace], theirs: Sequence[Pace], least: float) -> Figure:
    rates = ([each.per_second for each in side] for side in (ours, theirs))
    costs = (f"{min(each.cpu_ms for each in side):.2f}" for side in (ours, theirs))
    figure = ratio(work, *rates, "a second", least=least)
    return figure.with_basis(f"CPU {' / '.join(costs)} ms each")


@dataclass
class _Sender(mllp_feed.Sender):
    port: int = 0


class _Feed(mllp_feed.Feed):
    def connect(self, sender: _Sender) -> None:
        self.port = sender.port
        super().connect(sender)


class _Intake(_Feed):
    def finished(self) -> bool:
        return not any(sender.waiting for sender in self.senders)


class _Drain(_Feed):
    left = 0

    def on_delivery(self, sock: socket.socket, body: bytes) -> None:
        self.left -= 1
        super().on_delivery(sock, body)

    def finished(self) -> bool:
        return self.left <= 0


class Traffic:
    """Its channels all deliver to one receiver, which is up only while a method needs it."""

    def __init__(self, engine: Engine, channels: int = 1) -> None:
        self.engine = engine
        self.documents: list[dict] = []
        self.sink_port = free_port()
        self.add(channels)

    def add(self, channels: int) -> None:
        for _ in range(channels):
            [document] = read_documents((TOOLS / "reference.yaml").read_bytes())
            document["id"] = f"feed-{len(self.documents)}"
            document["source"]["connector"]["port"] = free_port()
            document["nodes"][-1]["connector"]["port"] = self.sink_port
            self.engine.deploy(document)
            self.documents.append(document)

    def feed(self, count: int, connections: int = 8, channels: int | None = None) -> Pace:
        """Until all are delivered. Each channel gets that many connections."""
        feed = self._loaded(_Feed, count, connections, channels)
        pace = self._timed(count, lambda: _run(feed, self.sink_port))
        if feed.wrong or feed.out_of_order():
            raise SystemExit("A message was delivered wrong, or out of order.")
        return pace

    def take_in(self, count: int) -> Pace:
        """With the receiver down: until all wait for it."""
        feed = self._loaded(_Intake, count, 8, 1)

        def work() -> None:
            _run(feed, 0)
            eventually(lambda: self.engine.status("feed-0")["queues"]["inbound"], 0, _MOST_SECONDS)

        return self._timed(count, work)

    def drain(self, count: int) -> Pace:
        """The receiver comes back for this many."""
        feed = _Drain(0, [], {})
        feed.left = count

        def retry_now() -> None:
            self.engine.control("feed-0", "retry", "downstream")

        return self._timed(count, lambda: _run(feed, self.sink_port, retry_now))

    def _loaded(
        self, kind: type[_Feed], count: int, connections: int, channels: int | None
    ) -> _Feed:
        ports = [each["source"]["connector"]["port"] for each in self.documents[:channels]]
        feed = kind(0, [_Sender(deque(), port=port) for port in ports * connections], {})
        generator = random.Random()
        run_id = f"{generator.randrange(16**5):05x}"
        for number in range(count):
            stream = number % len(feed.senders)
            control_id = f"{run_id}-{stream}-{number}"
            message, feed.expected[control_id.encode()] = mllp_feed.build(control_id, 4, generator)
            frame = mllp_feed.START + message + mllp_feed.END
            feed.senders[stream].waiting.append((control_id.encode(), frame))
        return feed

    def _timed(self, count: int, work: Callable[[], None]) -> Pace:
        pid = self.engine.process.pid
        cpu, began = cpu_seconds(pid), time.perf_counter()
        work()
        rate = count / (time.perf_counter() - began)
        return Pace(rate, (cpu_seconds(pid) - cpu) / count * 1000, megabytes(pid))


def _run(feed: _Feed, sink_port: int, once_listening: Callable[[], None] = lambda: None) -> None:
    with socket.create_server((mllp_feed.HOST, sink_port), backlog=1024) as sink:
        once_listening()
        feed.run(sink, _MOST_SECONDS)
    for connection in feed.buffers:
        with suppress(OSError):
            connection.close()
    feed.selector.close()
    if feed.refused or not feed.finished():
        raise SystemExit("A message was refused, lost or not answered.")
