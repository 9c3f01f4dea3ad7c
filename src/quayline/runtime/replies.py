"""Joins the senders that wait for a reply with the outcomes that give one."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass

from quayline.pipeline.failures import Failure
from quayline.pipeline.outcomes import Outcome
from quayline.scripting.changes import Reply

Answer = tuple[Reply | None, Failure | None]


@dataclass
class _Awaited:
    answer: asyncio.Future[Answer]
    failure: Failure | None = None
    unfinished: int = 1
    """The message, those that it spawned, and outputs whose response script may still reply."""


class Replies:
    def __init__(self) -> None:
        self._awaited: dict[int, _Awaited] = {}

    def __bool__(self) -> bool:
        return bool(self._awaited)

    def expect(self, message_id: int) -> asyncio.Future[Answer]:
        """Cancel the future to stop waiting."""
        answer: asyncio.Future[Answer] = asyncio.get_running_loop().create_future()
        self._awaited[message_id] = _Awaited(answer)
        answer.add_done_callback(lambda _: self._awaited.pop(message_id))
        return answer

    def note(self, root: int, outcome: Outcome, replying_nodes: Sequence[str] = ()) -> None:
        """One part of the root message's work is stored."""
        if (awaited := self._awaited.get(root)) is None or awaited.answer.done():
            return
        later = sum(output.node in replying_nodes for output in outcome.outputs)
        awaited.unfinished += len(outcome.spawned) + later - 1
        awaited.failure = awaited.failure or next(iter(outcome.failures), None)
        if outcome.reply or not awaited.unfinished:
            awaited.answer.set_result((outcome.reply, awaited.failure))
