"""Runs a blocking step in a thread of its own.

The default executor syncs messages, so a slow peer must not fill it. An executor of our own would
hold up the process's exit for a thread that is stuck.
"""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")


def in_thread(step: Callable[[], T]) -> "asyncio.Future[T]":
    outcome: Future[T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(step())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, name="connection", daemon=True).start()
    return asyncio.wrap_future(outcome)
