"""Runs a channel's graph in the test's own process, in a world that has only variables."""

from pathlib import Path

from quayline.documents.library import Library
from quayline.documents.variable import Variable
from quayline.limits import Limits
from quayline.pipeline.checks import check_document, make_plan
from quayline.pipeline.named_checks import Surroundings
from quayline.pipeline.outcomes import Incoming
from quayline.pipeline.program import Program
from quayline.scripting.effects import Effects
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.hl7 import admission


def surroundings(objects=(), limits=None):
    known = {}
    around = Surroundings(limits or Limits(), Path(__file__).parent, Library(known))
    for each in objects:
        known[each["kind"], each["id"]] = check_document(each, around)
    return around


def plan_of(document, limits=None, objects=()):
    return make_plan(document, "1", surroundings(objects, limits))


class Graph:
    is_test = True

    def __init__(self, *nodes, limits=None, objects=(), **keys):
        self._around = surroundings(objects, limits)
        self.program = Program(
            make_plan(channel(*nodes, source=mllp(1), **keys), "1", self._around)
        )

    def run(self, body=None):
        effects = Effects(self.program.plan, self, lambda *_: None)
        return self.program.run_message(Incoming(1, "{}", "", body or admission("1")), effects)

    def variable(self, name):
        return self._around.library.find(Variable, name, "default")

    def channel_cache(self, key):
        return None

    def channel_cache_keys(self):
        return []


def scripted(*scripts, **keys):
    return Graph(mapping(*scripts), destination(), **keys)


def logged(outcome):
    assert [failure.text for failure in outcome.failures] == []
    return [line.text for line in outcome.log]
