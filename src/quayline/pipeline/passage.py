"""Takes a message and all that it spawns through a channel, as the live queues would."""

from collections.abc import Callable, Iterator
from itertools import count

from quayline.pipeline.outcomes import Incoming, Outcome
from quayline.pipeline.program import Program
from quayline.scripting.effects import Effects


def passage(
    program: Program, begin: Callable[[], Effects], incoming: Incoming
) -> Iterator[Outcome]:
    """`begin` gives each message's effects. Spawned messages' ids count on from the first one's.

    Raises `UnavailableError` where a live message would wait.
    """
    waiting, ids = [incoming], count(incoming.id + 1)
    while waiting:
        outcome = program.run_message(waiting.pop(), begin())
        yield outcome
        if outcome.changes:
            new = [Incoming(next(ids), it.metadata, it.context, it.body) for it in outcome.spawned]
            waiting += reversed(new)
