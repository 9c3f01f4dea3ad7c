"""An assistant builds, tests and deploys a channel, and a person has the last word."""

import pytest

from tests.support.assistant import Assistant, saved
from tests.support.channels import channel, destination, mapping, mllp, port_of
from tests.support.engine import eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import send

both_protocols = pytest.mark.parametrize("mode", ["auto", "legacy"])
UPPER_CASE = "message.setValue('PID-5.1', message.getValue('PID-5.1').toUpperCase());"


@both_protocols
def test_an_assistant_takes_a_channel_from_nothing_to_live(engine, receiver, mode):
    document = channel(mapping(UPPER_CASE), destination(mllp(receiver.port)))
    feed = {"channelId": document["id"]}
    with Assistant(engine, mode=mode) as assistant:
        created = assistant.call("save_object", object=document)
        pushed = assistant.call(
            "push_sample",
            **feed,
            revision=created["revision"],
            description="An invented admission",
            format="hl7",
            body=admission("invented").decode(),
        )

        steps = assistant.run(document["id"], pushed["sampleId"])
        assert [step["node"] for step in steps] == ["source", "map", "out"]
        assert "delivers nothing" in steps[1]["note"]
        assert steps[2]["endReason"] == "destination"

        assistant.call("control_channel", **feed, action="deploy")
        [question] = assistant.questions
        assert f"127.0.0.1:{port_of(document)}" in question
        assert f"127.0.0.1:{receiver.port}" in question

        assert send(document, admission("live", family="Vantongeren")) == ["AA"]
        receiver.gets("live")
        assert b"VANTONGEREN" in receiver.messages[0]

        [status] = assistant.call("get_status", **feed)["channels"]
        assert (status["state"], status["received"]) == ("started", 1)
        assert status["deployedRevision"] == status["savedRevision"] == pushed["revision"]
    assert b"vantongeren" not in assistant.wiretap.from_server.lower()
    assert (b"2026-07-28" in assistant.wiretap.from_server) == (mode == "auto")


@both_protocols
def test_a_client_that_cannot_ask_is_refused_and_given_the_link(engine, mode):
    feed = saved(engine, channel())
    with Assistant(engine, person=None, mode=mode) as assistant:
        refusal = assistant.refusal("control_channel", channelId=feed, action="deploy")
    assert refusal.startswith("confirmation_required: ")
    assert engine.url in refusal
    assert f"quayline channel deploy {feed}" in refusal
    assert engine.status(feed)["state"] == "undeployed"


@both_protocols
def test_nothing_happens_when_the_person_declines(engine, mode):
    feed = saved(engine, channel())
    with Assistant(engine, person=False, mode=mode) as assistant:
        refusal = assistant.refusal("control_channel", channelId=feed, action="deploy")
    assert refusal.startswith("confirmation_required: the person did not confirm")
    assert engine.status(feed)["state"] == "undeployed"
    assert engine.audit()[-1]["outcome"] == "declined"


@both_protocols
def test_a_yes_does_not_cover_a_save_made_while_the_person_thought(engine, mode):
    document, elsewhere = channel(), free_port()
    feed = saved(engine, document)

    def person(question):
        if str(elsewhere) in question:
            return False
        engine.save(document | {"nodes": [destination(mllp(elsewhere))]})
        return True

    with Assistant(engine, person=person, mode=mode) as assistant:
        assistant.refusal("control_channel", channelId=feed, action="deploy")
    assert len(assistant.questions) == 2
    assert engine.status(feed)["state"] == "undeployed"


@both_protocols
def test_a_yes_does_not_outlive_the_right_to_deploy(engine, mode):
    feed, name = saved(engine, channel()), f"editor-{mode}"
    engine.call("add_user", name=name, grants={"default": "edit"})

    def person(question):
        return engine.call("change_user", name=name, grants={"default": "view"})

    with Assistant(engine, engine.token(user=name), person, mode) as assistant:
        refusal = assistant.refusal("control_channel", channelId=feed, action="deploy")
    assert refusal.startswith("forbidden: ")


def test_a_second_deploy_lists_only_the_new_addresses(engine, assistant, receiver):
    document = channel()
    engine.deploy(document)
    engine.save(document | {"nodes": [destination(mllp(receiver.port))]})
    assistant.call("control_channel", channelId=document["id"], action="deploy")
    assert assistant.questions[0].endswith(f":\n- sends by MLLP to 127.0.0.1:{receiver.port}")
    assert f":{port_of(document)}" not in assistant.questions[0]


def test_a_save_changes_nothing_that_is_running(engine, assistant, receiver):
    document = channel(destination(mllp(receiver.port)))
    live = engine.deploy(document)["deployedRevision"]
    assistant.call("save_object", object=document | {"nodes": [destination()]}, revision=live)
    send(document, admission("1"))
    receiver.gets("1")
    status = engine.status(document["id"])
    assert (status["deployedRevision"], status["undeployedChanges"]) == (live, True)


def test_a_channel_and_its_destinations_are_operated_without_a_question(
    engine, assistant, receiver
):
    document = channel(destination(mllp(receiver.port)))
    engine.deploy(document)

    def control(action, **more):
        return assistant.call("control_channel", channelId=document["id"], action=action, **more)

    states = [control(action)["state"] for action in ("pause", "resume", "stop", "start")]
    assert states == ["paused", "started", "stopped", "started"]
    control("pause", nodeId="out")
    send(document, admission("1"))
    eventually(lambda: engine.status(document["id"])["queues"]["outbound"], 1)
    control("resume", nodeId="out")
    receiver.gets("1")
    assert not assistant.questions


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        ({"action": "start"}, "deploy it first"),
        ({"action": "skip"}, "nodeId"),
        ({"action": "stop", "nodeId": "out"}, "whole channel"),
    ],
)
def test_an_action_that_does_not_fit_says_what_would(engine, assistant, arguments, advice):
    feed = saved(engine, channel())
    assert advice in assistant.refusal("control_channel", channelId=feed, **arguments)
