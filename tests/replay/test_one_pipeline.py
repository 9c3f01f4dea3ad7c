"""A live channel, a test run, verify and a replay make the same of the same message."""

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from quayline.formats.hl7.invented import MESSAGE_TYPES, VERSIONS, invent
from tests.support.assistant import add_by_hand
from tests.support.channels import channel, destination, mapping
from tests.support.objects import published, table
from tests.support.replays import fed, replayed, with_script

LIBRARY = [
    table(["hl7", "word"], [["F", "female"], ["M", "male"]]) | {"id": "sexes"},
    published("function backwards(text) { return [...text].reverse().join(''); }"),
]
FUNCTIONS = [
    {"type": "set", "path": "MSH-5", "value": "{PID-5.1} of {s:MSH-3}"},
    {"type": "copy", "from": "PID-18", "to": "PV1-19"},
    {"type": "remove", "path": "PID-11"},
    {"type": "table", "path": "PID-8", "table": "sexes", "notFound": "keep"},
    "message.setValue('PID-5.2', backwards(message.getValue('PID-5.1')).toUpperCase())",
    "message.setValue('PID-7', qie.formatDate('EEE d MMM yyyy', source.getValue('PID-7')))",
    "message.setValue('ZZ1-1', messageCache.getValue('seen', '') + site)",
    "channelCache.setValue('last', message.getValue('PID-5.1'));"
    "message.setValue('ZZ1-2', channelCache.getValue('last'))",
    "if (source.getValue('PID-8') == 'U') throw new Error('unknown')",
    "if (source.getValue('PID-8') == 'O') message.discard()",
]
PREPROCESSOR = """
    messageCache.setValue('seen', bytesIn.length);
    bytesOut = qie.bytesToString(bytesIn).replaceAll('SAMPLE', 'ÉLAN');
"""
SPLIT = {"type": "split", "path": "OBX", "when": {"rules": [{"path": "MSH-9.1", "equals": "ORU"}]}}
MARK = "message.setValue('MSH-8', 'replayed')"


def message(kind, version, seed, name, sex):
    return invent(kind, version, seed, {"PID-5.1": name, "PID-8": sex}).encode()


MESSAGES = st.builds(
    message,
    st.sampled_from(["ORU^R01", *MESSAGE_TYPES]),
    st.sampled_from(VERSIONS),
    st.integers(0, 999),
    st.lists(st.sampled_from(["Ng", "ß", "李", "😀", " ", "'", r"\T\ ", "{"]), min_size=1).map(
        "".join
    ),
    st.sampled_from("FMFMUO"),
)


def live(engine, channel_id, count):
    """The first output of each message that arrived, or None."""
    found = engine.call("search_messages", channelId=channel_id, limit=100)["matches"][::-1]
    children = {}
    for each in found:
        children.setdefault(each.get("parentId"), []).append(each)
    assert len(children[None]) == count

    def first_output(match):
        named = {"channelId": channel_id, "messageId": match["messageId"]}
        if match["messageId"] in children:
            return next(filter(None, map(first_output, children[match["messageId"]])), None)
        if match["queue"] in ("error", "discarded"):
            return None
        return engine.call("get_message_content", which="message", **named)["body"]

    return list(map(first_output, children[None]))


def stepped(engine, channel_id, sample_id):
    step = engine.call("test_step", channelId=channel_id, sampleId=sample_id)
    while not step["ended"]:
        step = engine.call("get_test_result" if step["status"] == "running" else "test_step")
    return step["message"] if step["endReason"] == "destination" else None


def verified(engine, channel_id, sample_id):
    [sample] = engine.call("verify_channel", channelId=channel_id, sampleId=sample_id)["samples"]
    # It shows a segment on each line.
    return next((each["message"].replace("\n", "\r") for each in sample["outputs"]), None)


def replayed_outputs(engine, document):
    """A report shows only what differs, so the saved revision marks every output."""
    result = replayed(engine, with_script(document, MARK, node=1))
    named = {"channelId": document["id"], "replayId": result["replayId"], "group": 0}
    examples = [each for group in result["report"]["groups"] for each in group["examples"]]
    shown = [engine.call("get_replay_example", example=at, **named) for at in range(len(examples))]
    return [each["before"]["text"] for each in shown]


@settings(max_examples=3, phases=[Phase.explicit, Phase.generate])
@example(FUNCTIONS, True, True, [message("ORU", "2.4", 1, "Ng", sex) for sex in "UFO"])
@given(
    st.lists(st.sampled_from(FUNCTIONS), min_size=3, max_size=8),
    st.booleans(),
    st.booleans(),
    st.lists(MESSAGES, min_size=3, max_size=3),
)
def test_all_four_ways_give_the_same_output(engine, functions, splits, preprocesses, messages):
    engine.save(*LIBRARY)
    first = mapping(*[SPLIT] * splits, name="first", then=["map"])
    document = channel(first, mapping(*functions), destination(), scriptVariables={"site": "N"})
    if preprocesses:
        document["source"]["preprocessor"] = PREPROCESSOR
    channel_id = fed(engine, document, messages)["id"]
    expected = live(engine, channel_id, len(messages))
    samples = [add_by_hand(engine, channel_id, each) for each in messages]
    assert [stepped(engine, channel_id, each) for each in samples] == expected
    assert [verified(engine, channel_id, each) for each in samples] == expected
    assert replayed_outputs(engine, document) == list(filter(None, expected))
