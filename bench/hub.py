"""A Hub with many simulated engines, each on a TLS link of its own: python -m bench.hub

The engines dial with the product's code, report at its pace, and answer calls from memory.
"""

import argparse
import asyncio
import random
import ssl
import statistics
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed

from quayline import system
from quayline.errors import QuaylineError
from quayline.hub_link import frames
from quayline.hub_link.dialling import dial
from tests.support.assistant import Assistant
from tests.support.console import Tabs, launched_chromium
from tests.support.engine import eventually
from tests.support.hub import Hub

STUCK = frames.Trouble(about="adt-to-lab", text="lab is retrying: the connection was refused")


def report_of(number: int) -> frames.Report:
    troubles = (STUCK,) * (number % 20 == 0)
    return frames.Report(
        version="0.1.0",
        access="manage",
        zones=("default",),
        channels=25,
        started=24,
        waiting=random.randrange(5000 if troubles else 5),
        oldest_seconds=900 * len(troubles),
        errors=7 * len(troubles),
        trouble_count=len(troubles),
        troubles=troubles,
    )


async def answer_calls(link: ClientConnection) -> None:
    answer = frames.Answer(result={"channels": [], "alerts": []})
    with suppress(ConnectionClosed):
        async for data in link:
            await link.send(frames.encode(frames.ANSWER, answer, frames.decode(data).id))


async def simulate(url: str, secret: str, tls: ssl.SSLContext, number: int) -> None:
    while True:
        with suppress(QuaylineError):
            async with dial(url, secret, tls) as (link, _):
                answering = asyncio.create_task(answer_calls(link))
                while not answering.done():
                    await link.send(frames.encode(frames.REPORT, report_of(number)))
                    for _ in range(2):
                        await asyncio.sleep(frames.SECONDS_BETWEEN_BEATS)
                        await link.send(frames.encode(frames.BEAT))
        await asyncio.sleep(1)


async def enrol(hub: Hub, tls: ssl.SSLContext, number: int) -> str:
    code = hub.invite(id=f"site-{number:05}", description=f"Clinic number {number}")["code"]
    async with dial(hub.url, code.replace("-", ""), tls, frames.ENROL_PATH) as (_, welcome):
        return welcome.secret


def show_times(name: str, action: Callable[[], object], times: int) -> None:
    taken = []
    for _ in range(times):
        began = time.perf_counter()
        action()
        taken.append((time.perf_counter() - began) * 1000)
    print(f"{name}: median {statistics.median(taken):.0f} ms, slowest {max(taken):.0f} ms")


def online(hub: Hub) -> int:
    counts = hub.call("list_engines", limit=1)["counts"]
    return counts["fine"] + counts["trouble"]


def time_the_page(hub: Hub) -> None:
    with launched_chromium() as browser:
        page = Tabs(browser)(hub)

        def load() -> None:
            page.reload()
            page.get_by_role("button", name="site-00000").wait_for()

        show_times("fleet page, from reload to rows", load, 10)


def measure(hub: Hub, engines: int, idle_seconds: float, empty_bytes: int) -> None:
    process, began = psutil.Process(hub.process.pid), time.perf_counter()
    eventually(lambda: online(hub), engines, seconds=300)
    print(f"{engines} engines dialling at once: all online in {time.perf_counter() - began:.1f} s")
    process.cpu_percent()
    time.sleep(idle_seconds)
    print(f"holding them: {process.cpu_percent():.1f}% of a core")
    print(
        f"memory: {empty_bytes / 1e6:.0f} MB empty, {process.memory_info().rss / 1e6:.0f} MB full"
    )
    show_times("the page's query", lambda: hub.call("list_engines", limit=50), 50)
    show_times("the same, filtered", lambda: hub.call("list_engines", limit=50, query="ber 7"), 50)
    show_times("up to 1,000 rows", lambda: hub.call("list_engines"), 10)
    with Assistant(hub) as assistant:
        show_times(
            "a relayed call", lambda: assistant.call("get_status", engineId="site-00000"), 50
        )
    time_the_page(hub)
    print(f"still online: {online(hub)}")


async def run(hub: Hub, engines: int, idle_seconds: float) -> None:
    tls = ssl.create_default_context(cadata=hub.ca)
    empty_bytes = psutil.Process(hub.process.pid).memory_info().rss
    secrets = [await enrol(hub, tls, number) for number in range(engines)]
    fleet = [asyncio.create_task(simulate(hub.url, it, tls, at)) for at, it in enumerate(secrets)]
    await asyncio.to_thread(measure, hub, engines, idle_seconds, empty_bytes)
    for task in fleet:
        task.cancel()
    await asyncio.wait(fleet)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--engines", type=int, default=500)
    parser.add_argument("--idle-seconds", type=float, default=20)
    options = parser.parse_args()
    system.allow_many_open_files()
    with tempfile.TemporaryDirectory() as folder, Hub(Path(folder)) as hub:
        asyncio.run(run(hub, options.engines, options.idle_seconds))


if __name__ == "__main__":
    main()
