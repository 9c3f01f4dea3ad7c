"""A long replay shares its batches among runners, and reports what one runner would."""

import pytest

from quayline.runtime.runners import most_sharing
from tests.support.assistant import setting
from tests.support.channels import channel, destination, mapping
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.replays import counts, fed, report_of, with_script

COUNT = 1100


@pytest.fixture(scope="module")
def document(engine):
    number = mapping("message.setValue('PID-8', 'M')")
    messages = [admission(str(each)) for each in range(1, COUNT + 1)]
    return fed(engine, channel(number, destination()), messages)


def changed(document, script):
    return with_script(document, f"const n = Number(source.getValue('MSH-10')); {script}")


def examples(group):
    return [(int(each["messageId"]), each["after"]) for each in group["examples"]]


def test_counts_are_exact_and_examples_are_the_first(engine, document):
    script = "if (n % 400 == 0 || n > 990) message.setValue('PID-8', 'F')"
    report = report_of(engine, changed(document, script), last=COUNT)
    assert (counts(report), report["compared"]) == ({("field", "out", "PID-8"): 112}, COUNT)
    assert examples(report["groups"][0]) == [(400, "F"), (800, "F"), (991, "F")]


@pytest.mark.parametrize("first", [1, 499, 501, 999, 1001, 1060])
@pytest.mark.parametrize(
    ("write", "read"),
    [
        ("channelCache.setValue('k', n)", "channelCache.getValue('k')"),
        ("qie.setSharedCache('k', n)", "qie.getSharedCache('k')"),
    ],
    ids=["channel", "shared"],
)
def test_every_later_message_sees_a_cache_write(engine, document, write, read, first):
    script = f"if (n == {first}) {write}; else if ({read}) message.setValue('PID-8', {read})"
    report = report_of(engine, changed(document, script), last=COUNT)
    found = {kind: count for (kind, *_), count in counts(report).items()}
    assert (found, report["compared"]) == ({"effect": 1, "field": COUNT - first}, COUNT)
    assert examples(report["groups"][0]) == [(first + each, str(first)) for each in (1, 2, 3)]


def test_the_groups_that_are_named_are_the_first_hundred(engine, document):
    script = "message.setValue('PID-' + (30 + Math.ceil(n / 8)), 'x')"
    named = {("field", "out", f"PID-{30 + each}"): 8 for each in range(1, 101)}
    report = report_of(engine, changed(document, script), last=COUNT)
    assert counts(report) == named | {("other", "", ""): COUNT - 800}


def test_a_script_that_loops_ahead_of_its_turn_fails_only_its_own_message(engine, document):
    script = "while (n == 900); message.setValue('PID-8', 'F')"
    with setting(engine, "limits.scriptSeconds", 2):
        report = report_of(engine, changed(document, script), last=COUNT)
    assert counts(report) == {("nowFails", "map", "timeout"): 1, ("field", "out", "PID-8"): 1099}


@pytest.mark.parametrize(
    ("last", "calls", "wanted"),
    [(COUNT, "none", most_sharing()), (1000, "none", 1), (COUNT, "reads", 1)],
)
def test_only_a_long_one_without_calls_has_several_runners(engine, document, last, calls, wanted):
    def added():
        return set(engine.processes("runner")) - others

    def spinning():
        return sum(each.cpu_times().user > 1 for each in added())

    engine.save(changed(document, "for (;;);"))
    named, others = {"channelId": document["id"]}, set(engine.processes("runner"))
    started = engine.call("start_replay", last=last, calls=calls, **named)
    eventually(spinning, wanted)
    assert len(added()) == wanted
    engine.call("replay_channel", replayId=started["replayId"], cancel=True, **named)
    eventually(added, set())
