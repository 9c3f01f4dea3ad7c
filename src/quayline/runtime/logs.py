"""Sends a process's log to standard error and to the engine log in the data folder."""

import logging
import traceback
from contextlib import suppress
from contextvars import ContextVar

from quayline.storage.engine_log import EngineLog
from quayline.storage.folder import DataFolder

current_channel: ContextVar[str] = ContextVar("current_channel", default="")
"""The id of the channel that a task works for. Tasks that it starts inherit it."""

LEVELS = {"error": logging.ERROR, "warning": logging.WARNING, "info": logging.NOTSET}


class _WithoutExceptionText(logging.Formatter):
    """An exception's text may quote a message, and standard error ends up in many places."""

    def format(self, record: logging.LogRecord) -> str:
        text = record.getMessage()
        if record.exc_info and record.exc_info[0]:
            kind, _, frames = record.exc_info
            heading = text.partition("\n")[0]  # asyncio quotes the exception on later lines
            text = f"{heading}\n{''.join(traceback.format_tb(frames))}{kind.__name__}"
        return f"{self.formatTime(record)} {record.levelname} {text}"


class _ToEngineLog(logging.Handler):
    """It keeps exceptions whole, since it is guarded as content."""

    def __init__(self, folder: DataFolder) -> None:
        super().__init__()
        self._log = EngineLog(folder.path)

    def emit(self, record: logging.LogRecord) -> None:
        level = next(name for name, least in LEVELS.items() if record.levelno >= least)
        with suppress(Exception):  # a full disk must not turn logging into a second fault
            text = self.format(record)
            self._log.append(record.created, level, record.name, current_channel.get(), text)


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutExceptionText())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("quayline").setLevel(logging.INFO)
    logging.raiseExceptions = False


def log_to(folder: DataFolder) -> None:
    logging.getLogger().addHandler(_ToEngineLog(folder))
