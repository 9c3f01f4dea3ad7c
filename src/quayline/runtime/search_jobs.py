"""The part of a search that parses messages, and so belongs in a runner."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from quayline.content import storable
from quayline.documents.rules import Rule
from quayline.errors import QuaylineError
from quayline.formats import Message
from quayline.formats.textual import TextFormat
from quayline.garbage import without_collecting
from quayline.pipeline.conditions import compile_rule
from quayline.pipeline.outcomes import Incoming
from quayline.pipeline.plan import Plan
from quayline.scripting.scope import Context

_SNIPPET_CHARACTERS = 200
_MOST_VALUES = 1000
_CELL_CHARACTERS = 1000


@dataclass(frozen=True, kw_only=True, repr=False)
class Criteria:
    """The part of a search that looks into messages. All must hold."""

    rules: Sequence[Rule] = ()
    text: str | None = None
    values: Sequence[tuple[Sequence[str], str]] = ()
    """Each is some paths, and a value that one of them has, in any letter case."""

    def __bool__(self) -> bool:
        return bool(self.rules or self.text or self.values)


class Glimpse(NamedTuple):
    snippet: str
    patients: list[str]
    values: list[str]
    """At each of the paths that were asked for."""


def field_values(plan: Plan, batch: Sequence[Incoming]) -> list[tuple[str, int, int]]:
    paths = plan.channel.indexed_paths
    return [
        (value, incoming.id, field)
        for incoming in batch
        if (message := _parsed(plan, incoming))
        for field, path in enumerate(paths)
        for value in _values(message, path)
    ]


def matching(plan: Plan, batch: Sequence[Incoming], criteria: Criteria) -> list[int]:
    rules = [compile_rule(rule) for rule in criteria.rules]

    def matches(incoming: Incoming) -> bool:
        if criteria.text and criteria.text.casefold() not in _text(plan, incoming).casefold():
            return False
        if not rules and not criteria.values:
            return True
        with suppress(QuaylineError):
            message = _parsed(plan, incoming)
            return (
                message is not None
                and all(rule(message) for rule in rules)
                and all(_has(message, paths, value) for paths, value in criteria.values)
            )
        return False

    return [incoming.id for incoming in batch if matches(incoming)]


@without_collecting()
def glimpses(
    plan: Plan, batch: Sequence[Incoming], around: str | None, paths: Sequence[str] = ()
) -> dict[int, Glimpse]:
    def glimpse(incoming: Incoming) -> Glimpse:
        text = _text(plan, incoming)
        at = text.lower().find(around.lower()) if around else 0
        start = max(at - _SNIPPET_CHARACTERS // 2, 0)
        snippet = text[start : start + _SNIPPET_CHARACTERS].encode(errors="replace").decode()
        path = plan.channel.patient_path
        message = _parsed(plan, incoming) if path or paths else None
        patients = _values(message, path) if message and path else []
        return Glimpse(snippet, patients, [_cell(message, each) for each in paths])

    return {incoming.id: glimpse(incoming) for incoming in batch}


def _parsed(plan: Plan, incoming: Incoming) -> Message | None:
    with suppress(QuaylineError):
        return plan.format_named(Context.of(incoming.context).format or plan.format.name).parse(
            incoming.body
        )
    return None


def _text(plan: Plan, incoming: Incoming) -> str:
    with suppress(QuaylineError):
        own = plan.format_named(Context.of(incoming.context).format or plan.format.name)
        if isinstance(own, TextFormat):
            return own.decode(incoming.body)
    return incoming.body.decode("latin-1")


def _values(message: Message, path: str) -> list[str]:
    with suppress(QuaylineError):
        found = dict.fromkeys(value.strip().casefold() for value in message.get_all_values(path))
        return [value for value in found if value][:_MOST_VALUES]
    return []


def _cell(message: Message | None, path: str) -> str:
    with suppress(QuaylineError):
        found = dict.fromkeys(message.get_all_values(path) if message else ())
        return storable(", ".join(filter(None, found))[:_CELL_CHARACTERS])
    return ""


def _has(message: Message, paths: Sequence[str], value: str) -> bool:
    return any(value.strip().casefold() in _values(message, path) for path in paths)
