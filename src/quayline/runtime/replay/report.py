"""Puts a replay's counts into the sentences that the console, the command line and MCP all give."""

from collections.abc import Iterator

from quayline.declarations import camel_case
from quayline.documents.channel import Channel
from quayline.documents.nodes import SOURCE
from quayline.formats.base import WHOLE
from quayline.runtime.replay.comparing import NOWHERE, REPLY
from quayline.runtime.replay.replays import Replay, ReplayStatus
from quayline.runtime.replay.tally import Group, Kind, Tally

_FIELDS_IN_SUMMARY = 3
_VERBS = {
    Kind.NOW_FAILS: ("now fails", "now fail"),
    Kind.NO_LONGER_FAILS: ("no longer fails", "no longer fail"),
    Kind.FAILS_OTHERWISE: ("fails in another way", "fail in another way"),
    Kind.ROUTE: ("takes another route", "take another route"),
    Kind.COUNT: ("sends another number of messages", "send another number of messages"),
    Kind.TAG: ("gives a connector another value", "give a connector another value"),
    Kind.EFFECT: ("writes something else", "write something else"),
}


def ordered(tally: Tally) -> list[Group]:
    """The gravest kind first, and within it the most frequent."""
    return sorted(tally.groups, key=lambda it: (list(Kind).index(it.kind), -tally.groups[it], it))


def summary(replay: Replay) -> str:
    tally, parts = replay.tally, list[str]()
    fields = [each for each in ordered(tally) if each.kind is Kind.FIELD]
    names_places = len({each.place for each in fields}) > 1
    for group in fields[:_FIELDS_IN_SUMMARY]:
        place = f" for {group.place}" * names_places
        parts.append(f"{_field(group)} changed{place} in {_share(tally.groups[group], tally)}")
    if fields[_FIELDS_IN_SUMMARY:] or Group(Kind.OTHER) in tally.groups:
        parts.append(f"{tally.different:,} differ in all")
    parts += (_do(tally.kinds[kind], *verbs) for kind, verbs in _VERBS.items() if tally.kinds[kind])
    if not parts:
        parts.append(f"no difference in {tally.compared:,}" if tally.compared else "none compared")
    if left_out := tally.not_compared.total():
        parts.append(f"{left_out:,} could not be compared")
    if replay.status is not ReplayStatus.DONE:
        parts.append(f"{replay.status} with {max(replay.total - tally.done, 0):,} to go")
    text = "; ".join(parts)
    return text if fields else text[0].upper() + text[1:]


def sentence(group: Group, tally: Tally) -> str:
    count, (kind, place, detail) = tally.groups[group], group
    match kind:
        case Kind.FIELD:
            return f"{_field(group)} changed for {place} in {_share(count, tally)}"
        case Kind.TAG if place == REPLY:
            return f"The {detail} of {REPLY} changed in {_share(count, tally)}"
        case Kind.TAG:
            return f"The tag {detail} of {place}'s connector changed in {_share(count, tally)}"
        case Kind.ROUTE:
            return f"{_do(count, 'goes', 'go')} {_new_route(place, detail)}"
        case Kind.COUNT if place == REPLY:
            return f"{_do(count, 'posts', 'post')} another number of replies"
        case Kind.COUNT | Kind.EFFECT:
            return f"{_do(count, *_VERBS[kind])} to {place}"
        case Kind.OTHER:
            return f"{_do(count, 'differs', 'differ')} in further ways, too many to list"
    return f"{_do(count, *_VERBS[kind])} at {place} ({detail})"


def notes(replay: Replay) -> Iterator[str]:
    """All that makes the result prove less than it seems to."""
    tally, (deployed, saved) = replay.tally, (plan.channel for plan in replay.plans)
    if replay.stop_reason:
        yield f"The replay stopped: {replay.stop_reason}."
    for reason, count in tally.not_compared.most_common():
        yield f"{count:,} could not be compared: {reason}."
    if replay.plans[0].revision == replay.plans[1].revision:
        yield "The saved revision is the deployed one."
    for place in _changed_apart(deployed, saved):
        yield f"{place} changed, and a replay does not run it."
    if count := tally.failing_in_both:
        yield f"{_do(count, 'fails', 'fail')} in both revisions."
    if count := tally.going_nowhere_in_both:
        yield f"{_do(count, 'reaches', 'reach')} no destination in either revision."
    if tally.strayed:
        yield (
            f"Even the deployed revision took {tally.strayed:,} through other nodes than when they "
            "arrived: the channel, its caches or its lookups have changed since."
        )
    if tally.compared and (idle := [it.id for it in saved.nodes if it.id not in tally.reached]):
        yield f"No message reached these nodes of the saved revision: {', '.join(idle)}."
    yield from sorted(tally.notes)


def _changed_apart(deployed: Channel, saved: Channel) -> Iterator[str]:
    for name, connector in saved.connectors.items():
        if deployed.connectors.get(name, connector) != connector:
            yield f"The connector of {name}"
    for setting in _differing(deployed, saved, "order_key", "lanes"):
        yield f"The setting {setting}"
    for setting in _differing(deployed.source, saved.source, "reply", "reply_timeout_seconds"):
        yield f"The setting {setting} of {SOURCE}"
    for name, node in saved.destinations.items():
        old = deployed.destinations.get(name, node)
        for setting in _differing(old, node, "retry", "response_script", "response_format"):
            yield f"The setting {setting} of {name}"
    if any(deployed.scheduled(when) != saved.scheduled(when) for when in ("cron", "afterStop")):
        yield "A scheduled script"


def _differing(old: object, new: object, *settings: str) -> list[str]:
    return [camel_case(each) for each in settings if getattr(old, each) != getattr(new, each)]


def _field(group: Group) -> str:
    return "The message as a whole" if group.detail == WHOLE else group.detail


def _share(count: int, tally: Tally) -> str:
    return f"{count:,} of {tally.compared:,}"


def _do(count: int, one: str, many: str) -> str:
    return f"{count:,} {one if count == 1 else many}"


def _new_route(old: str, new: str) -> str:
    """Only the places that are gained or lost follow "not" or "also"."""
    before, after = (set(each.split(", ")) - {NOWHERE} for each in (old, new))
    if lost := ", ".join(sorted(before - after)):
        return f"to {new}, not to {lost}" if after else f"{NOWHERE}, not to {lost}"
    if before:
        return f"also to {', '.join(sorted(after - before))}"
    return f"to {new}, and went {NOWHERE} before"
