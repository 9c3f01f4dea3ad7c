"""Takes what a source receives, and returns only once it is synced to disk."""

import asyncio
import json
import logging
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path
from typing import Any

from quayline.connectors.base import Metadata, Receipt
from quayline.documents.nodes import SOURCE
from quayline.errors import InvalidError, QuaylineError, UnavailableError
from quayline.pipeline.failures import Failure
from quayline.pipeline.intake import Intake, refused, take_in
from quayline.pipeline.plan import Plan
from quayline.runtime.runners import RunnerDiedError, Runners
from quayline.storage.queues import Arrival, Queues

log = logging.getLogger(__name__)

_LARGEST_PARSED_HERE = 512 * 1024
_NO_REPLY = b""


class ChannelInbox:
    def __init__(
        self,
        plan: Plan,
        queues: Queues,
        runners: Runners,
        data_folder: Path,
        on_stored: Callable[[], None],
    ) -> None:
        self.data_folder = data_folder
        self.channel_id = plan.channel.id
        self.source_fault: str | None = None
        self.storage_fault: str | None = None
        self.refused = 0
        self._queues = queues
        self._runners = runners
        self._on_stored = on_stored
        self._arrivals: list[Arrival] = []
        self._bookmarks: dict[str, Any] = {}
        self._waiting: list[asyncio.Future[None]] = []
        self._writer: asyncio.Task[None] | None = None
        self.use(plan)

    def use(self, plan: Plan) -> None:
        self._plan = plan
        self.format = plan.format

    async def receive(self, frames: Sequence[bytes], metadata: Metadata) -> list[Receipt]:
        try:
            intakes = [await self._take_in(frame) for frame in frames]
            described = _as_json(*metadata.items())
            pairs = zip(frames, intakes, strict=True)
            await self._commit([_arrival(frame, described, intake) for frame, intake in pairs], {})
        except UnavailableError as error:
            return [self.refuse(frame, error) for frame in frames]
        return [self._as_configured(intake.receipt) for intake in intakes]

    def refuse(self, start: bytes, error: QuaylineError) -> Receipt:
        self.refused += 1
        if error.cause != self.storage_fault:
            log.warning("channel %s refused a message: %s", self.channel_id, error)
        return self._as_configured(Receipt(False, self.format.acknowledge(start, error)))

    async def store(
        self, messages: Sequence[bytes], metadata: Metadata, bookmarks: Mapping[str, Any]
    ) -> None:
        described = _as_json(*metadata.items())
        await self._commit([Arrival(body, described) for body in messages], bookmarks)

    async def store_error(self, error: QuaylineError, metadata: Metadata) -> None:
        await self._commit([Arrival(b"", json.dumps(metadata), Failure.of(error, SOURCE))], {})

    async def bookmarks(self) -> dict[str, Any]:
        return await self._queues.state(SOURCE)

    def report(self, fault: str | None) -> None:
        if fault and fault != self.source_fault:
            log.warning("the source of channel %s is waiting: %s", self.channel_id, fault)
        self.source_fault = fault

    async def drain(self) -> None:
        if self._writer:
            await asyncio.wait([self._writer])

    def _as_configured(self, receipt: Receipt) -> Receipt:
        silent = self._plan.channel.source.reply == "none"
        return Receipt(receipt.accepted, _NO_REPLY) if silent else receipt

    async def _take_in(self, frame: bytes) -> Intake:
        """Heavy parsing, or a parser that could crash, stays away from the sockets."""
        if self.format.parses_lazily and len(frame) <= _LARGEST_PARSED_HERE:
            return take_in(self.format, frame)
        for _ in range(2):  # the first runner may have been killed from outside
            try:
                intake: Intake = await self._runners.call(self._plan, "take_in", frame)
            except RunnerDiedError:
                continue
            return intake
        return refused(self.format, frame, InvalidError("the message could not be parsed safely"))

    def _commit(
        self, arrivals: list[Arrival], bookmarks: Mapping[str, Any]
    ) -> asyncio.Future[None]:
        loop = asyncio.get_running_loop()
        self._arrivals += arrivals
        self._bookmarks.update(bookmarks)
        self._waiting.append(loop.create_future())
        if self._writer is None:
            self._writer = loop.create_task(self._write_all())
        return self._waiting[-1]

    async def _write_all(self) -> None:
        """One commit and one sync serve all that arrived during the previous ones."""
        while self._waiting:
            arrivals, bookmarks, waiting = self._arrivals, self._bookmarks, self._waiting
            self._arrivals, self._bookmarks, self._waiting = [], {}, []
            error = await self._write(arrivals, bookmarks)
            for caller in waiting:
                if not caller.done():
                    caller.set_exception(error) if error else caller.set_result(None)
            self._on_stored()
        self._writer = None

    async def _write(self, arrivals: list[Arrival], bookmarks: dict[str, Any]) -> Exception | None:
        error = None
        try:
            await self._queues.append(arrivals, bookmarks)
            await self._queues.file.sync()
        except UnavailableError as unavailable:
            error = unavailable
        except Exception:
            log.exception("channel %s failed to store", self.channel_id)
            error = UnavailableError("the engine cannot store messages; see its log")
        if error and not self.storage_fault:
            log.error("channel %s refuses messages: %s", self.channel_id, error)
        self.storage_fault = error.cause if error else None
        return error


@lru_cache(maxsize=256)
def _as_json(*items: tuple[str, str]) -> str:
    return json.dumps(dict(items))


def _arrival(frame: bytes, metadata: str, intake: Intake) -> Arrival:
    members = [Arrival(member.body, metadata, member.failure) for member in intake.members]
    if len(members) == 1 and members[0].body == frame:
        return members[0]
    return Arrival(frame, metadata, members=members, is_batch=True)
