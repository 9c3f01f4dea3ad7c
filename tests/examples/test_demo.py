"""`quayline demo`, from the package as users get it."""

import os
import re
import signal
import subprocess
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.assistant import Assistant
from tests.support.browser import Browser
from tests.support.engine import QUAYLINE, eventually, free_port
from tests.support.shared import ROOT

ERRORS = {
    "adt-fan-out": ["for-pharmacy"],
    "claims-to-database": [],
    "lab-stand-in": [],
    "oru-to-fhir": ["to-bundle"],
    "patient-query": [],
    "pharmacy-stand-in": [],
    "roster-to-adt": ["to-adt"],
}


@pytest.fixture(params=["checkout", "wheel"])
def command(request):
    if request.param == "checkout":
        return QUAYLINE
    return [request.getfixturevalue("installed") / "bin" / "quayline"]


def test_every_example_flows_an_assistant_gets_in_and_nothing_is_left(command, tmp_path):
    port, output = free_port(), tmp_path / "demo.out"
    with output.open("w") as sink:
        environment = os.environ | {"TMPDIR": str(tmp_path)}
        demo = subprocess.Popen(
            [*command, "demo", "--port", str(port)], stdout=sink, env=environment
        )
    try:
        token = eventually(lambda: re.search(r'Bearer (\S+)"', output.read_text()), seconds=60)[1]
        printed = dict(re.findall(r"(\w+): +(.+)", output.read_text()))
        assert f"http://127.0.0.1:{port}/mcp" in output.read_text()
        link = printed["Password"].split()[-1]
        assert Browser(f"http://127.0.0.1:{port}").set_up(link).is_signed_in()
        assert Path(printed["Examples"]).is_relative_to(ROOT) == (command == QUAYLINE)
        with Assistant(SimpleNamespace(port=port, hub=None), token) as assistant:

            def errors_of_flowing_channels():
                return {
                    channel["id"]: [group["node"] for group in channel["errors"]]
                    for channel in assistant.call("get_status")["channels"]
                    if all(each["delivered"] for each in channel["destinations"])
                }

            eventually(errors_of_flowing_channels, ERRORS, seconds=60)
        sent = subprocess.run(["sh", "-c", printed["HL7"]], capture_output=True, check=True)
        assert sent.stdout == b"1 accepted, 0 rejected\n"
        assert list(Path(printed["Output"]).glob("bundles/*.json"))
    finally:
        demo.send_signal(signal.SIGINT)
        assert demo.wait(60) == 0
    assert list(tmp_path.iterdir()) == [output]
