"""Fills a throw-away engine with example channels, and sends them invented messages."""

import asyncio
import random
import socket
from functools import partial
from importlib.resources import files
from itertools import count
from pathlib import Path
from string import Template

from quayline.access.callers import FOLDER_OWNER
from quayline.connectors.mllp.framing import END, framed
from quayline.demo.traffic import invent_message
from quayline.documents.yaml_files import read_documents
from quayline.operations.engine import Engine
from quayline.operations.invoke import invoke

_WELCOME = """\
Quayline's demo is running, with invented traffic. Ctrl-C ends it and deletes its data.

Console:   {url}/
Status:    quayline status --data {data}
Send HL7:  quayline send --port {port} FILE
Output:    {folder}/results

Connect an MCP client to {url}/mcp with this token. In Claude Code, for example:

  claude mcp add --transport http quayline {url}/mcp --header "Authorization: Bearer {token}"

Then ask it: "Why are messages failing in the admissions channel?"
"""


async def run_demo(engine: Engine, folder: Path) -> None:
    with (
        socket.create_server(("127.0.0.1", 0)) as one,
        socket.create_server(("127.0.0.1", 0)) as two,
    ):
        inbound, ward = one.getsockname()[1], two.getsockname()[1]
    text = Template(files(__package__).joinpath("channels.yaml").read_text())
    filled = text.safe_substitute(inbound_port=inbound, ward_port=ward, folder=folder)
    documents = [{"file": "demo", "document": each} for each in read_documents(filled.encode())]
    call = partial(invoke, engine, FOLDER_OWNER)
    for saved in (await call("apply_documents", {"documents": documents}))["objects"]:
        await call("control_channel", {"channelId": saved["id"], "action": "deploy"})
    made = await call("create_token", {"user": "admin", "access": "full"})
    places = {"url": engine.url, "data": engine.folder.path, "folder": folder, "port": inbound}
    print(_WELCOME.format(token=made["token"], **places), flush=True)
    await _keep_sending(inbound)


async def _keep_sending(port: int) -> None:
    chance = random.Random()
    for number in count(1):
        try:
            reader, writer = await asyncio.open_connection("127.0.0.1", port)
            try:
                writer.write(framed(invent_message(number, chance)))
                await reader.readuntil(END)
            finally:
                writer.close()
        except (OSError, asyncio.IncompleteReadError):
            pass  # someone is trying what a stopped channel does
        await asyncio.sleep(chance.uniform(0.1, 0.9))
