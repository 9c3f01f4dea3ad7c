"""Times every MCP tool on a small and on a large engine, beside the SDK's bare ping.

python -m bench.assistant [--messages 1000000] [--channels 300]

The large store is made by copying the rows of 1,000 messages that really went through a channel.
"""

import argparse
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median
from types import SimpleNamespace
from typing import Any

from bench.feed import is_listening
from bench.stock import SEED, multiply
from tests.support.assistant import Assistant
from tests.support.channels import channel, destination, mapping
from tests.support.engine import Engine, eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import send

ROUNDS = 15
MOST_PINGS = 20
SCRIPT = """
    qie.info('seen');
    channelCache.setValue(message.getValue('PID-3.1'), 1);
    if (message.getValue('MSH-10').endsWith('00')) throw new Error('planted');
"""
BARE_SERVER = """
import sys
from mcp.server import MCPServer
MCPServer("bare", log_level="ERROR").run("streamable-http", port=int(sys.argv[1]))
"""
OF = {"channelId": "feed"}
OBJECT = {"kind": "channel", "id": "feed"}
Work = tuple[str, Callable[[], Any]]


def stock(engine: Engine, messages: int, channels: int) -> None:
    feed = channel(mapping(SCRIPT), destination(), id="feed")
    engine.deploy(feed)
    send(feed, *(admission(number, patient=number) for number in range(1, SEED + 1)))
    eventually(lambda: engine.status("feed")["queues"], {"inbound": 0, "outbound": 0, "error": 10})
    engine.call("resolve_errors", action="resubmit", all=True, dryRun=True, **OF)  # indexes them
    idle = [channel(source={"type": "channel"}) for _ in range(channels - 1)]
    for each in idle:
        engine.save(each)
        engine.control(each["id"], "deploy")
    engine.stop()
    multiply(engine, "feed", messages)
    engine.start()


def reads(assistant: Assistant, sample: str) -> Iterator[Work]:
    message, text = OF | {"messageId": "500"}, admission(1).decode()
    for label, arguments in {
        "list_objects": {},
        "get_object": OBJECT,
        "list_revisions": OBJECT,
        "get_schema": {"kind": "channel"},
        "get_status": OF,
        "get_status (a page of all)": {},
        "list_samples": OF,
        "get_sample": OF | {"sampleId": sample},
        "search_messages": OF,
        "search_messages (errors)": OF | {"queue": "error", "limit": 10},
        "search_messages (a patient)": OF | {"patient": "77", "limit": 1},
        "search_messages (none waiting)": OF | {"queue": "outbound"},
        "search_messages (none discarded)": OF | {"queue": "discarded"},
        "search_messages (long ago)": OF | {"to": "2001-01-01"},
        "get_message_history": message,
        "get_message_error": message,
        "get_message_content": message,
        "read_channel_log": OF,
        "read_channel_log (no errors)": OF | {"level": "error"},
        "read_engine_log": {},
        "read_channel_cache": OF,
        "read_shared_cache": {},
        "validate_expression": {"kind": "cron", "expression": "0 0 6 * * ?"},
        "validate_node_path": {"format": "hl7", "message": text, "path": "PID-5"},
        "check_script_syntax": {"script": SCRIPT},
        "describe_hl7": {"path": "PID-7"},
        "get_code_wizard_reference": {},
        "search_help": {"query": "retry"},
    }.items():
        yield label, partial(assistant.call, label.split()[0], **arguments)


def changes(assistant: Assistant, sample: str) -> Iterator[Work]:
    """Each leaves things as it found them."""
    call, first = assistant.call, assistant.revision("feed")

    def test_run() -> None:
        call("test_step", sampleId=sample, **OF)
        call("get_test_result")
        call("clear_test_session")

    def push_and_delete() -> None:
        pushed = assistant.push("feed", admission(1))
        call("delete_sample", sampleId=pushed, revision=assistant.revision("feed"), **OF)

    def save_and_delete() -> None:
        call("save_object", object={"kind": "variable", "id": "v", "type": "text", "value": "x"})
        call("delete_object", kind="variable", id="v")

    def restore() -> None:
        call("restore_revision", restore=first, revision=assistant.revision("feed"), **OBJECT)

    yield "test_step, get_test_result, clear_test_session", test_run
    yield "push_sample, delete_sample", push_and_delete
    yield "save_object, delete_object", save_and_delete
    yield "restore_revision", restore
    yield "control_channel", lambda: call("control_channel", action="deploy", **OF)
    yield (
        "resolve_errors",
        lambda: call("resolve_errors", action="resubmit", messageIds=["500"], **OF),
    )
    yield (
        "test_connection",
        lambda: assistant.attempt("test_connection", target="channel_source", **OF),
    )


def milliseconds(work: Callable[[], Any]) -> float:
    work()
    times = []
    for _ in range(ROUNDS):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return median(times) * 1000


def bare_ping() -> float:
    port = free_port()
    server = subprocess.Popen([sys.executable, "-c", BARE_SERVER, str(port)])
    try:
        eventually(lambda: is_listening(port))
        warnings.simplefilter("ignore")  # the current protocol revision has dropped ping
        with Assistant(SimpleNamespace(port=port), token="none", mode="legacy") as assistant:
            return median(milliseconds(lambda: assistant.ask("send_ping")) for _ in range(9))
    finally:
        server.terminate()
        server.wait()


def timings(messages: int, channels: int) -> tuple[dict[str, float], dict[str, float]]:
    with tempfile.TemporaryDirectory() as folder:
        engine = Engine(Path(folder)).start()
        try:
            stock(engine, messages, channels)
            engine.set("mcp.returnMessageContent", True)  # so that each read is audited first
            with Assistant(engine) as assistant:
                sample = assistant.push("feed", admission(1))
                work = [dict(each(assistant, sample)) for each in (reads, changes)]
                named = {
                    word.strip(",") for some in work for label in some for word in label.split()
                }
                if untimed := {tool.name for tool in assistant.tools()} - named:
                    sys.exit(f"No timing for: {', '.join(untimed)}")
                read, changed = (
                    {key: milliseconds(each) for key, each in some.items()} for some in work
                )
                return read, changed
        finally:
            engine.stop()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--channels", type=int, default=300)
    arguments = parser.parse_args()
    few = timings(SEED, arguments.channels)
    many, ping = timings(arguments.messages, arguments.channels), bare_ping()
    print(f"The bare ping takes {ping:.2f} ms. Medians of {ROUNDS}, in ms:\n")
    print(f"| Tool | {SEED:,} messages | {arguments.messages:,} | In pings |\n|---|--:|--:|--:|")
    for small, large in zip(few, many, strict=True):
        for label, taken in large.items():
            print(f"| {label} | {small[label]:.1f} | {taken:.1f} | {taken / ping:.1f} |")
    sys.exit(max(many[0].values()) > MOST_PINGS * ping)


if __name__ == "__main__":
    main()
