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
        command = feed_command(self.port, self.sink_port, "--count", str(count), *options)
        return subprocess.Popen(command, stdout=subprocess.PIPE)


def feed_command(port, sink_port, *options):
    ports = ["--port", str(port), "--sink-port", str(sink_port)]
    return [sys.executable, TOOLS / "mllp_feed.py", *ports, "--seconds", "200", *options]


def verdict(feed):
    figures = json.loads(feed.communicate()[0])
    assert feed.returncode == 0, figures
    return figures
