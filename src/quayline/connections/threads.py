"""Runs a blocking step in a thread that no other step is using.

An executor has few threads, which slow peers could fill, and holds up the process's exit for one
that is stuck. It also costs more for each step, and a lone sender's every message waits for one.
"""

import asyncio
import threading
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")
_Job = tuple[Callable[[], Any], "asyncio.Future[Any]"]

_IDLE_SECONDS = 5
"""Starting a thread costs more than a short query, so each waits this long for another step."""
_idle: "list[SimpleQueue[_Job]]" = []


def in_thread(step: Callable[[], T]) -> "asyncio.Future[T]":
    outcome: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    try:
        jobs = _idle.pop()
    except IndexError:
        jobs = SimpleQueue()
        threading.Thread(target=_serve, args=[jobs], daemon=True).start()
    jobs.put((step, outcome))
    return outcome


async def see_through(running: "asyncio.Future[T]") -> T:
    """A thread cannot be cancelled, so a cancelled caller waits before it closes or unlocks."""
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        await asyncio.wait([running])
        running.exception()  # else asyncio logs it
        raise


def _serve(jobs: "SimpleQueue[_Job]") -> None:
    while True:
        try:
            _run(*jobs.get(timeout=_IDLE_SECONDS), jobs)
        except Empty:
            with suppress(ValueError):  # it has just been taken, so a step is on its way
                _idle.remove(jobs)
                return


def _run(step: Callable[[], T], outcome: "asyncio.Future[T]", jobs: "SimpleQueue[_Job]") -> None:
    result, failure, thread = None, None, threading.current_thread()
    thread.name = "connection"
    try:
        result = step()
    except Exception as error:
        failure = error
    thread.name = "idle"
    _idle.append(jobs)
    with suppress(RuntimeError):  # the loop has closed
        outcome.get_loop().call_soon_threadsafe(_settle, outcome, result, failure)


def _settle(outcome: "asyncio.Future[Any]", result: Any, failure: Exception | None) -> None:
    if not outcome.cancelled():
        outcome.set_exception(failure) if failure else outcome.set_result(result)
