"""Keeps an engine's link to its Hub, and answers the Hub's calls under the site's ceiling."""

import asyncio
import logging
import random
import time
from contextlib import suppress

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from quayline.access.callers import Access, Caller, Right, printable_name
from quayline.access.enrolment import FROM_HUB, Enrolment
from quayline.connections.tls import ClientTls
from quayline.errors import ForbiddenError, LimitError, QuaylineError, UnavailableError
from quayline.hub_link import frames
from quayline.hub_link.dialling import dial
from quayline.hub_link.frames import Answer, Frame, Parting, Request
from quayline.operations.call import QuestionError
from quayline.operations.engine import Engine
from quayline.operations.hub_report import report_of
from quayline.operations.invoke import invoke, note_refusal
from quayline.storage.accounts import User

log = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 30
_SECONDS_BETWEEN_REPORTS = 10
_CEILING_HOLDS = "the site also limits what its Hub may do, as list_engines shows"


class Uplink:
    def __init__(self, engine: Engine) -> None:
        self.is_connected = False
        self.fault: str | None = None
        self._engine = engine
        self._changed, self._report_is_due = asyncio.Event(), asyncio.Event()
        self._calls: set[asyncio.Task[None]] = set()
        self._keeping = asyncio.create_task(self._keep())

    def follow(self) -> None:
        """The enrolment or the settings have changed."""
        self._changed.set()
        self._report_is_due.set()
        enrolment = Enrolment.stored(self._engine.configuration)
        if enrolment is None or enrolment.cut_off:
            self._end_runs()

    async def stop(self) -> None:
        for task in (tasks := [self._keeping, *self._calls]):
            task.cancel()
        await asyncio.wait(tasks)

    async def _keep(self) -> None:
        wait = _FIRST_WAIT
        while True:
            self._changed.clear()
            began = time.monotonic()
            try:
                enrolment = Enrolment.stored(self._engine.configuration)
                if enrolment and not enrolment.cut_off:
                    await self._hold(enrolment)
                else:
                    await self._changed.wait()
                wait, self.fault = _FIRST_WAIT, None
            except Exception as error:
                self._note(error)
                wait = _FIRST_WAIT if time.monotonic() - began > _LONGEST_WAIT else wait
                # At random, so that a Hub that comes back is not called by all at once.
                await _wait_for(self._changed, wait * random.uniform(0.5, 1))
                wait = min(wait * 2, _LONGEST_WAIT)

    def _note(self, error: Exception) -> None:
        is_foreseen = isinstance(error, QuaylineError)
        fault = str(error) if is_foreseen else "the link failed; see the engine's log"
        if fault != self.fault:
            log.warning("hub: %s", fault, exc_info=not is_foreseen)
        self.fault = fault

    async def _hold(self, enrolment: Enrolment) -> None:
        """Returns once the site has ended the link."""
        tls = await asyncio.to_thread(ClientTls(ca=enrolment.ca).context)
        async with dial(enrolment.url, enrolment.secret(self._engine.keys), tls) as (link, _):
            log.info("hub: connected to %s", enrolment.url)
            self.is_connected, self.fault = True, None
            jobs = (self._watch, self._listen, self._report)
            tasks = [asyncio.create_task(job(link, enrolment)) for job in jobs]
            try:
                done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
            finally:
                self.is_connected = False
                for task in tasks:
                    task.cancel()
                await asyncio.gather(*tasks, return_exceptions=True)
            done.pop().result()
            await link.close(Parting.CUT_OFF if self._latest(enrolment) else Parting.LEFT)

    def _latest(self, linked: Enrolment) -> Enrolment | None:
        """None once the site has left that Hub."""
        now = Enrolment.stored(self._engine.configuration)
        return now if now and now.sealed_secret == linked.sealed_secret else None

    def _in_force(self, linked: Enrolment) -> Enrolment | None:
        now = self._latest(linked)
        return now if now and not now.cut_off else None

    async def _watch(self, link: ClientConnection, linked: Enrolment) -> None:
        while self._in_force(linked):
            self._changed.clear()
            if not await _wait_for(self._changed, frames.SECONDS_BETWEEN_BEATS):
                await link.send(frames.encode(frames.BEAT))

    async def _report(self, link: ClientConnection, linked: Enrolment) -> None:
        while enrolment := self._in_force(linked):
            self._report_is_due.clear()
            report = await report_of(self._engine, enrolment.ceiling)
            if self._in_force(linked) == enrolment:
                await link.send(frames.encode(frames.REPORT, report))
            await asyncio.sleep(1)  # the Hub drops an engine that floods it
            await _wait_for(self._report_is_due, _SECONDS_BETWEEN_REPORTS - 1)

    async def _listen(self, link: ClientConnection, linked: Enrolment) -> None:
        while True:
            data = await link.recv()
            if not (frame := frames.decode(data)) or frame.type != frames.REQUEST:
                continue
            if len(self._calls) >= frames.MOST_CALLS_AT_ONCE:
                busy = UnavailableError("the engine is busy, and ran nothing", remedy="try again")
                await link.send(frames.encode(frames.ANSWER, _refusal(busy), frame.id))
                continue
            # A call outlives its link: a change is never left half made.
            task = asyncio.create_task(self._serve(link, linked, frame, len(data)))
            self._calls.add(task)
            task.add_done_callback(self._calls.discard)

    async def _serve(
        self, link: ClientConnection, linked: Enrolment, frame: Frame, size: int
    ) -> None:
        try:
            answer = await self._answer(linked, frames.read(Request, frame.body), size)
        except QuestionError as asked:
            answer = Answer(question=asked.question, text=asked.remedy)
        except QuaylineError as error:
            answer = _refusal(error)
        with suppress(ConnectionClosed, UnavailableError):
            if self._in_force(linked):
                await link.send(_encoded(answer, frame.id))
            else:
                self._end_runs()  # the call may have begun one since

    async def _answer(self, linked: Enrolment, request: Request | None, size: int) -> Answer:
        engine = self._engine
        if (enrolment := self._in_force(linked)) is None:
            raise ForbiddenError("the site has cut the Hub off")
        if request is None:
            raise UnavailableError("the engine cannot read the call", remedy="compare versions")
        zones = engine.configuration.accounts.zones()
        caller = enrolment.ceiling.lower(_claimed(request), Right[request.right.upper()], zones)
        if refusal := _refusal_by_settings(engine, size):
            note_refusal(engine, caller, refusal.code, request.tool)
            raise refusal
        try:
            tool, arguments = request.tool, request.arguments
            return Answer(result=await invoke(engine, caller, tool, arguments, request.confirmed))
        except ForbiddenError as error:
            error.remedy = "; ".join(filter(None, [error.remedy, _CEILING_HOLDS]))
            raise

    def _end_runs(self) -> None:
        """They run scripts, which may call out."""
        self._engine.trials.clear_all_of(FROM_HUB)
        self._engine.replays.cancel_all_of(FROM_HUB)


