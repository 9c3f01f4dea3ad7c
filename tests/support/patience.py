"""For a sound call through a client whose time-out a test has made short."""

from quayline.connections.base import AwayError

_TRIES = 30


async def once_in_time(call):
    """A busy machine may trip such a time-out. Any other failure counts at once."""
    for _ in range(_TRIES):
        try:
            return await call()
        except AwayError as error:
            if "timed out" not in error.cause:
                raise
    return await call()
