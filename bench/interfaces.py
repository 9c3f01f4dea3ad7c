"""Times everyday work through the command line, REST and MCP, on a small and on a large engine.

python -m bench.interfaces [--share 0.1] [--only channels tables]
"""

import argparse
import asyncio
import base64
import os
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import psutil

from bench.assistant import OF, stock
from bench.stock import SEED
from quayline.access.callers import FOLDER_OWNER
from quayline.documents.yaml_files import write_document
from quayline.formats.hl7.invented import invent
from quayline.operations.engine import Engine as OpenFolder
from quayline.storage.folder import DataFolder
from tests.support.assistant import Assistant
from tests.support.channels import channel, destination, mapping, port_of
from tests.support.engine import Engine, eventually, quayline

INTERFACES = ("Command line", "REST", "MCP")
MOST_ROUNDS = 3
ENOUGH_SECONDS = 1


class Size(NamedTuple):
    channels: int
    rows: int
    sent: int
    stored: int
    exported: int
    audited: int
    revisions: int


SMALL = Size(channels=1, rows=1000, sent=1, stored=SEED, exported=10, audited=100, revisions=2)
LARGE = Size(
    channels=300,
    rows=200_000,
    sent=10_000,
    stored=100_000,
    exported=10_000,
    audited=100_000,
    revisions=100,
)

Work = Callable[[], Any]


class Case(NamedTuple):
    name: str
    size: int
    ways: tuple[Work | None, ...]
    """In the order of INTERFACES."""
    prepare: Work = lambda: None
    """Runs before each round, untimed."""


class Taken(NamedTuple):
    seconds: float
    cpu_seconds: float


class Scene:
    def __init__(self, engine: Engine, assistant: Assistant, size: Size) -> None:
        self.engine, self.assistant, self.size = engine, assistant, size
        self.numbers = count(1)

    def command(self, *words: Any) -> Work:
        return partial(self.engine.cli, *words)

    def rest(self, operation: str, **arguments: Any) -> Work:
        return partial(every_page, self.engine.call, operation, arguments)

    def remotely(self, tool: str, **arguments: Any) -> tuple[Work, Work]:
        through_mcp = partial(every_page, self.assistant.call, tool, arguments)
        return self.rest(tool, **arguments), through_mcp

    def once(self, tool: str, **arguments: Any) -> tuple[Work, ...]:
        callers = (self.engine.call, self.assistant.call)
        return tuple(partial(call, tool, **arguments) for call in callers)

    def drain(self, channel_id: str) -> None:
        def waiting() -> int:
            queues = self.engine.status(channel_id)["queues"]
            return queues["inbound"] + queues["outbound"]

        eventually(waiting, 0, seconds=300)


def every_page(call: Callable[..., Any], operation: str, arguments: dict[str, Any]) -> None:
    page = call(operation, **arguments)
    while "nextCursor" in page:
        page = call(operation, cursor=page["nextCursor"], **arguments)


def tables(scene: Scene) -> Iterator[Case]:
    file, rows = scene.engine.folder / "codes.csv", scene.size.rows

    def write() -> None:
        edition = next(scene.numbers)
        lines = (f"L{row},{row * 7 + edition}-4,Test number {row}\n" for row in range(rows))
        file.write_text("local,standard,name\n" + "".join(lines))

    def post() -> None:
        scene.engine.call("import_table", id="codes", content=base64_of(file))

    importing = scene.command("variable", "import", "codes", file)
    yield Case("Import a table, rows", rows, (importing, post), write)


def base64_of(file: Path) -> str:
    return base64.b64encode(file.read_bytes()).decode()


def site(number: int, edition: int) -> dict[str, Any]:
    script = f"message.setValue('MSH-4', 'SITE {number}, EDITION {edition}');"
    tidy = mapping({"type": "set", "path": "MSH-5", "value": "LAB"}, script)
    return channel(tidy, destination(), id=f"site-{number}", source={"type": "channel"})


