"""What a replay has found so far. It crosses from the runner, and its size has a bound."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from quayline.runtime.trial_steps import Snapshot

EXAMPLES_PER_GROUP = 3


class Kind(StrEnum):
    """In the order of a report."""

    NOW_FAILS = "nowFails"
    NO_LONGER_FAILS = "noLongerFails"
    FAILS_OTHERWISE = "failsOtherwise"
    ROUTE = "route"
    COUNT = "count"
    FIELD = "field"
    TAG = "tag"
    EFFECT = "effect"
    OTHER = "other"


class Group(NamedTuple):
    kind: Kind
    place: str = ""
    """A node, another channel, or what a script writes to."""
    detail: str = ""
    """A path without instances, a tag, a kind of failure, or the route that is now taken."""


class Example(NamedTuple):
    message_id: int
    path: str | None
    before: str | None
    after: str | None
    messages: tuple[Snapshot, Snapshot] | None = None
    """The two outputs, if they are small enough to keep."""

    @property
    def characters(self) -> int:
        return sum(len(each.text) for each in self.messages or ())


@dataclass(repr=False)
class Tally:
    """Each count is of messages that arrived, however many each one spawned."""

    compared: int = 0
    different: int = 0
    failing_in_both: int = 0
    going_nowhere_in_both: int = 0
    strayed: int = 0
    """The deployed revision took them another way than the one that they took when they arrived."""
    kinds: Counter[Kind] = field(default_factory=Counter)
    groups: Counter[Group] = field(default_factory=Counter)
    examples: defaultdict[Group, list[Example]] = field(default_factory=lambda: defaultdict(list))
    not_compared: Counter[str] = field(default_factory=Counter)
    """By reason."""
    reached: set[str] = field(default_factory=set)
    """Nodes of the saved revision."""
    notes: set[str] = field(default_factory=set)

    @property
    def done(self) -> int:
        return self.compared + self.not_compared.total()

    @property
    def example_characters(self) -> int:
        return sum(each.characters for some in self.examples.values() for each in some)

    def add(self, more: "Tally") -> None:
        self.compared += more.compared
        self.different += more.different
        self.failing_in_both += more.failing_in_both
        self.going_nowhere_in_both += more.going_nowhere_in_both
        self.strayed += more.strayed
        self.kinds += more.kinds
        self.groups += more.groups
        self.not_compared += more.not_compared
        self.reached |= more.reached
        self.notes |= more.notes
        for group, examples in more.examples.items():
            self.examples[group] = (self.examples[group] + examples)[:EXAMPLES_PER_GROUP]
