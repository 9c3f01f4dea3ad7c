"""Runs a script, in this process or as a test run on a real engine, and gives what it returns."""

import json

from quayline.scripting.wizard.entries import EXAMPLE_MESSAGE
from tests.support.assistant import add_by_hand
from tests.support.channels import channel, destination, mapping
from tests.support.pipeline import logged, scripted

MESSAGE = EXAMPLE_MESSAGE.encode()


def logging_its_result(script):
    return f"qie.info([(() => {{ {script}\n}})()])"


def result_of(script):
    return json.loads(logged(scripted(logging_its_result(script)).run(MESSAGE))[-1])[0]


def error_of(script):
    [failure] = scripted(script).run(MESSAGE).failures
    return failure.text


def tried(engine, script, **keys):
    """The step of a test run in which the script runs."""
    document = channel(mapping(script), destination(), **keys)
    engine.save(document)
    sample = add_by_hand(engine, document["id"], MESSAGE)
    engine.call("clear_test_session")
    engine.call("test_step", channelId=document["id"], sampleId=sample)
    step = engine.call("test_step")
    while step["status"] == "running":
        step = engine.call("get_test_result")
    return step


def result_on(engine, script, **keys):
    step = tried(engine, logging_its_result(script), **keys)
    assert "error" not in step, step["error"]
    return json.loads(step["log"][-1]["text"])[0]