def channels(scene: Scene) -> Iterator[Case]:
    engine, size, documents = scene.engine, scene.size.channels, []
    folder, call = engine.folder / "channels", scene.assistant.call
    folder.mkdir()

    def change() -> None:
        edition = next(scene.numbers)
        documents[:] = [site(number, edition) for number in range(size)]
        for each in documents:
            (folder / f"{each['id']}.yaml").write_text(write_document(each))

    def deploy_each() -> None:
        engine.save(*documents)
        for each in documents:
            engine.control(each["id"], "deploy")

    def save_one() -> None:
        call("save_object", object=documents[0], revision=scene.assistant.revision("site-0"))

    applying = (scene.command("apply", folder), lambda: engine.save(*documents))
    yield Case("Apply, channels", size, applying, change)
    deploy_each()  # a first deploy also makes the channel's file
    deploying = (scene.command("apply", folder, "--deploy"), deploy_each)
    yield Case("Apply and deploy again, channels", size, deploying, change)
    one = (scene.command("apply", folder / "site-0.yaml"), lambda: engine.save(documents[0]))
    yield Case("Save one channel, channels", size, (*one, save_one), change)
    setting = (
        lambda: engine.cli("variable", "set", "ward", next(scene.numbers)),
        lambda: engine.call("set_variable", id="ward", value=str(next(scene.numbers))),
    )
    yield Case("Set a variable, channels", size, setting)
    exporting = scene.command("export", engine.folder / "exported")
    yield Case("Export, channels", size, (exporting, scene.rest("export_documents")))
    yield Case("Status, channels", size, (scene.command("status"), *scene.remotely("get_status")))
    listing = scene.command("object", "list")
    yield Case("List objects, channels", size, (listing, *scene.remotely("list_objects")))


def revisions(scene: Scene) -> Iterator[Case]:
    size, naming = scene.size.revisions, {"kind": "channel", "id": "edited"}
    for edition in range(size):
        sets = [{"type": "set", "path": f"ZZZ-{at}", "value": "x"} for at in range(1, edition + 2)]
        scene.engine.save(channel(mapping(*sets), destination(), id="edited"))
    history = scene.command("object", "history", *naming.values(), "--last", size)
    ways = (history, *scene.remotely("list_revisions", **naming))
    yield Case("History with diffs, revisions", size, ways)


def stored_messages(scene: Scene) -> Iterator[Case]:
    engine, size = scene.engine, scene.size.stored
    search = partial(scene.command, "messages", "search", "feed")
    ways = (search("--patient", "77"), *scene.once("search_messages", patient="77", limit=50, **OF))
    yield Case("Find a patient, stored", size, ways)
    ways = (search("--text", "absent"), *scene.remotely("search_messages", text="absent", **OF))
    yield Case("Search all text, stored", size, ways)
    absent = [{"path": "OBX-5", "equals": "0"}]
    remote = scene.remotely("search_messages", nodeConditions=absent, **OF)
    yield Case("Search an unindexed path, stored", size, (search("--where", "OBX-5=0"), *remote))

    ids = [str(number) for number in range(1, scene.size.exported + 1)]
    for name, shape in (("ZIP", "messages"), ("XLSX", "spreadsheet")):
        exporting = scene.rest("export_messages", shape=shape, messageIds=ids, **OF)
        yield Case(f"Export as {name}, messages", len(ids), (None, exporting))

    errors = [str(number) for number in range(100, size + 1, 100)]
    resubmitting = scene.command("messages", "resubmit", "feed", "--all", "--out-of-order")
    remote = scene.once("resolve_errors", action="resubmit", all=True, outOfOrder=True, **OF)
    drain = partial(scene.drain, "feed")
    yield Case("Resubmit, errors", len(errors), (resubmitting, *remote), drain)

    share = len(errors) // (MOST_ROUNDS * len(INTERFACES))
    portions = (errors[at : at + share] for at in count(0, share))

    def discard(call: Callable[..., Any]) -> None:
        call("resolve_errors", action="discard", messageIds=next(portions), **OF)

    discarding = (
        lambda: engine.cli("messages", "discard", "feed", *next(portions)),
        partial(discard, engine.call),
        partial(discard, scene.assistant.call),
    )
    yield Case("Discard, errors", share, discarding, drain)


def message_files(scene: Scene) -> Iterator[Case]:
    size, file = scene.size.sent, scene.engine.folder / "results.hl7"
    file.write_text("".join(invent("ORU", "2.5.1", seed, {}) for seed in range(size)))
    yield Case("Generate, messages", size, (scene.command("generate", "ORU", "--count", size),))
    yield Case("Read a node, messages", size, (scene.command("node", "get", file, "OBX-5"),))
    sink = channel(id="sink")
    scene.engine.deploy(sink)
    sending = scene.command("send", file, "--port", port_of(sink))
    yield Case("Send, messages", size, (sending,), partial(scene.drain, "sink"))
    scene.drain("sink")


