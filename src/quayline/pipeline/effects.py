"""Gathers what a message's nodes do, for the caller to store or to show."""

import time
from collections.abc import Callable

from quayline.pipeline.failures import storable
from quayline.pipeline.outcomes import LogLine
from quayline.scripting.scope import LogLevel

_MOST_LOG_LINES = 1000
_MOST_LOG_CHARACTERS = 1_000_000

Watch = Callable[[str, int | None], None]
"""Told of each node and function before it starts."""


class RecordedEffects:
    def __init__(self, watch: Watch) -> None:
        self._watch = watch
        self._log_characters = 0
        self.node = ""
        self.function: int | None = None
        self.log_lines: list[LogLine] = []

    def entering(self, node: str, function: int | None = None) -> None:
        self.node, self.function = node, function
        self._watch(node, function)

    def log(self, level: LogLevel, text: str) -> None:
        if self._log_is_full():
            return
        self.log_lines.append(LogLine(time.time(), level, self.node, storable(text)))
        self._log_characters += len(self.log_lines[-1].text)
        if self._log_is_full():
            notice = "This message has logged as much as one may. The rest is left out."
            self.log_lines.append(LogLine(time.time(), "warn", self.node, notice))

    def _log_is_full(self) -> bool:
        return (
            len(self.log_lines) >= _MOST_LOG_LINES or self._log_characters >= _MOST_LOG_CHARACTERS
        )
