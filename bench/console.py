"""Times each page of the console, from the request until it can be used, on a large engine.

python -m bench.console [--messages 1000000] [--channels 300] [--megabytes 10]
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import median

from playwright.sync_api import Page

from bench.assistant import stock
from tests.support.assistant import add_by_hand
from tests.support.console import Tabs, launched_chromium
from tests.support.engine import Engine, eventually
from tests.support.hl7 import admission
from tests.support.objects import table
from tests.support.peers import send

ROUNDS = 5
MOST_MILLISECONDS = 1000
# The page's own clock began with the request. It is read in the frame that first holds the thing.
WHEN_SHOWN = """([selector, text]) =>
    [...document.querySelectorAll(selector)].some((each) => each.textContent.includes(text))
    && performance.now()"""


def pages() -> dict[str, tuple[str, str, str]]:
    """For each: its address, then a selector and a text that only its data brings."""
    feed = "/channels/feed"
    return {
        "Dashboard": ("/", "table.channels td", "feed"),
        "Channels": ("/channels", "main td", "feed"),
        "Overview": (f"{feed}/overview", "main td", "out"),
        "Editor": (f"{feed}/edit", ".react-flow__node", "map"),
        "History": (f"{feed}/history", "main", "admin"),
        "Samples": (f"{feed}/samples", "[role=treeitem]", "PID"),
        "Test": (f"{feed}/test", ".react-flow__node", "map"),
        "Messages": (f"{feed}/messages", "main td", "Okafor"),
        "Errors": (f"{feed}/errors", "main td", "planted"),
        "A message": (f"{feed}/messages/501", "[role=treeitem]", "PID"),
        "Log": (f"{feed}/log", "main td", "seen"),
        "Cache": (f"{feed}/cache", "main td", "number"),
        "A table of 100,000 rows": ("/variables/codes", ".cell-row", "10"),
        "Shared cache": ("/shared-cache", "main h2", "empty"),
        "MCP": ("/admin/mcp", "main pre", "/mcp"),
        "People": ("/admin/people/users", "main td", "admin"),
        "Settings": ("/admin/settings", "main label", "Nesting"),
        "Audit log": ("/admin/audit", "main td", "admin"),
        "Engine log": ("/admin/log", "main td", "feed"),
    }


def add_large_message(engine: Engine, megabytes: float) -> str:
    segment = b"OBX|1|NM|2823-3^Potassium^LN||4.1|mmol/L|3.5-5.1|N|||F\r"
    feed = engine.call("get_object", kind="channel", id="feed")["object"]
    send(feed, admission(time.time_ns()) + segment * int(megabytes * 1e6 / len(segment)))
    eventually(lambda: engine.status("feed")["queues"]["inbound"], 0, seconds=120)
    return str(engine.status("feed")["received"])


def milliseconds(page: Page, address: str, selector: str, text: str) -> float:
    page.goto(address, wait_until="commit")
    return page.wait_for_function(WHEN_SHOWN, arg=[selector, text], timeout=120_000).json_value()


def large_milliseconds(page: Page, add_one: Callable[[], str]) -> float:
    """Each time a new one, since the engine remembers those that it has shown."""
    return milliseconds(page, f"/channels/feed/messages/{add_one()}", "[role=treeitem]", "OBX")


def search_milliseconds(page: Page) -> float:
    """From the key that starts a search for a patient, until their messages are listed."""
    milliseconds(page, *pages()["Messages"])
    page.get_by_label("Patient", exact=True).fill("77")
    began = page.evaluate("performance.now()")
    page.keyboard.press("Enter")
    first_rows = "[...document.querySelectorAll('main td:nth-child(5)')].slice(0, 1)"
    found = f"{first_rows}.some((cell) => cell.textContent === '77') && performance.now()"
    return page.wait_for_function(f"() => {found}", timeout=120_000).json_value() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=1_000_000)
    parser.add_argument("--channels", type=int, default=300)
    parser.add_argument("--megabytes", type=float, default=10)
    parser.add_argument("--rounds", type=int, default=ROUNDS)
    arguments = parser.parse_args()
    slowest = 0.0
    with tempfile.TemporaryDirectory() as folder, launched_chromium() as browser:
        engine = Engine(Path(folder)).start()
        try:
            stock(engine, arguments.messages, arguments.channels)
            add_by_hand(engine, "feed", admission(1))
            rows = [[f"{number:06}", f"code {number}"] for number in range(100_000)]
            engine.save(table(["from", "to"], rows, id="codes"))
            add_large = partial(add_large_message, engine, arguments.megabytes)
            add_large()
            page = Tabs(browser)(engine, "/healthz")
            print(f"In ms:\n\n| Page | First visit | Median of {arguments.rounds} more |")
            print("|---|--:|--:|")
            timers = {name: partial(milliseconds, page, *it) for name, it in pages().items()}
            timers["A search for a patient"] = partial(search_milliseconds, page)
            timers["A large message"] = partial(large_milliseconds, page, add_large)
            for name, timer in timers.items():
                first, *later = (timer() for _ in range(1 + arguments.rounds))
                print(f"| {name} | {first:,.0f} | {median(later):,.0f} |", flush=True)
                slowest = max(slowest, median(later))
        finally:
            engine.stop()
    sys.exit(slowest > MOST_MILLISECONDS)


if __name__ == "__main__":
    main()
