"""A person at the console, in Chromium. An error in the page or an outside request fails."""

import os
import re
import shutil
from contextlib import contextmanager

import pytest

from tests.support.browser import Browser, link_for
from tests.support.shared import ROOT

LAPTOP = {"width": 1366, "height": 768}

# The first draws no browser windows, and so takes half the processor time.
_PROGRAMS = ("chromium-headless-shell", "chromium", "chromium-browser")
_AXE = ROOT / "console" / "node_modules" / "axe-core" / "axe.min.js"
# Chromium logs each refusal of the API, which the page then shows in its own way.
_REFUSAL = re.compile(r"Failed to load resource: the server responded with a status of 4\d\d")


@contextmanager
def launched_chromium():
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
    if not program and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def chromium():
    """While it runs, its event loop is this thread's, so the module cannot use asyncio.run."""
    with launched_chromium() as browser:
        yield browser


class Tabs:
    """Each page is a browser profile of its own."""

    def __init__(self, browser):
        self._browser = browser
        self._contexts = []
        self.faults = []

    def __call__(self, engine, path="/", user="admin", theme="light"):
        """A page at `path`, signed in as `user`, or with None as nobody."""
        context = self._browser.new_context(
            base_url=engine.url,
            viewport=LAPTOP,
            color_scheme=theme,
            ignore_https_errors=True,  # a Hub's authority is the test's own
            reduced_motion="reduce",
            storage_state=self._signed_in(engine, user) if user else None,
        )
        self._contexts.append(context)
        context.set_default_timeout(60_000)
        context.on("console", self._note_message)
        context.on("weberror", lambda event: self.faults.append(event.error.stack or event.error))
        context.on("request", lambda request: self._note_request(request, engine))
        page = context.new_page()
        page.goto(path)
        return page

    def close(self):
        for context in self._contexts:
            context.close()

    def _signed_in(self, engine, user):
        """The cookie and the key that a set-up link gives, kept for the engine's other tests."""
        known = vars(engine).setdefault("console_sessions", {})
        if user not in known:
            browser = Browser(engine.url).set_up(link_for(engine, user))
            key = browser.response.url.fragment.removeprefix("key=")
            stored = [{"name": "quayline-key", "value": key}]
            known[user] = {
                "cookies": [
                    {"name": name, "value": value, "url": engine.url, "httpOnly": True}
                    for name, value in browser.http.cookies.items()
                ],
                "origins": [{"origin": engine.url, "localStorage": stored}],
            }
        return known[user]

    def _note_message(self, message):
        is_refusal = _REFUSAL.match(message.text) and "/assets/" not in message.location["url"]
        if message.type == "error" and not is_refusal:
            self.faults.append(message.text)

    def _note_request(self, request, engine):
        is_own = request.url.startswith((f"{engine.url}/", "data:", "blob:"))
        if not is_own and not request.is_navigation_request():
            self.faults.append(f"an outside request: {request.url}")


@pytest.fixture
def open_console(chromium):
    tabs = Tabs(chromium)
    yield tabs
    faults = list(tabs.faults)
    tabs.close()
    assert faults == [], faults


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def open_tab(page, name):
    """The last one stays until this one's code has come, and may have controls named alike."""
    tab = page.get_by_role("navigation").get_by_role("link", name=re.compile(rf"^{name}[ \d]*$"))
    tab.click()
    tab.and_(page.locator("[aria-current=page]")).wait_for()


def serious_faults(page):
    """What axe finds serious or critical in the page as it stands."""
    if not page.evaluate("'axe' in window"):
        page.evaluate(_AXE.read_text())
    found = page.evaluate("axe.run({resultTypes: ['violations']})")["violations"]
    return [
        f"{fault['id']}: {node['html'][:200]}: {node['failureSummary']}"
        for fault in found
        if fault["impact"] in ("serious", "critical")
        for node in fault["nodes"]
    ]
