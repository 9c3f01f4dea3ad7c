"""Callers that take up a listener's connections and memory, and a gauge for the latter."""

import select
import socket
import ssl
import struct
import threading
import time
from contextlib import suppress

import psutil

from quayline import system

MIB = 1 << 20


class Crowd(list):
    """Connections, which are all reset at the end."""

    def __enter__(self):
        system.allow_many_open_files()
        return self

    def __exit__(self, *_):
        for connection in self:
            reset(connection)

    def hung_up_on(self):
        poll = select.poll()
        for connection in self:
            poll.register(connection, getattr(select, "POLLRDHUP", select.POLLHUP))
        return len(poll.poll(0))


def reset(connection):
    with suppress(OSError):
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    connection.close()


def push(connections, data, quiet_seconds=0.2):
    """Sends the data on each until none takes more, and gives what is left for each."""
    left, moved_at = dict.fromkeys(connections, memoryview(data)), time.monotonic()
    for connection in connections:
        connection.setblocking(False)
    tried_at = moved_at
    while any(left.values()) and tried_at - moved_at < quiet_seconds:
        tried_at = time.monotonic()  # before the tries, or our own stall would pass for quiet
        for connection, rest in left.items():
            with suppress(BlockingIOError, ssl.SSLWantWriteError, ConnectionError, ssl.SSLEOFError):
                if rest:
                    left[connection] = rest[connection.send(rest[:MIB]) :]
                    moved_at = time.monotonic()
        time.sleep(0.001)
    for connection in connections:
        connection.settimeout(60)
    return left


class Gauge:
    """The most by which the engine has grown. Runners hold no socket, so they may be left out."""

    def __init__(self, engine, *, with_runners=False):
        self._processes = [psutil.Process(engine.process.pid), *engine.processes("worker")]
        self._runners = lambda: engine.processes("runner") if with_runners else []
        self._before = self._peak = self._now()
        self._is_over = threading.Event()

    def __enter__(self):
        threading.Thread(target=self._watch, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._is_over.set()

    @property
    def growth(self):
        return max(self._peak, self._now()) - self._before

    def _now(self):
        total = 0
        for each in self._processes + self._runners():
            with suppress(psutil.NoSuchProcess):
                total += each.memory_info().rss
        return total

    def _watch(self):
        while not self._is_over.wait(0.05):
            self._peak = max(self._peak, self._now())
