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


def test_the_examples_that_keep_their_outputs_are_the_first_that_fit(engine, document):
    script = "if (n % 25 == 0) message.setValue('PID-' + (30 + n / 25), 'x'.repeat(150_000))"
    report = report_of(engine, changed(document, script), last=COUNT)
    found = [each for group in report["groups"] for each in group["examples"]]
    whole = sorted(int(each["messageId"]) for each in found if each["hasMessages"])
    assert (len(found), whole) == (44, [25 * each for each in range(1, 27)])


def test_a_changed_start_script_runs_at_the_first_messages_time_alone(engine, document):
    [(moment,)] = engine.stored(document["id"], "SELECT received_at FROM messages WHERE id = 300")
    script = f"if (Date.now() > {moment * 1000}) throw new Error('late')"
    started = {"scheduledScripts": [{"id": "a", "when": "beforeStart", "script": script}]}
    assert report_of(engine, document | started, last=COUNT)["notes"] == []


def test_cache_writes_outlive_the_runner_that_made_them(engine, document):
    script = """
        if (n == 1) { channelCache.setValue('k', 'F'); qie.setSharedCache('k', 'U') }
        while (n == 1010);
        message.setValue('PID-8', channelCache.getValue('k') ?? 'M');
        message.setValue('PID-9', qie.getSharedCache('k') ?? '');
    """
    with setting(engine, "limits.scriptSeconds", 2):
        found = counts(report_of(engine, changed(document, script), last=COUNT))
    assert (found["field", "out", "PID-8"], found["field", "out", "PID-9"]) == (1099, 1099)
    assert found["nowFails", "map", "timeout"] == 1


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
