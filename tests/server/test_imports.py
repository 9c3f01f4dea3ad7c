"""What each kind of process loads, which decides how soon it starts and how large it is."""

import re

from tests.support.engine import Engine, eventually, quayline
from tests.support.hl7 import admission
from tests.support.peers import send
from tests.support.reference import Reference

ON_FIRST_USE = {
    *("mcp", "httpx2", "cryptography", "jinja2", "rich", "markdown_it", "xlsxwriter", "hl7apy"),
    *("aiohttp", "asyncssh", "lxml", "psycopg", "pydicom", "smbprotocol", "tree_sitter"),
}
SUPERVISORS = {"pydantic", "starlette", "typer", "uvicorn"}
LISTING = {"PYTHONPROFILEIMPORTTIME": "1"}


def imported(listing):
    """Each name once for every process that imported it."""
    return re.findall(r"^import time:.*\| +([\w.]+)$", listing, re.MULTILINE)


def test_an_engine_that_carries_hl7_loads_no_library_that_it_has_not_needed(tmp_path):
    engine = Engine(tmp_path, database="")
    try:
        reference = Reference(engine.start(env=LISTING))
        send({"source": {"connector": {"port": reference.port}}}, admission(1))
        eventually(lambda: engine.status("reference")["queues"]["outbound"], 1)
    finally:
        engine.stop()
    names = imported(engine.log)
    assert names.count("quayline.system") >= 3  # the supervisor, a worker and a runner
    assert not ON_FIRST_USE & set(names)
    assert {name: names.count(name) for name in SUPERVISORS} == dict.fromkeys(SUPERVISORS, 1)


def test_the_command_line_loads_none_of_the_engine_until_a_command_needs_it():
    names = set(imported(quayline("--help", env=LISTING).stderr))
    assert "quayline.cli" in names
    assert not names & {*ON_FIRST_USE, "pydantic", "quayline.connectors", "quayline.documents"}