def _claimed(request: Request) -> Caller:
    return Caller(
        user=User(request.user, request.administrator, {}),
        access=Access[request.access.upper()],
        via="hub",
        token_id=request.token_id,
        client=printable_name(request.client),
    )


def _refusal_by_settings(engine: Engine, size: int) -> QuaylineError | None:
    settings = engine.settings.mcp
    if not settings.enabled:
        remedy = "the site's administrator can set mcp.enabled"
        return ForbiddenError("MCP is turned off on this engine", remedy=remedy)
    if size > settings.max_request_bytes:
        return LimitError(
            f"the request is larger than mcp.maxRequestBytes, {settings.max_request_bytes:,} bytes",
            remedy=f"a person at the site can add large samples in the console at {engine.url}/",
        )
    return None


def _refusal(error: QuaylineError) -> Answer:
    return Answer(code=error.code, text=str(error))


def _encoded(answer: Answer, frame_id: int | None) -> bytes:
    with suppress(ValueError):
        if len(data := frames.encode(frames.ANSWER, answer, frame_id)) <= frames.LARGEST_FRAME:
            return data
    cause = f"the call ran, but its result is not JSON of up to {frames.LARGEST_FRAME:,} bytes"
    refusal = _refusal(LimitError(cause, remedy="ask for less at a time"))
    return frames.encode(frames.ANSWER, refusal, frame_id)


async def _wait_for(event: asyncio.Event, seconds: float) -> bool:
    with suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
