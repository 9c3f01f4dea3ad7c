"""Stopping cleanly, serving behind a proxy, and the systemd unit."""

import shutil
import subprocess
import sys

import psutil
import pytest

from tests.support import calls
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import Engine, eventually, quayline
from tests.support.load import Load
from tests.support.shared import ROOT

INITIALIZE = {
    "jsonrpc": "2.0",
    "id": 1,
    "method": "initialize",
    "params": {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    },
}


@pytest.mark.parametrize("to_all", [False, True], ids=["to the supervisor", "to every process"])
def test_sigterm_under_load_loses_and_repeats_nothing(own_engine, receiver, to_all):
    engine = own_engine
    farewell = {"id": "bye", "when": "afterStop", "script": "qie.info('stopped in order')"}
    last = channel(destination(mllp(receiver.port)), source={"type": "channel"})
    first = channel(
        mapping("message.setNode('PID-8', 'U')"),
        destination({"type": "channel", "channelId": last["id"]}),
        scheduledScripts=[farewell],
    )
    engine.deploy(last)
    engine.deploy(first)
    with Load(first) as load:
        load.goes_on(200)
        children = psutil.Process(engine.process.pid).children(recursive=True)
        for process in [engine.process, *children * to_all]:
            process.terminate()
        assert engine.process.wait(60) == 0
    assert children
    assert [each for each in children if each.is_running()] == []
    assert "ERROR" not in engine.log
    assert engine.stored(first["id"], "SELECT text FROM log") == [("stopped in order",)]

    engine.start()
    for each in (first, last):
        eventually(lambda name=each["id"]: sum(engine.status(name)["queues"].values()), 0)
    assert engine.status(first["id"])["state"] == "started"
    # A message that was stored without its ACK would be sent again, and so be repeated.
    assert sorted(receiver.ids) == sorted(load.acknowledged)


def test_behind_a_proxy_only_its_name_is_served_and_links_use_it(tmp_path):
    engine = Engine(tmp_path)
    declared = 'exec "$@" --public-url https://Engine.Example.org:443/'
    try:
        engine.start(prefix=["sh", "-c", declared, "sh"])
        eventually(lambda: "running at https://engine.example.org," in engine.log)
        headers = {
            "Authorization": f"Bearer {engine.token()}",
            "Accept": "application/json, text/event-stream",
            "X-Forwarded-Proto": "https",
        }

        def status(host, origin):
            sent = headers | {"Host": host, "Origin": f"https://{origin}"}
            url = f"{engine.url}/mcp"
            return calls.post(url, json=INITIALIZE, headers=sent).status_code

        assert status("engine.example.org", "engine.example.org") == 200
        assert status("other.example.org", "engine.example.org") == 421
        assert status("engine.example.org", "other.example.org") == 403
    finally:
        engine.stop()


@pytest.mark.parametrize("url", ["http://engine.example.org", "https://example.org/engine"])
def test_a_public_url_is_https_and_has_no_path(tmp_path, url):
    done = quayline("serve", "--data", tmp_path, "--port", 0, "--public-url", url)
    assert (done.returncode, "--public-url" in done.stderr) == (1, True)


@pytest.mark.skipif(not shutil.which("systemd-analyze"), reason="systemd is not installed")
def test_systemd_finds_no_fault_in_the_unit(tmp_path):
    text = (ROOT / "packaging/quayline.service").read_text()
    unit = tmp_path / "quayline.service"
    unit.write_text(text.replace("/opt/quayline/bin/quayline", sys.executable))
    done = subprocess.run(["systemd-analyze", "verify", unit], capture_output=True, text=True)
    assert (done.returncode, unit.name in done.stderr) == (0, False), done.stderr
