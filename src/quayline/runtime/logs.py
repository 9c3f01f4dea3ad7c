"""Sets up the engine's log, which goes to standard error."""

import logging
import traceback
from typing import Any


class _WithoutExceptionText(logging.Formatter):
    """An exception's text may quote a message, and standard error ends up in many places."""

    def formatException(self, info: Any) -> str:  # noqa: N802
        kind, _, frames = info
        return "".join(traceback.format_tb(frames)) + getattr(kind, "__name__", "")


def start_logging() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_WithoutExceptionText("%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("quayline").setLevel(logging.INFO)
    logging.raiseExceptions = False  # a full disk must not turn logging into a second fault
