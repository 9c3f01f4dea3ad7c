"""The reference channel, and the feed that judges it."""

import json
import subprocess
import sys

from tests.support.engine import free_port
from tests.support.shared import ROOT

TOOLS = ROOT / "bench" / "tools"


class Reference:
    """As written, but on free ports."""

    def __init__(self, engine):
        self.port, self.sink_port = free_port(), free_port()
        text = (TOOLS / "reference.yaml").read_text()
        file = engine.folder / "reference.yaml"
        file.write_text(text.replace("6661", str(self.port)).replace("6662", str(self.sink_port)))
        engine.cli("apply", file, "--deploy")

    def feed(self, count, *options):
        ports = ["--port", str(self.port), "--sink-port", str(self.sink_port)]
        command = [sys.executable, TOOLS / "mllp_feed.py", *ports, "--count", str(count)]
        return subprocess.Popen([*command, "--seconds", "200", *options], stdout=subprocess.PIPE)


def verdict(feed):
    figures = json.loads(feed.communicate()[0])
    assert feed.returncode == 0, figures
    return figures
