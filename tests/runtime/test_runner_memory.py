"""A runner serves any number of channels and revisions in the same memory."""

import gc
import mmap
import socket
import weakref

from quayline import system
from quayline.runtime import runner
from quayline.runtime.wire import PROGRESS
from tests.support.channels import destination, mapping
from tests.support.pipeline import Graph


def test_a_runner_frees_the_scripts_that_it_is_told_to_forget(monkeypatch):
    graph = Graph(mapping("message.setNode('MSH-5', 'X');"), destination())
    assert graph.run().outputs
    plan, sandbox = graph.program.plan, weakref.ref(graph.program.sandbox)
    monkeypatch.setattr(system, "cap_memory", lambda size: None)
    with socket.socket() as link:
        serving = runner.Runner(link, mmap.mmap(-1, PROGRESS.size))
        serving._programs["old"] = graph.program
        del graph
        serving.load("new", plan, forget=["old"])
    gc.collect()
    assert sandbox() is None
