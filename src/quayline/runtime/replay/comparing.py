"""Says how two revisions' results for one message differ."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from os.path import commonprefix
from typing import NamedTuple

from quayline.errors import QuaylineError
from quayline.formats import Message
from quayline.formats.base import WHOLE
from quayline.formats.differences import differences
from quayline.pipeline.failures import EXPLANATIONS, Failure, FailureKind
from quayline.pipeline.outcomes import Output
from quayline.pipeline.plan import Plan
from quayline.runtime.replay.tally import Group, Kind
from quayline.scripting.scope import Context

REPLY = "the sender's reply"
NOWHERE = "nowhere"

_BYTES_SHOWN = 20

_Failing = tuple[str, FailureKind]


@dataclass(repr=False, slots=True)
class Result:
    """All that one revision would do with a message, and with those that it spawns."""

    sent: dict[str, list[Output]] = field(default_factory=dict)
    """By place: a destination, a channel's inbound queue, or the reply."""
    failures: list[Failure] = field(default_factory=list)
    writes: dict[str, list[str]] = field(default_factory=dict)
    """By what they would go to."""
    path: str = field(default="", compare=False)
    """Of the message that arrived. Other nodes that lead to the same result are no difference."""

    @property
    def route(self) -> set[str]:
        return self.sent.keys() - {REPLY}

    def send(self, output: Output) -> None:
        self.sent.setdefault(output.node, []).append(output)


class Finding(NamedTuple):
    group: Group
    before: str | None
    after: str | None
    path: str | None = None
    messages: tuple[Message, Message] | None = None


def findings(plans: tuple[Plan, Plan], old: Result, new: Result) -> Iterator[Finding]:
    yield from (failures := list(_failures(old.failures, new.failures)))
    # That a message gets less far where it fails needs no second mention.
    gained = new.route - old.route if not failures or not old.failures else None
    lost = old.route - new.route if not failures or not new.failures else None
    is_diverted = bool(failures or gained or lost)
    if gained or lost:
        before, after = (", ".join(sorted(each.route)) or NOWHERE for each in (old, new))
        yield Finding(Group(Kind.ROUTE, before, after), before, after)
    for place in sorted(old.sent.keys() | new.sent.keys()):
        olds, news = old.sent.get(place, []), new.sent.get(place, [])
        if len(olds) == len(news):
            for pair in zip(olds, news, strict=True):
                yield from _between_outputs(plans, *pair)
        elif not failures and (place == REPLY or (olds and news)):
            is_diverted = True
            yield Finding(Group(Kind.COUNT, place), str(len(olds)), str(len(news)))
    for place in () if is_diverted else sorted({*old.writes, *new.writes}):
        before, after = ("\n".join(each.writes.get(place, ())) for each in (old, new))
        if before != after:
            yield Finding(Group(Kind.EFFECT, place), before or None, after or None)


def _failures(old: list[Failure], new: list[Failure]) -> Iterator[Finding]:
    """An error's words and line move with any edit, so only its node and kind count."""
    before, after = (
        {(each.facts.node, each.facts.kind): each for each in some} for some in (old, new)
    )
    if before.keys() == after.keys():
        return
    kind = Kind.FAILS_OTHERWISE if old and new else Kind.NOW_FAILS if new else Kind.NO_LONGER_FAILS
    for key in sorted(after.keys() - before.keys() or before.keys() - after.keys()):
        yield Finding(Group(kind, key[0], key[1].value), _said(before, key), _said(after, key))


def _said(failures: dict[_Failing, Failure], wanted: _Failing) -> str | None:
    """The words of that failure, or else of the first."""
    failure = failures.get(wanted) or next(iter(failures.values()), None)
    return (failure.text or EXPLANATIONS[failure.facts.kind]) if failure else None


def _between_outputs(plans: tuple[Plan, Plan], old: Output, new: Output) -> Iterator[Finding]:
    if old.context != new.context:
        before, after = (Context.of(each.context).tags or {} for each in (old, new))
        for name in sorted(before.keys() & after.keys()):
            if before[name] != after[name]:
                yield Finding(Group(Kind.TAG, new.node, name), before[name], after[name])
    if old.body == new.body:
        return
    messages = _parsed(plans[0], old), _parsed(plans[1], new)
    is_found = False
    with suppress(QuaylineError):  # a part that cannot be read must not end the replay
        for each in differences(*messages):
            if each.kind != "layout":
                is_found, group = True, Group(Kind.FIELD, new.node, each.general_path)
                yield Finding(group, each.before, each.after, each.path, messages)
    if not is_found:
        before_bytes, after_bytes = _from_first_difference(old.body, new.body)
        group = Group(Kind.FIELD, new.node, WHOLE)
        yield Finding(group, before_bytes, after_bytes, WHOLE, messages)


def _from_first_difference(*bodies: bytes) -> list[str]:
    """For outputs that read alike, such as the same text in two character sets."""
    at = len(commonprefix(bodies))  # noqa: RUF071 (these are no paths)
    return [each[at : at + _BYTES_SHOWN].decode("ascii", "backslashreplace") for each in bodies]


def _parsed(plan: Plan, output: Output) -> Message:
    """A reply, for one, need not be in the channel's format."""
    destination = plan.channel.destinations.get(output.node)
    encoding = destination.encoding if destination else None
    try:
        return plan.format_named(output.format, encoding).parse(output.body)
    except QuaylineError:
        return plan.format_named("text", encoding).parse(output.body)
