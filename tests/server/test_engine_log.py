"""The engine log."""

import json
import subprocess
import sys

from hypothesis import given
from hypothesis import strategies as st

from quayline.storage.engine_log import EngineLog
from tests.support.assistant import SWITCH, Assistant, setting, traces
from tests.support.channels import channel, destination, mllp
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import send

WRITER = """
import pathlib, sys
from quayline.storage.engine_log import EngineLog
log = EngineLog(pathlib.Path(sys.argv[1]), file_bytes=5000, most_files=100)
for number in range(400):
    log.append(0, "info", sys.argv[2], "", str(number))
"""
FAILING = """
import asyncio, logging, pathlib, sys
from quayline.runtime.logs import current_channel, log_to, start_logging
from quayline.storage.folder import DataFolder
async def fail():
    raise ValueError(sys.argv[2])
async def main():
    current_channel.set("adt")
    asyncio.create_task(fail())
    try:
        await asyncio.sleep(0.01)
        await fail()
    except ValueError:
        logging.getLogger("quayline").exception("it failed")
start_logging()
log_to(DataFolder(pathlib.Path(sys.argv[1])))
asyncio.run(main())
"""


def entries_of(log):
    return [entry for *_, entry in log.backwards(None)][::-1]


def test_processes_that_write_and_rotate_at_once_lose_nothing(tmp_path):
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, tmp_path, name]) for name in "abc"]
    assert [each.wait() for each in writers] == [0, 0, 0]
    entries = entries_of(EngineLog(tmp_path))
    assert len(EngineLog(tmp_path).numbers()) > 5
    for name in "abc":
        assert [int(each.text) for each in entries if each.logger == name] == list(range(400))


def test_the_oldest_files_go_so_that_the_total_is_bounded(tmp_path):
    log = EngineLog(tmp_path, file_bytes=1000, most_files=3)
    for number in range(500):
        log.append(0, "info", "quayline", "", str(number))
    assert 2000 < sum(each.stat().st_size for each in (tmp_path / "logs").iterdir()) < 3200
    assert entries_of(log)[-1].text == "499"


@given(st.lists(st.sampled_from(["\n", "\r", "\t", "\x85", "\udc80", "x", "FORGED"]), max_size=8))
def test_no_text_passes_for_an_entry(tmp_path_factory, pieces):
    log = EngineLog(tmp_path_factory.mktemp("log"))
    forged = "2026-01-01T00:00:00.000+00:00 error Okafor [okafor] text"
    log.append(0, "info", "quayline", "adt", "".join(pieces).replace("FORGED", forged))
    assert [each[1:4] for each in entries_of(log)] == [("info", "quayline", "adt")]


def test_an_exceptions_text_reaches_the_file_but_not_standard_error(tmp_path):
    command = [sys.executable, "-c", FAILING, tmp_path, "Okafor"]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert ("ValueError" in printed, "Okafor" in printed) == (True, False)
    entries = entries_of(EngineLog(tmp_path))
    assert [(each.logger, "Okafor" in each.text) for each in entries] == [
        ("asyncio", True),
        ("quayline", True),
    ]
    assert (entries[1].level, entries[1].channel) == ("error", "adt")


def test_the_command_shows_what_a_worker_logged(engine):
    document = channel(destination(mllp(free_port())))
    engine.deploy(document)
    send(document, admission("1"))
    eventually(lambda: "is waiting" in str(engine.call("read_engine_log", level="warning")))
    assert f"destination out of channel {document['id']} is waiting" in engine.cli("log", "engine")
    engine.control(document["id"], "stop")


def test_an_assistant_gets_facts_while_the_switch_is_off_and_the_file_while_it_is_on(engine):
    engine.save(channel(id="adt"))
    log = EngineLog(engine.data)
    for number in range(150):
        log.append(number, "error", "quayline.test", "adt", "Zebulon " * 50)
    with Assistant(engine) as assistant:
        first = assistant.call("read_engine_log", channelId="adt")
        rest = assistant.call("read_engine_log", channelId="adt", cursor=first["nextCursor"])
        assert len({each["time"] for each in first["entries"] + rest["entries"]}) == 150
        assert rest.keys() == {"entries"}
        assert rest["entries"][-1] == {
            "time": "1970-01-01T00:00:00.000+00:00",
            "level": "error",
            "logger": "quayline.test",
            "channel": "adt",
        }
        assert traces("Zebulon", assistant.wiretap.from_server) == []
        with setting(engine, SWITCH, True):
            parts = [assistant.call("read_engine_log", part=each, limit=1) for each in (1, 2)]
    assert parts[0]["parts"] == 2
    assert "".join(each["text"] for each in parts) == log.path(1).read_text()
    reads = [it for it in engine.audit() if (it["type"], it["via"]) == ("CONTENT_READ", "mcp")]
    assert [each["file"] for each in reads] == ["engine-000001.log"] * 2
    assert "Zebulon" not in json.dumps(engine.audit())


def test_only_an_administrator_reads_it(engine):
    engine.call("add_user", name="lee", grants={"default": "edit"})
    with Assistant(engine, engine.token(user="lee")) as assistant:
        assert assistant.refusal("read_engine_log").startswith("forbidden")
