"""Drives a destination by itself, to see how it classifies what its peer does."""

import time
from contextlib import asynccontextmanager
from pathlib import Path
from types import SimpleNamespace

from quayline.connectors import CONNECTORS
from quayline.connectors.base import Outgoing
from quayline.formats import FORMATS
from quayline.limits import Limits
from quayline.validation import validate

SERVICES = SimpleNamespace(limits=Limits(), data_folder=Path("/nonexistent"))


def destination_settings(keys):
    return validate(CONNECTORS[keys["type"]].destination, keys)


@asynccontextmanager
async def opened(keys):
    """Gives `send(body, format_name, tags' values by path)`."""
    destination, queued_at = destination_settings(keys).open(SERVICES), time.time()

    async def send(body, format_name="text", values=None):
        def resolve(tag):
            return (values or {}).get(tag.path, "")

        outgoing = Outgoing(body, FORMATS[format_name](), 1, resolve, queued_at=queued_at)
        return await destination.send(outgoing)

    try:
        yield send
    finally:
        await destination.close()


async def send_one(keys, *message):
    async with opened(keys) as send:
        return await send(*message)
