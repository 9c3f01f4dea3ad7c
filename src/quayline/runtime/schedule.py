"""Runs a channel's scheduled scripts."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Iterable
from datetime import datetime
from functools import partial

from quayline.connectors.polling import LONGEST_NAP
from quayline.documents.channel_state import ScheduledScript
from quayline.errors import UnavailableError
from quayline.expressions.cron import first_after
from quayline.expressions.zones import local_zone
from quayline.pipeline.failures import EXPLANATIONS, Failure
from quayline.pipeline.plan import Plan
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.chore import Chore
from quayline.runtime.status import ScheduleStatus
from quayline.runtime.timetable import Timetable
from quayline.scripting.changes import LogLine

log = logging.getLogger(__name__)

_BEGUN = "@begun"
"""Names the stored state that tells when each script last began."""


class Timer:
    """Does something at each time of a cron string. Times that pass meanwhile are skipped."""

    def __init__(
        self,
        name: str,
        work: Callable[[], Awaitable[object]],
        due: float,
        following: Callable[[float], Awaitable[float]],
    ) -> None:
        """`following` is given the time that is done, and gives the next."""
        self.chore = Chore(name, self._step)
        self._following = following
        self._is_done = False
        self._work = work
        self._alarm: asyncio.TimerHandle | None = None
        self.due = due
        self.chore.start()

    @classmethod
    def from_now(cls, name: str, cron: str, work: Callable[[], Awaitable[object]]) -> "Timer":
        async def following(done: float) -> float:
            return first_after(cron, max(time.time(), done))

        return cls(name, work, first_after(cron, time.time()), following)

    async def stop(self) -> None:
        await self.chore.stop()
        if self._alarm:
            self._alarm.cancel()

    async def _step(self) -> bool:
        if (left := self.due - time.time()) > 0:
            loop = asyncio.get_running_loop()
            self._alarm = loop.call_later(min(left, LONGEST_NAP), self.chore.wake)
            return False
        if not self._is_done:
            await self._work()
            self._is_done = True
        self.due = await self._following(self.due)
        self._is_done = False
        return True


class Schedule:
    def __init__(self, context: ChannelContext) -> None:
        self._context = context
        self._timers: dict[ScheduledScript, Timer] = {}
        self._last_errors: dict[str, str | None] = {}

    async def before_start(self, plan: Plan, scripts: Iterable[ScheduledScript]) -> None:
        """Raises `UnavailableError` if one fails: the channel may depend on what it sets up."""
        for script in scripts:
            if fault := await self._run(script.id, plan):
                cause = f"the scheduled script {script.id} failed: {fault}"
                raise UnavailableError(cause, remedy="step through a sample to see why")

    async def after_stop(self) -> None:
        for script in self._context.plan.channel.scheduled("afterStop"):
            try:
                await self._run(script.id)
            except UnavailableError as error:
                self._note(script.id, error.cause)

    async def keep_time(self, *, running: bool) -> None:
        """Have a timer for each cron script of the current plan, or for none."""
        wanted = self._context.plan.channel.scheduled("cron") if running else []
        for script in self._timers.keys() - set(wanted):
            await self._timers.pop(script).stop()
        for script in set(wanted) - self._timers.keys():
            name = f"script {script.id} of channel {self._context.channel_id}"
            due = partial(Timetable(self._context.queues).due, (script.id, script.cron or ""))
            self._timers[script] = Timer(name, partial(self._run, script.id), await due(), due)

    def status(self) -> tuple[ScheduleStatus, ...]:
        def of(script: ScheduledScript) -> ScheduleStatus:
            timer = self._timers.get(script)
            return ScheduleStatus(
                id=script.id,
                next_run=_as_text(timer.due) if timer and timer.due < math.inf else None,
                fault=(timer.chore.fault if timer else None) or self._last_errors.get(script.id),
            )

        return tuple(map(of, self._context.plan.channel.scheduled_scripts))

    async def _run(self, script_id: str, plan: Plan | None = None) -> str | None:
        plan = plan or self._context.plan
        if all(each.id != script_id for each in plan.channel.scheduled_scripts):
            return None  # a deploy has just dropped it
        [script] = [each.script for each in plan.channel.scheduled_scripts if each.id == script_id]
        self._note(script_id, await run_alone(self._context, plan, script_id, script))
        return self._last_errors[script_id]

    def _note(self, script_id: str, fault: str | None) -> None:
        if fault and fault != self._last_errors.get(script_id):
            log.error("script %s of channel %s: %s", script_id, self._context.channel_id, fault)
        self._last_errors[script_id] = fault


async def run_alone(context: ChannelContext, plan: Plan, name: str, script: str) -> str | None:
    """Gives what went wrong, in words that hold no content. The text goes to the channel's log."""
    # On a node that has lost the channel this fails, before the script can do anything outside.
    await context.queues.set_state(_BEGUN, {name: time.time()})
    with context.host(plan) as host:
        outcome = await host.run_aside("run_scheduled", name, script)
        lines = [
            LogLine(time.time(), "error", name, each.text or _described(each))
            for each in outcome.failures
        ]
        await context.queues.record_aside(outcome._replace(log=[*outcome.log, *lines]))
    if outcome.changes:
        await context.queues.file.sync()  # the script may be the only source of what it added
        context.wake()
    return next(map(_described, outcome.failures), None)


def _as_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, local_zone()).isoformat()


def _described(failure: Failure) -> str:
    facts = failure.facts
    place = f" (line {facts.line}, column {facts.column})" if facts.line else ""
    return EXPLANATIONS[facts.kind].rstrip(".") + place
