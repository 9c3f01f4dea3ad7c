"""Holds all that came of a sample against what it expects."""

import json
from collections.abc import Iterator

from quayline.documents.expectations import Expect, ExpectedFailure, ExpectedMessages
from quayline.errors import suggest
from quayline.formats.tree import printable
from quayline.pipeline.failures import EXPLANATIONS, Failure
from quayline.pipeline.plan import Plan
from quayline.proof.comparing import as_shown, compare, mistyped_segments
from quayline.proof.results import Emitted, Fault, Logged, Mismatch, Section, Status, Verdict
from quayline.proof.runs import Run
from quayline.proof.stubbed_world import StubError


def judge(plan: Plan, expect: Expect | None, run: Run) -> Verdict:
    if run.lacking:
        mismatches = [_lacking(run.lacking)]
    else:
        mismatches = list(_mismatches(plan, expect, run)) if expect else []
    status: Status = "untested" if expect is None else "failed" if mismatches else "passed"
    return Verdict(
        status=status,
        mismatches=mismatches,
        outputs=[
            Emitted(section=section, to=to, format=own.name, message=as_shown(own, body))
            for section, to, own, body in run.sent
        ],
        errors=list(map(_fault, run.failures)),
        log=[Logged(level=each.level, node=each.node, text=each.text) for each in run.log],
        reached=list(run.reached),
    )


def broken_off(expect: Expect | None, failure: Failure) -> Verdict:
    """For a run whose process ended, as when a script loops."""
    return Verdict(
        status="failed" if expect else "untested",
        mismatches=[_unexpected(failure)],
        errors=[_fault(failure)],
    )


def _lacking(error: StubError) -> Mismatch:
    """On its way out, the error's place has had the node put before it."""
    node, _, place = error.place.partition("stubs")
    within = f"{node.rstrip(', ')}: " if node else ""
    text = f"{within}{error.cause}; {error.remedy or 'add this under stubs'}"
    stub = printable(json.dumps(error.stub, ensure_ascii=False)) if error.stub else None
    return Mismatch(place=f"stubs{place}", text=text, stub=stub)


def _fault(failure: Failure) -> Fault:
    facts = failure.facts
    return Fault(
        kind=facts.kind.value,
        node=facts.node,
        function=facts.function,
        line=facts.line,
        text=failure.text or EXPLANATIONS[facts.kind],
        stack=failure.stack,
    )


def _mismatches(plan: Plan, expect: Expect, run: Run) -> Iterator[Mismatch]:
    yield from _failures(expect.fails, run.failures)
    if expect.destinations is not None or expect.discarded:
        yield from _routes(plan, expect, run)
    sections: dict[Section, dict[str, ExpectedMessages]] = {
        "destinations": expect.destinations or {},
        "reply": {"": expect.reply} if expect.reply else {},
        "connections": expect.connections,
        "channels": expect.channels,
    }
    for section, expectations in sections.items():
        for to, expected in expectations.items():
            yield from _messages(plan, expected, run, section, to)


def _failures(expected: ExpectedFailure | bool, failures: list[Failure]) -> Iterator[Mismatch]:
    wanted = ExpectedFailure() if isinstance(expected, bool) else expected
    described = ", ".join(f"{key}: {it}" for key, it in vars(wanted).items() if it) or None
    if expected and not failures:
        text = f"nothing fails{f' at {wanted.node}' if wanted.node else ''}"
        yield Mismatch(place="expect.fails", text=text, expected=described)
    for failure in failures:
        fault = _fault(failure)
        fits = wanted.node in (None, fault.node) and wanted.kind in (None, fault.kind)
        if not expected:
            yield _unexpected(failure)
        elif not fits or (wanted.text or "") not in fault.text:
            yield _unexpected(failure, "expect.fails", described)


def _unexpected(failure: Failure, place: str = "expect", expected: str | None = None) -> Mismatch:
    fault = _fault(failure)
    function = "" if fault.function is None else f", functions[{fault.function}]"
    line = f", line {fault.line}" if fault.line else ""
    text = f"fails at {fault.node}{function}{line} ({fault.kind}): {fault.text}"
    return Mismatch(place=place, text=text, expected=expected)


def _routes(plan: Plan, expect: Expect, run: Run) -> Iterator[Mismatch]:
    wanted, known = expect.destinations or {}, plan.channel.destinations
    reached = dict.fromkeys(each.to for each in run.sent if each.section == "destinations")
    for name in reached:
        if name not in wanted:
            place = "expect.discarded" if expect.discarded else "expect.destinations"
            yield Mismatch(place=place, text=f"reaches {name}, which it should not")
    for name, expected in wanted.items():
        place = f"expect.destinations.{name}"
        if name not in known:
            text = f"the channel has no destination {name}; {suggest(name, known)}"
            yield Mismatch(place=place, text=text)
        elif name not in reached and expected.messages != ():
            ends = f"; it stops at {', '.join(run.ends)}" if run.ends else ""
            yield Mismatch(place=place, text=f"does not reach {name}{ends}")


def _messages(
    plan: Plan, expected: ExpectedMessages, run: Run, section: Section, to: str
) -> Iterator[Mismatch]:
    sent = [each for each in run.sent if each[:2] == (section, to)]
    if not sent and section == "destinations":
        return  # it is told as a wrong route
    place, name = f"expect.{section}.{to}".rstrip("."), to or "the reply"
    listed = (expected,) if expected.messages is None else expected.messages
    noun = "call" if section == "connections" else "message"
    if len(sent) != len(listed):
        text = f"{name}: the number of {noun}s differs"
        yield Mismatch(place=place, text=text, expected=str(len(listed)), actual=str(len(sent)))
    for at, (one, actual) in enumerate(zip(listed, sent, strict=False)):
        is_other = one.format not in (None, actual.format.name)
        own = plan.format_named(str(one.format)) if is_other else actual.format
        own_place, own_name = place, name
        if expected.messages is not None:
            own_place, own_name = f"{place}.messages[{at}]", f"{name}, {noun} {at + 1}"
        yield from compare(one, own, actual.body, own_place, own_name)
        if own.name == "hl7":
            yield from mistyped_segments(one, run.sample + actual.body, own_place, own_name)
