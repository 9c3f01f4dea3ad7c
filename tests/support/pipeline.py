"""Runs a channel's graph in the test's own process."""

from pathlib import Path

from quayline.limits import Limits
from quayline.pipeline.checks import make_plan
from quayline.pipeline.effects import RecordedEffects
from quayline.pipeline.outcomes import Incoming
from quayline.pipeline.program import Program
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.hl7 import admission


def plan_of(document, limits=None):
    return make_plan(document, "1", limits or Limits(), Path(__file__).parent)


class Graph:
    def __init__(self, *nodes, limits=None, **keys):
        self.program = Program(plan_of(channel(*nodes, source=mllp(1), **keys), limits))

    def run(self, body=None):
        incoming = Incoming(1, body or admission("1"))
        return self.program.run_message(incoming, RecordedEffects(lambda *_: None))


def scripted(*scripts, **keys):
    return Graph(mapping(*scripts), destination(), **keys)


def logged(outcome):
    assert [failure.text for failure in outcome.failures] == []
    return [line.text for line in outcome.log]
