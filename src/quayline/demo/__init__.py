"""Fills a throw-away engine with the examples, and sends them invented messages."""

import asyncio
import shlex
import shutil
import sys
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path

from quayline.access.callers import FOLDER_OWNER
from quayline.connectors.mllp import MLLP
from quayline.demo import traffic
from quayline.demo.examples import EXAMPLES, prepare_examples
from quayline.operations.engine import Engine
from quayline.operations.invoke import invoke

_WELCOME = """\
Quayline's demo runs five examples on invented traffic. Ctrl-C ends it and deletes its data.

Password:  first choose one for the user admin at {link}
Console:   {url}/
Status:    {command} status --data {data}
Send HL7:  {command} generate ADT | {command} send --port {port} -
Output:    {folder}
Examples:  {examples}

Connect an MCP client to {url}/mcp with this token. In Claude Code, for example:

  claude mcp add --transport http quayline {url}/mcp --header "Authorization: Bearer {token}"

Then ask it: "Why are messages failing in the adt-fan-out channel?"
"""
_SECONDS_BETWEEN_FILES = 15
_SECONDS_BETWEEN_FAULTS = 120


async def run_demo(engine: Engine, folder: Path) -> None:
    prepared, call = prepare_examples(folder), partial(invoke, engine, FOLDER_OWNER)
    documents = [{"file": "demo", "document": each} for each in prepared.documents]
    for saved in (await call("apply_documents", {"documents": documents}))["objects"]:
        if saved["kind"] == "channel":
            await call("control_channel", {"channelId": saved["id"], "action": "deploy"})
    made = await call("create_token", {"user": "admin", "access": "full"})
    places = {"url": engine.url, "folder": folder, "examples": EXAMPLES}
    words = {"command": _command(), "data": shlex.quote(str(engine.folder.path))}
    port = prepared.values["adt-port"]
    link = (await call("create_set_up_link", {"name": "admin"}))["url"]
    print(_WELCOME.format(token=made["token"], port=port, link=link, **places, **words), flush=True)
    await _keep_sending(prepared.values)


def _command() -> str:
    """Run from a checkout, `quayline` is not on the PATH."""
    installed = Path(sys.argv[0])
    if installed.suffix == ".py":
        return shlex.join([sys.executable, "-m", "quayline"])
    return "quayline" if shutil.which("quayline") == str(installed) else shlex.quote(str(installed))


async def _keep_sending(places: dict[str, str]) -> None:
    for second in count(1):
        # The first messages fail, so that there are errors to look into from the start.
        faulty = second % _SECONDS_BETWEEN_FAULTS == 1
        if second % _SECONDS_BETWEEN_FILES == 1:
            _drop(places["roster-folder"], f"{second}.csv", traffic.roster(second, faulty=faulty))
            _drop(places["claims-folder"], f"{second}.x12", traffic.claims(second))
        await asyncio.gather(
            _send(places["adt-port"], traffic.admission(second, faulty=faulty)),
            _send(places["results-port"], traffic.lab_report(second, faulty=faulty)),
            _send(places["query-port"], traffic.query(second)),
            asyncio.sleep(1),
        )


def _drop(folder: str, name: str, content: bytes) -> None:
    with suppress(OSError):  # someone is trying what a missing folder does
        Path(folder, name).write_bytes(content)


async def _send(port: str, message: bytes) -> None:
    with suppress(OSError, asyncio.IncompleteReadError):  # or what a stopped channel does
        reader, writer = await asyncio.open_connection("127.0.0.1", int(port))
        try:
            writer.write(MLLP.wrap(message))
            await reader.readuntil(MLLP.end)
        finally:
            writer.close()
