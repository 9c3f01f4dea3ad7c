"""Follows the three guides from first step to last, with the arguments that they print."""

import json

from quayline.pipeline.failures import FailureKind
from tests.support.engine import eventually, free_port
from tests.support.pages import blocks
from tests.support.peers import send

CHANNEL = "lab-results"


class Guide:
    """Gives a guide's JSON blocks in turn, with their placeholders filled in."""

    def __init__(self, name):
        self.left = [text for kind, text in blocks(f"guides/{name}") if kind == "json"]

    def next(self, **filled):
        text = self.left.pop(0)
        for placeholder, value in filled.items():
            text = text.replace(f'"{placeholder}"', json.dumps(value))
        return json.loads(text)


def build(assistant, guide, receiver):
    assistant.call("save_object", **guide.next())
    document = guide.next()["object"]
    document["source"]["connector"]["port"] = free_port()
    document["nodes"][-1]["connector"]["port"] = receiver.port
    assistant.call("save_object", object=document)
    assert assistant.call("test_connection", **guide.next())["ok"]
    return document


def prove(assistant, guide):
    sample = guide.next(REVISION=assistant.revision(CHANNEL))
    pushed = assistant.call("push_sample", **sample)
    dropped = sample | {"body": sample["body"].replace("ORU", "ADT"), "expect": {"discarded": True}}
    assistant.call("push_sample", **dropped | {"revision": pushed["revision"]})
    verified = assistant.call("verify_channel", **guide.next())
    assert (verified["passed"], verified["coverage"]["branchesMissed"]) == (2, [])
    assert assistant.call("verify_channel", **guide.next(SAMPLE=pushed["sampleId"]))["passed"] == 1
    start = guide.next(SAMPLE=pushed["sampleId"])
    assert assistant.run(start["channelId"], start["sampleId"])[-1]["endReason"] == "destination"
    return sample["body"]


def diagnose(engine, assistant, guide, usual):
    [match] = assistant.call("search_messages", **guide.next())["matches"]
    error = assistant.call("get_message_error", **guide.next(MESSAGE=match["messageId"]))
    sample = assistant.push(CHANNEL, usual.replace("GLU", "XYZ"))
    [guess] = assistant.call("verify_channel", channelId=CHANNEL, sampleId=sample)["samples"]
    assert [(each["kind"], each["function"]) for each in (error, *guess["errors"])] == [
        ("noMatch", 1)
    ] * 2
    assert "'K'" in engine.cli("messages", "show", CHANNEL, match["messageId"])

    revision = assistant.call("get_object", kind="variable", id="lab-codes")["revision"]
    assistant.call("save_object", **guide.next(REVISION=revision))
    resubmit = guide.next()
    assert assistant.call("resolve_errors", **resubmit, dryRun=True)["count"] == 1
    assert assistant.call("resolve_errors", **resubmit)["done"]


def test_the_guides_take_an_assistant_from_nothing_to_a_mended_feed(engine, assistant, receiver):
    names = ("building-a-channel", "testing-a-channel", "diagnosing-errors")
    building, testing, diagnosing = map(Guide, names)
    document = build(assistant, building, receiver)
    usual = prove(assistant, testing)
    assistant.call("control_channel", **building.next())

    unknown = usual.replace("GLU", "K").replace("|1|P|", "|2|P|")
    send(document, usual.encode(), unknown.encode())
    receiver.gets("1")
    eventually(lambda: engine.errors(CHANNEL), {("noMatch", "translate"): 1})
    diagnose(engine, assistant, diagnosing, usual)

    receiver.gets("1", "2")
    assert engine.errors(CHANNEL) == {}
    assert building.left == testing.left == diagnosing.left == []


def test_the_guide_to_errors_explains_every_kind():
    rows = [row for kind, row in blocks("guides/diagnosing-errors") if kind == "row"]
    explained = {kind for row in rows for kind in row.get("kind", "").split("`, `")}
    assert explained - {""} == set(FailureKind)
