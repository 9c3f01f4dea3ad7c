"""Short ways to read and write folders, through an engine or with a writer alone."""

import asyncio
import os
from pathlib import Path
from types import SimpleNamespace

from quayline.connectors import CONNECTORS
from quayline.connectors.base import Outgoing
from quayline.formats import FORMATS
from quayline.validation import validate
from tests.support.channels import channel, destination, mllp

QUICK = {"pollSeconds": 0.1, "settleSeconds": 0.1}


def files_in(folder):
    """Unlike `rglob`, `os.walk` bears a folder that goes meanwhile, as a reader's claims do."""
    found = (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
    return sorted(str(file.relative_to(folder)) for file in found if ".quayline" not in str(file))


def names_in(folder):
    """Hidden ones too."""
    return sorted(each.name for each in folder.iterdir())


def at(server, path, **settings):
    return server.settings | {"path": server.path_of(path)} | settings


def reading(engine, receiver, source, **keys):
    document = channel(destination(mllp(receiver.port)), source=QUICK | source, **keys)
    engine.deploy(document)
    return document


def outgoing(number, body, format_name="hl7", **values):
    values = {"MESSAGE_ID": str(number), "CHANNEL_ID": "feed"} | values
    form = FORMATS[format_name]() if isinstance(format_name, str) else format_name

    def resolve(tag):
        return values.get(tag.path or tag.kind, "")

    return Outgoing(body, form, number, resolve, "out", number, 1_800_000_000)


def writer_for(settings):
    declared = validate(CONNECTORS[settings["type"]].destination, settings)
    return declared.open(SimpleNamespace(data_folder=Path(__file__).parent))


def write(settings, *messages, as_batch=False):
    """Each result, from a new writer."""

    async def offered():
        for message in messages:
            yield message

    async def run():
        writer = writer_for(settings)
        try:
            if as_batch:
                return [await writer.send_batch(offered())]
            return [await writer.send(message) for message in messages]
        finally:
            await writer.close()

    return asyncio.run(run())
