"""A pool of runner processes, which grows when they block and shrinks when they idle."""

import asyncio
import mmap
import tempfile
import time
from collections import Counter, deque
from contextlib import suppress
from typing import Any, Protocol

from quayline import system
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.plan import Plan
from quayline.runtime.link import Link, LinkClosedError, start_child
from quayline.runtime.wire import PROGRESS

_DEATHS_TO_BLAME = 3
_MOST_RUNNERS = 100
_MOST_SHARING = 4
_MOST_PROGRAMS = 64
_BLOCKED_SECONDS = 0.15
_IDLE_SECONDS = 120


class RunnerDiedError(Exception):
    """A runner ended while it was on a message."""

    def __init__(self, message_id: int, failure: Failure) -> None:
        super().__init__(message_id)
        self.message_id = message_id
        self.failure = failure
        self.is_overdue = failure.facts.kind is FailureKind.TIMEOUT


class Deaths:
    """A runner can be killed from outside, so one death does not prove its message's guilt."""

    def __init__(self) -> None:
        self._counts: Counter[int] = Counter()

    def blame_message(self, death: RunnerDiedError) -> bool:
        """Counts the death, and says whether its message has now had its last try."""
        self._counts[death.message_id] += 1
        if is_last := death.is_overdue or self._counts[death.message_id] == _DEATHS_TO_BLAME:
            del self._counts[death.message_id]
        return is_last


class Answering(Protocol):
    """What a runner puts its questions to."""

    is_waiting: bool


def most_sharing() -> int:
    """How many runners are worth sharing a batch among."""
    return min(system.core_count(), _MOST_SHARING)


def plans_to_forget(loaded: dict[str, str], channel_id: str) -> list[str]:
    """Before another is loaded. A channel keeps one more, since a deploy or a test has two."""
    outdated = [key for key, owner in loaded.items() if owner == channel_id][:-1]
    return outdated or list(loaded)[: max(len(loaded) + 1 - _MOST_PROGRAMS, 0)]


class _Runner:
    def __init__(
        self, process: asyncio.subprocess.Process, link: Link, progress: mmap.mmap
    ) -> None:
        self.process = process
        self.link = link
        self.idle_since = 0.0
        self._progress = progress
        self._loaded: dict[str, str] = {}
        """The key and the channel of each of its plans, least recently used first."""

    @classmethod
    async def start(cls) -> "_Runner":
        try:
            with tempfile.TemporaryFile() as file:
                file.write(bytes(PROGRESS.size))
                file.flush()
                progress = mmap.mmap(file.fileno(), PROGRESS.size)
                return cls(*await start_child("quayline.runtime.runner", [file.fileno()]), progress)
        except OSError as error:
            raise UnavailableError(f"cannot start a runner: {system.describe(error)}") from None

    async def call(self, plan: Plan | None, method: str, *arguments: Any) -> Any:
        PROGRESS.pack_into(self._progress, 0, 0, 0, b"")
        try:
            if plan:
                await self.load(plan)
            return await self.link.call(method, *arguments)
        except LinkClosedError:
            overdue = await self.process.wait() == system.OVERDUE_EXIT
            message_id, function, node = PROGRESS.unpack_from(self._progress)
            if not message_id:
                raise
            facts = Facts(
                kind=FailureKind.TIMEOUT if overdue else FailureKind.CRASH,
                node=node.rstrip(b"\0").decode(),
                function=None if function < 0 else function,
            )
            raise RunnerDiedError(message_id, Failure(facts)) from None

    async def load(self, plan: Plan) -> None:
        if self._loaded.pop(plan.key, None) is None:
            forget = plans_to_forget(self._loaded, plan.channel.id)
            for key in forget:
                del self._loaded[key]
            await self.link.call("load", plan.key, plan.without_connectors(), forget)
        self._loaded[plan.key] = plan.channel.id

    def kill(self) -> None:
        self.link.close()
        self.link.abandon_calls()  # or its query would keep a session, and its locks
        with suppress(ProcessLookupError):
            self.process.kill()


class Runners:
    def __init__(self) -> None:
        self._all: set[_Runner] = set()
        self._idle: list[_Runner] = []
        self._waiting: deque[asyncio.Future[_Runner]] = deque()
        self._growing = asyncio.Lock()
        self._last_free = 0.0
        self._adding: asyncio.Task[None] | None = None

    async def call(
        self, plan: Plan | None, method: str, *arguments: Any, host: Answering | None = None
    ) -> Any:
        """Raises `RunnerDiedError`, or `UnavailableError` if no message is to blame.

        Cancelling kills the runner, whatever it is stuck in.
        """
        runner = await self._acquire()
        runner.link.handler = host
        try:
            result = await runner.call(plan, method, *arguments)
        except BaseException as error:
            unharmed = isinstance(error, QuaylineError) and not runner.link.closed.is_set()
            (self._release if unharmed else self._retire)(runner)
            raise
        self._release(runner)
        return result

    async def warm_up(self) -> None:
        with suppress(UnavailableError):
            self._release(await self._acquire())

    def free_for(self, plan: Plan) -> int:
        """How many could share a batch now. While a core has no runner, one is made ready."""
        most = most_sharing()
        if len(self._all) < most and (self._adding is None or self._adding.done()):
            self._adding = asyncio.create_task(self._add_ready(plan))
        return min(len(self._idle), most)

    def retire_idle(self, keep: int = 1) -> None:
        while (
            len(self._idle) > keep and time.monotonic() - self._idle[0].idle_since > _IDLE_SECONDS
        ):
            self._retire(self._idle.pop(0))

    async def close(self) -> None:
        if self._adding:
            self._adding.cancel()
        runners = list(self._all)
        for runner in runners:
            self._retire(runner)
        await asyncio.gather(*(runner.process.wait() for runner in runners))

    async def _acquire(self) -> _Runner:
        while self._idle:
            runner = self._idle.pop()
            if not runner.link.closed.is_set():
                self._last_free = time.monotonic()
                return runner
            self._retire(runner)
        turn: asyncio.Future[_Runner] = asyncio.get_running_loop().create_future()
        self._waiting.append(turn)
        try:
            while not turn.done():
                await self._grow_if_blocked()
                await asyncio.wait([turn], timeout=_BLOCKED_SECONDS)
        except BaseException:
            if not turn.cancel():
                self._release(turn.result())
            raise
        return turn.result()

    async def _grow_if_blocked(self) -> None:
        """Runners that are merely busy come free often. More would only share the same cores."""
        computing = sum(not getattr(each.link.handler, "is_waiting", False) for each in self._all)
        # On a crowded machine each new runner slows the rest, so patience grows with their number.
        blocked = time.monotonic() - self._last_free >= _BLOCKED_SECONDS * computing
        if blocked and not self._growing.locked():
            await self._grow()

    async def _add_ready(self, plan: Plan) -> None:
        with suppress(UnavailableError):
            await self._grow(plan)

    async def _grow(self, plan: Plan | None = None) -> None:
        async with self._growing:
            if len(self._all) >= _MOST_RUNNERS:
                return
            self._all.add(runner := await _Runner.start())
        try:
            if plan:
                await runner.load(plan)
        except BaseException:
            self._retire(runner)
            raise
        self._release(runner)

    def _release(self, runner: _Runner) -> None:
        runner.link.handler = None
        self._last_free = runner.idle_since = time.monotonic()
        while self._waiting:
            if not (turn := self._waiting.popleft()).done():
                turn.set_result(runner)
                return
        self._idle.append(runner)

    def _retire(self, runner: _Runner) -> None:
        self._all.discard(runner)
        runner.kill()
