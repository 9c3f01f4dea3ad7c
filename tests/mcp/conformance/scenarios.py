"""The official suite's scenarios that apply to this server. scripts/conformance runs this file.

The others are for capabilities that we do not declare (logging, completion, subscriptions, tasks),
or call tools, prompts and resources that only the suite's own example server has.
"""

import json
import socket
import subprocess
from contextlib import closing, suppress
from pathlib import Path

import pytest

from tests.support.assistant import Wiretap

SUITE = Path(__file__).parent / "node_modules" / ".bin" / "conformance"

IN_BOTH = [
    "tools-list",
    "resources-list",
    "prompts-list",
    "dns-rebinding-protection",
    "server-sse-multiple-streams",
]
SCENARIOS = {
    "2025-11-25": [*IN_BOTH, "server-initialize", "server-session-lifecycle", "ping"],
    "2026-07-28": [
        *IN_BOTH,
        "server-stateless",
        "caching",
        "http-header-validation",
        "sep-2164-resource-not-found",
    ],
}
EXCUSED = {
    # Both call the example server's tool test_missing_capability.
    "server-stateless": {
        "sep-2575-server-rejects-undeclared-capability",
        "sep-2575-missing-capability-http-400",
    },
    # A recommendation to send the URI back, whereas no refusal of ours repeats an argument.
    "sep-2164-resource-not-found": {"sep-2164-data-uri"},
}


class TokenProxy(Wiretap):
    """The suite sends no token. This adds one, and leaves every other byte as it is."""

    def __init__(self, port, token):
        self._header = f"Authorization: Bearer {token}\r\n".encode()
        super().__init__(port)

    def _copy(self, source, sink, record):
        request_line_end = b" HTTP/1.1\r\n"
        with source, suppress(OSError):
            while data := source.recv(1 << 16):
                sink.sendall(data.replace(request_line_end, request_line_end + self._header))
            sink.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="module")
def url(engine):
    with closing(TokenProxy(engine.port, engine.token("read"))) as proxy:
        yield proxy.url


@pytest.mark.parametrize(
    ("revision", "scenario"), [(each, name) for each, names in SCENARIOS.items() for name in names]
)
def test_the_scenario_passes(url, tmp_path, revision, scenario):
    options = ["--url", url, "--spec-version", revision, "--scenario", scenario, "-o", tmp_path]
    subprocess.run([SUITE, "server", *options], timeout=120, check=False)
    [report] = tmp_path.rglob("checks.json")
    checks = json.loads(report.read_text())
    assert any(each["status"] == "SUCCESS" for each in checks)
    failed = {each["id"] for each in checks if each["status"] in ("FAILURE", "WARNING")}
    assert failed == EXCUSED.get(scenario, set())
