"""Renews a node's term from a thread, so that a busy event loop is not taken for a dead node."""

import asyncio
import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress

from quayline.errors import UnavailableError
from quayline.storage.cluster import Roster
from quayline.storage.postgres.registry import Registry

log = logging.getLogger(__name__)

BEAT_SECONDS = 0.5
_SHORTEST_PAUSE = 0.02


class Heartbeat:
    """For one term. After each beat it calls `heard` on the event loop."""

    def __init__(self, registry: Registry, term: int, heard: Callable[[Roster], None]) -> None:
        self.fault: str | None = None
        self._registry = registry
        self._term = term
        self._heard = heard
        self._line = ""
        self._renewed_at = time.monotonic()
        self._hurried = threading.Event()
        self._stopping = False
        self._loop = asyncio.get_running_loop()
        self._thread = threading.Thread(target=self._run, name="heartbeat", daemon=True)
        self._thread.start()

    @property
    def seconds_unrenewed(self) -> float:
        return time.monotonic() - self._renewed_at

    def publish(self, line: str) -> None:
        self._line = line
        self.hurry()

    def hurry(self) -> None:
        self._hurried.set()

    async def stop(self) -> None:
        self._stopping = True
        self.hurry()
        await asyncio.to_thread(self._thread.join)

    def _run(self) -> None:
        published = ""
        while not self._stopping:
            self._hurried.clear()
            try:
                published = self._beat(published)
                self.fault = None
            except UnavailableError as error:
                self.fault = error.cause
            except Exception:
                log.exception("the heartbeat failed")
            self._hurried.wait(BEAT_SECONDS)
            time.sleep(_SHORTEST_PAUSE)

    def _beat(self, published: str) -> str:
        began, line = time.monotonic(), self._line
        self._registry.renew(self._term, line)
        self._renewed_at = began
        if line != published:
            self._registry.announce()
        for name in self._registry.end_overdue():
            log.error("the node %s is lost: it has not renewed its lease", name)
        roster = self._registry.roster()
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._heard, roster)
        return line
