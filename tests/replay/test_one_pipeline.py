"""A live channel, a test run, verify and a replay make the same of the same message."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product

from hypothesis import Phase, example, given, settings
from hypothesis import strategies as st

from quayline.formats.hl7.invented import MESSAGE_TYPES, VERSIONS, invent
from tests.support.assistant import add_by_hand
from tests.support.channels import channel, destination, mapping
from tests.support.objects import published, table
from tests.support.replays import fed, replayed, report_of, with_script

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
    "if (source.getValue('OBX-3.2') == 'Triglyceride') throw new Error('unknown')",
]
PREPROCESSOR = """
    messageCache.setValue('seen', bytesIn.length);
    bytesOut = qie.bytesToString(bytesIn).replaceAll('SAMPLE', 'ÉLAN');
"""
SPLIT = {"type": "split", "path": "OBX", "when": {"rules": [{"path": "MSH-9.1", "equals": "ORU"}]}}
FORK = {"id": "fork", "type": "condition", "rules": [{"path": "PID-8", "equals": "female"}]}
FORK |= {"pass": ["lab"], "fail": ["ward"]}
# A report shows only what differs, and a field once for each message. So each output gets its own.
MARK = "message.setValue(`MSH-${40 + channelCache.increment(source.getValue('MSH-10'))}`, 'x')"
LIPIDS = next(seed for seed in range(99) if "Lipid" in invent("ORU", "2.4", seed, {}))

PATIENTS = st.tuples(
    st.sampled_from(["ORU^R01", *MESSAGE_TYPES]),
    st.sampled_from(VERSIONS),
    st.integers(0, 999),
    st.lists(st.sampled_from(["Ng", "ß", "李", "😀", " ", "'", r"\T\ ", "{"]), min_size=1).map(
        "".join
    ),
    st.sampled_from("FMFMUO"),
)


@dataclass
class Fate:
    """Of one message that arrived, with all that it spawned."""

    outputs: dict = field(default_factory=lambda: defaultdict(list))
    failures: set = field(default_factory=set)
    nodes: set = field(default_factory=lambda: {"source"})

    def fail(self, *errors):
        self.failures |= {(each["node"], each["kind"], each["text"]) for each in errors}


def live(engine, channel_id):
    """The fates in order, and for each stored message which of them it belongs to."""
    fates, owners = [], {}
    for match in engine.call("search_messages", channelId=channel_id, limit=100)["matches"][::-1]:
        named = {"channelId": channel_id, "messageId": match["messageId"]}
        fates += [Fate()] * ("parentId" not in match)
        owners[match["messageId"]] = owners.get(match.get("parentId"), len(fates) - 1)
        fate = fates[owners[match["messageId"]]]
        history = engine.call("get_message_history", **named)
        fate.nodes.update(history["path"])
        for node in (each["node"] for each in history["outputs"]):
            sent = engine.call("get_message_content", nodeId=node, **named)
            fate.outputs[node].append(sent["body"])
        if match["queue"] == "error":
            error = engine.call("get_message_error", **named)
            fate.fail(error, *error.get("others", ()))
    return fates, owners


def stepped(engine, channel_id, sample_id):
    """A run takes one way, so there is a run for every choice of spawned message and branch."""

    def take(**choice):
        step = engine.call("test_step", **choice)
        while step["status"] == "running":
            step = engine.call("get_test_result")
        fate.nodes.add(step["node"])
        return step

    fate, untried = Fate(), [[{"channelId": channel_id, "sampleId": sample_id}]]
    while untried:
        way = untried.pop()
        step = [take(**choice) for choice in way][-1]
        while not step["ended"]:
            pairs = product(step["spawnedIds"] or [None], step["nextNodes"])
            first, *others = ({"continueWith": it, "next": node} for it, node in pairs)
            untried += ([*way, each] for each in reversed(others))
            way, step = [*way, first], take(**first)
        if step["endReason"] == "destination":
            fate.outputs[step["node"]].append(step["message"])
        fate.fail(*filter(None, [step.get("error")]))
    return fate


def verified(engine, channel_id, sample_id):
    [sample] = engine.call("verify_channel", channelId=channel_id, sampleId=sample_id)["samples"]
    fate = Fate()
    for each in sample["outputs"]:
        fate.outputs[each["to"]].append(each["message"].replace("\n", "\r"))  # shown a line each
    fate.fail(*sample["errors"])
    fate.nodes.update(each.partition(".")[0] for each in sample["reached"])
    return fate


def as_replayed(engine, document, owners):
    """What the deployed revision gives, seen against one that marks and one that does nothing."""
    fates = defaultdict(Fate)
    result = replayed(engine, with_script(document, MARK, node=1))
    assert "through other nodes" not in str(result["report"]["notes"])
    named = {"channelId": document["id"], "replayId": result["replayId"]}
    groups = sorted(enumerate(result["report"]["groups"]), key=lambda each: each[1]["detail"])
    for number, group in (each for each in groups if each[1]["kind"] == "field"):
        for at, each in enumerate(group["examples"]):
            shown = engine.call("get_replay_example", group=number, example=at, **named)
            fates[owners[each["messageId"]]].outputs[group["place"]].append(shown["before"]["text"])
    idle = document | {"nodes": [destination(name="first")]}
    for group in report_of(engine, idle)["groups"]:
        for each in group["examples"] * (group["kind"] == "noLongerFails"):
            failure = (group["place"], group["detail"], each["before"])
            fates[owners[each["messageId"]]].failures.add(failure)
    return fates


@settings(max_examples=2, phases=[Phase.explicit, Phase.generate])
@example(FUNCTIONS, [], True, True, [("ORU", "2.4", LIPIDS, "Ng", sex) for sex in "UFO"])
@example(FUNCTIONS[:4], FUNCTIONS, False, False, [("ADT", "2.3", 1, "ß", sex) for sex in "UFO"])
@given(
    st.lists(st.sampled_from(FUNCTIONS), min_size=3, max_size=8),
    st.lists(st.sampled_from(FUNCTIONS), max_size=3),
    st.booleans(),
    st.booleans(),
    st.lists(PATIENTS, min_size=3, max_size=3),
)
def test_all_four_ways_give_the_same_outputs_routes_and_failures(
    engine, for_all, for_archive, splits, preprocesses, patients
):
    engine.save(*LIBRARY)
    document = channel(
        mapping(*[SPLIT] * splits, name="first", then=["map"]),
        mapping(*for_all, then=["fork", "tidy"]),
        FORK,
        mapping(*for_archive, name="tidy", then=["archive"]),
        *(destination(name=each) for each in ("lab", "ward", "archive")),
        scriptVariables={"site": "N"},
    )
    if preprocesses:
        document["source"]["preprocessor"] = PREPROCESSOR
    messages = [
        invent(kind, version, seed, {"MSH-10": f"m{at}", "PID-5.1": name, "PID-8": sex}).encode()
        for at, (kind, version, seed, name, sex) in enumerate(patients)
    ]
    channel_id = fed(engine, document, messages)["id"]
    expected, owners = live(engine, channel_id)
    assert len(expected) == len(messages)
    samples = [add_by_hand(engine, channel_id, each) for each in messages]
    assert [stepped(engine, channel_id, each) for each in samples] == expected
    assert [verified(engine, channel_id, each) for each in samples] == expected
    found = as_replayed(engine, document, owners)
    for at, fate in enumerate(expected):
        assert (found[at].outputs, found[at].failures) == (fate.outputs, fate.failures)
