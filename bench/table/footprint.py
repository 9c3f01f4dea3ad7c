"""The rows about an engine's start, and its size once all of it has been used."""

import subprocess
import sys
import time
from collections.abc import Iterator

import httpx2

from bench.feed import is_listening
from bench.table.figures import Figure, Run, ratio
from bench.table.traffic import Traffic
from tests.support.assistant import Assistant
from tests.support.channels import port_of
from tests.support.hl7 import admission
from tests.support.peers import send


def start(run: Run) -> Iterator[Figure]:
    def importing() -> float:
        began = time.perf_counter()
        subprocess.run([sys.executable, "-c", "import mcp, fastapi"], check=True)
        return time.perf_counter() - began

    def starting() -> tuple[float, float]:
        began = time.perf_counter()
        engine.launch()
        while not is_listening(port_of(channel)):
            if engine.process.poll() is not None:
                raise SystemExit(engine.log)
            time.sleep(0.01)
        if send(channel, admission(1)) != ["AA"]:
            raise SystemExit("The first message was refused.")
        acknowledged = time.perf_counter() - began
        engine.await_start()
        healthy = time.perf_counter() - began
        engine.stop()
        return acknowledged, healthy

    with run.engine() as engine:
        [channel] = Traffic(engine).documents
        engine.stop()
        importing()  # so that its files are cached too
        ours, theirs = run.in_turn(starting, importing)
    to_ack, to_health = zip(*ours, strict=True)
    yield ratio("From start to the first ACK, to the imports", to_ack, theirs, "s", most=2)
    yield ratio("From start to /healthz, to the imports", to_health, theirs, "s")


def memory_in_use(run: Run) -> Iterator[Figure]:
    with run.engine() as engine:
        traffic = Traffic(engine)
        traffic.feed(100)
        for page in ("/", "/set-up", "/help"):
            httpx2.get(engine.url + page, trust_env=False)
        engine.call("search_messages", channelId="feed-0")
        with Assistant(engine) as assistant:
            assistant.tools()
            assistant.call("get_schema", kind="channel")
            assistant.call("search_help", query="retry")
            assistant.run("feed-0", assistant.push("feed-0", admission(1)))
        size = traffic.feed(run.scaled(10_000)).megabytes
    yield Figure("Memory under the feed, after pages, a search and an assistant", size, "MB")