def administration(scene: Scene) -> Iterator[Case]:
    size, folder = scene.size.audited, scene.engine.folder
    listing = partial(scene.command, "audit", "list")
    yield Case("List the audit log, entries", size, (listing(), scene.rest("list_audit")))
    ways = (listing("--patient", "77"), scene.rest("list_audit", patient="77"))
    yield Case("Audit one patient, entries", size, ways)
    ways = (scene.command("audit", "verify"), scene.rest("verify_audit"))
    yield Case("Verify the audit log, entries", size, ways)
    ways = (None, *scene.once("search_help", query="resubmit a rejected message"))
    yield Case("Search the manual, stored", scene.size.stored, ways)

    def back_up() -> None:
        scene.engine.cli("backup", folder / f"backup-{next(scene.numbers)}")

    def restore() -> None:
        target = folder / f"restored-{next(scene.numbers)}"
        quayline("restore", min(folder.glob("backup-*")), "--data", target).check_returncode()

    yield Case("Back up, stored", scene.size.stored, (back_up,))
    yield Case("Restore, stored", scene.size.stored, (restore,))


GROUPS = (tables, channels, revisions, stored_messages, message_files, administration)


async def lengthen_audit_log(data: Path, entries: int) -> None:
    folder = DataFolder(data, None)
    lock = folder.lock(patience=10)
    opened = OpenFolder(folder, lock)
    with patch("quayline.system.sync_file"), opened.audit.rows.database:
        for number in range(entries):
            about = {"tool": "get_message_history", "messageId": str(number), **OF}
            opened.audit.record("TOOL_CALL", FOLDER_OWNER, outcome="ok", **about)
    await opened.close()
    os.close(lock)


def cpu_seconds() -> float:
    """Of this process and all below it, living or ended: the clients and the engine."""
    total = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            total += sum(process.cpu_times()[:4])
    return total


def best_of(work: Work, prepare: Work) -> Taken:
    rounds: list[Taken] = []
    while len(rounds) < MOST_ROUNDS and sum(each.seconds for each in rounds) < ENOUGH_SECONDS:
        prepare()
        used, began = cpu_seconds(), time.perf_counter()
        work()
        rounds.append(Taken(time.perf_counter() - began, cpu_seconds() - used))
    return min(rounds)


def timings(size: Size, only: list[str]) -> dict[tuple[str, str], tuple[int, Taken]]:
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(Path(folder), database="").start()
        try:
            stock(engine, size.stored, channels=1)
            engine.stop()
            asyncio.run(lengthen_audit_log(engine.data, size.audited))
            engine.start().set("mcp.returnMessageContent", True)
            with Assistant(engine) as assistant:
                assistant.call("get_status")  # a first call also fetches the tools' schemas
                scene = Scene(engine, assistant, size)
                return {
                    (case.name, interface): (case.size, best_of(work, case.prepare))
                    for group in GROUPS
                    if group.__name__ in only
                    for case in group(scene)
                    for interface, work in zip(INTERFACES, case.ways, strict=False)
                    if work
                }
        finally:
            engine.stop()


def main() -> None:
    parser, names = argparse.ArgumentParser(description=__doc__), [it.__name__ for it in GROUPS]
    parser.add_argument("--share", type=float, default=1, help="of the large sizes")
    parser.add_argument("--only", nargs="+", choices=names, default=names)
    arguments = parser.parse_args()
    sizes = (
        max(round(many * arguments.share), few) for few, many in zip(SMALL, LARGE, strict=True)
    )
    small, large = timings(SMALL, arguments.only), timings(Size(*sizes), arguments.only)
    print("| Work | Sizes | Through | Small, ms | Large, ms | Large, CPU ms |")
    print("|---|---|---|--:|--:|--:|")
    for (name, interface), (many, taken) in large.items():
        (few, first), (work, _, unit) = small[name, interface], name.partition(", ")
        figures = " | ".join(f"{each * 1000:,.0f}" for each in (first.seconds, *taken))
        print(f"| {work} | {few:,} and {many:,} {unit} | {interface} | {figures} |")


if __name__ == "__main__":
    main()
