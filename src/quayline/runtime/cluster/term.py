"""A node's stay in the cluster, from joining until it leaves or its lease lapses."""

import asyncio
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

import psycopg

from quayline.runtime.cluster.heartbeat import BEAT_SECONDS, Heartbeat
from quayline.runtime.cluster.line import Line
from quayline.runtime.cluster.node_workers import AbsentError, NodeWorkers
from quayline.storage.cluster import Roster
from quayline.storage.postgres.registry import Registry

log = logging.getLogger(__name__)

# A connection that only listens would never notice that the network had dropped it.
_KEEPING_ALIVE = {"keepalives_idle": 5, "keepalives_interval": 2, "keepalives_count": 3}


class Term:
    def __init__(
        self,
        number: int,
        roster: Roster,
        workers: NodeWorkers,
        registry: Registry,
        key: bytes,
        handler: object,
        changed: Callable[[], None],
    ) -> None:
        """`changed` is called when a node comes or goes, or can be reached anew."""
        self.number = number
        self.roster = roster
        self.workers = workers
        self.heartbeat = Heartbeat(registry, number, self._heard)
        arguments: dict[str, Any] = _KEEPING_ALIVE | registry.server.arguments
        self._connect = partial(psycopg.AsyncConnection.connect, **arguments)
        self._key = key
        self._handler = handler
        self._changed = changed
        self._line: Line | None = None
        self._is_over = False
        self._taken_away = asyncio.Event()
        self._keeping_line = asyncio.create_task(self._keep_line())

    async def call(self, term: int | None, method: str, *arguments: Any) -> Any:
        """A method of the node with that term. Raises `LinkClosedError` if its fate is unknown."""
        if term == self.number and not self._is_over:
            return await getattr(self._handler, method)(*arguments)
        member = self.roster.members.get(term or 0)
        link = self._line.link_to(member.line) if self._line and member and member.line else None
        if link is None or link.closed.is_set():
            node = f"the node {member.name}" if member else "a node"
            raise AbsentError(f"{node} cannot be reached just now", remedy="try again")
        return await link.call(method, *arguments)

    async def until_lapsed(self) -> None:
        """Cut off from the database, it must assume so. Alone, it has nobody to make way for."""
        seconds = self.workers.identity.lease_seconds
        while len(self.roster.members) == 1 or self.heartbeat.seconds_unrenewed < seconds:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._taken_away.wait(), BEAT_SECONDS)
                break
        self._is_over = True
        self._keeping_line.cancel()

    async def end(self) -> None:
        self._is_over = True
        self._keeping_line.cancel()
        await asyncio.wait([self._keeping_line])
        await self.heartbeat.stop()

    def _heard(self, roster: Roster) -> None:
        if self.number not in roster.members:
            self._taken_away.set()
        elif not self._is_over:
            before, self.roster = self.roster, roster
            if self._line:
                self._line.hang_up(_lines_of(before) - _lines_of(roster))
            if before.members != roster.members:
                self._changed()

    async def _keep_line(self) -> None:
        while True:
            line = Line(self._key, self.number, self._handler)

            def opened(line: Line = line) -> None:
                self._line = line
                self.heartbeat.publish(line.id)

            try:
                await line.run(self._connect, opened, self.heartbeat.hurry)
            except psycopg.Error:
                pass  # the heartbeat tells of a database that is away
            except Exception:
                log.exception("the line to other nodes failed")
            finally:
                self._line = None
                self.heartbeat.publish("")
            await asyncio.sleep(BEAT_SECONDS)


def _lines_of(roster: Roster) -> set[str]:
    return {member.line for member in roster.members.values()}
