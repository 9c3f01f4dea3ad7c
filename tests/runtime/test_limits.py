"""The limits of scripts and documents. Those of listeners are in connectors/test_floods.py."""

import pytest

from tests.support.channels import channel, destination, mapping
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission
from tests.support.peers import send


@pytest.mark.parametrize(
    ("script", "named"),
    [
        ("for (;;) qie.spawnNewMessage(message);", "limits.spawnedMessages"),
        ("for (;;) qie.pause(50);", "limits.scriptWaitSeconds"),
        ("channelCache.setValue('k'.repeat(1001), 'v');", "1,000"),
        ("channelCache.setValue('k', 'v'.repeat(100001));", "limits.messageBytes"),
    ],
)
def test_a_script_past_a_limit_fails_its_own_message_and_names_the_limit(engine, script, named):
    small = {"spawnedMessages": 5, "scriptWaitSeconds": 0.2, "messageBytes": 100_000}
    for key, value in small.items():
        engine.set(f"limits.{key}", value)
    guarded = f"if (message.getValue('MSH-10') == 'past') {{ {script} }}"
    engine.deploy(document := channel(mapping(guarded), destination()))
    assert send(document, admission("past"), admission("sound")) == ["AA", "AA"]
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 1)
    assert sum(engine.errors(document["id"]).values()) == 1
    error = engine.call("get_message_error", channelId=document["id"], messageId="1")
    assert named in str(error)


@pytest.mark.parametrize(
    ("nodes", "figure"),
    [
        ([destination(name=f"out-{each}") for each in range(1001)], "1,?000"),
        ([mapping("//".ljust(2**20 + 1)), destination()], "1,?048,?576"),
    ],
    ids=["nodes", "script"],
)
def test_a_document_past_a_limit_is_refused_with_the_figure(engine, nodes, figure):
    with pytest.raises(RefusedError, match=f"(?s)invalid: .*{figure}"):
        engine.save(channel(*nodes))
