"""The part of a replay that runs in a runner, which serves that replay alone."""

import os
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import zip_longest
from typing import Any, NamedTuple

from quayline.errors import UnavailableError
from quayline.formats.tree import printable
from quayline.limits import MIB
from quayline.pipeline.failures import Failure
from quayline.pipeline.plan import Plan
from quayline.runtime.replay.comparing import Finding, Result, findings
from quayline.runtime.replay.revision import Revision
from quayline.runtime.replay.tally import EXAMPLES_PER_GROUP, Example, Group, Kind, Tally
from quayline.runtime.replay.worlds import Answers, ReplayWorld
from quayline.runtime.trial_steps import snapshot
from quayline.scripting.overlay import CacheOverlay
from quayline.storage.stored_messages import Received

DEPLOYED, SAVED, COMPARING = range(3)
MOST_GROUPS = 100
MOST_CACHED_BYTES = 128 * MIB
LONGEST_EXAMPLE = 200_000

_TRIP_SECONDS = 0.25
_NICENESS = 5
_OTHER_WAYS = {Kind.NOW_FAILS, Kind.NO_LONGER_FAILS, Kind.FAILS_OTHERWISE, Kind.ROUTE, Kind.COUNT}
_LONGEST_VALUE = 200


class Stage(NamedTuple):
    """What a runner is on. As a number it fits where its death can be read. Id 0 is the start."""

    message_id: int
    side: int

    @classmethod
    def of(cls, number: int) -> "Stage":
        return cls(*divmod(number - 1, 3))

    @staticmethod
    def number(message_id: int, side: int) -> int:
        return message_id * 3 + side + 1


class Job(NamedTuple):
    plans: tuple[Plan, Plan]
    blamed: Mapping[Stage, Failure]
    """Each has ended a runner, and is not tried again."""
    groups: Counter[Group]
    """What the replay has counted so far, on any runner."""
    room: int
    """The characters that examples' whole outputs may still take."""
    is_first: bool

    @property
    def blamed_ids(self) -> set[int]:
        return {stage.message_id for stage in self.blamed}


class Trip(NamedTuple):
    taken: int
    """How many of the batch."""
    tally: Tally
    is_full: bool
    writes: list[CacheOverlay]
    """Each revision's."""

    @property
    def has_written(self) -> bool:
        return any(each.channel or each.shared for each in self.writes)


class Replayer:
    def __init__(self, job: Job, ask: Callable[..., Any], mark: Callable[..., None]) -> None:
        os.nice(_NICENESS)  # live channels come first
        self._plans = job.plans
        self._mark_runner = mark
        self._answers = Answers(ask)
        self._message_id = 0
        self._revisions = [
            Revision(
                plan, ReplayWorld(self._answers, at, plan.channel.zone), partial(self._mark, at)
            )
            for at, plan in enumerate(job.plans)
        ]
        for revision, writes in zip(self._revisions, ask("earlier_writes"), strict=True):
            revision.world.take_up(writes)
        self._seen: Counter[Group] = Counter()
        self._room = 0

    def replay(self, job: Job, batch: Sequence[Received]) -> Trip:
        """As many of the first as time allows, and at least one."""
        tally, deadline, taken = Tally(), time.monotonic() + _TRIP_SECONDS, 0
        self._seen, self._room = self._seen | job.groups, job.room
        if job.is_first:
            self._start(job, batch[0].received_at, tally)
        for stored in batch:
            self._message_id, taken = stored.id, taken + 1
            self._replay_one(job, stored, tally)
            # The next may end this runner too, and what is not handed over is lost with it.
            if time.monotonic() > deadline or stored.id in job.blamed_ids:
                break
        tally.reached = self._revisions[SAVED].reached
        worlds = [each.world for each in self._revisions]
        is_full = self._answers.size + sum(each.size for each in worlds) > MOST_CACHED_BYTES
        return Trip(taken, tally, is_full, [each.report_writes() for each in worlds])

    def _start(self, job: Job, moment: float, tally: Tally) -> None:
        """The live cache has what the deployed beforeStart scripts wrote, but not a changed one."""
        old, new = (
            [it.script for it in plan.channel.scheduled("beforeStart")] for plan in job.plans
        )
        if old == new:
            return
        succeeded = 0 not in job.blamed_ids and all(each.start(moment) for each in self._revisions)
        self._end_message(keep=succeeded)
        if not succeeded:
            tally.notes.add("A beforeStart script changed, but failed or needed an outside call.")

    def _replay_one(self, job: Job, stored: Received, tally: Tally) -> None:
        if job.blamed and Stage(stored.id, COMPARING) in job.blamed:
            tally.not_compared["comparing the outputs took too long"] += 1
            return
        pairs = zip_longest(*(self._results(job, stored, side) for side in (DEPLOYED, SAVED)))
        for number, (old, new) in enumerate(pairs, stored.id):
            waits = [each for each in (old, new) if isinstance(each, UnavailableError)]
            if waits:
                self._end_message(keep=False)
                tally.not_compared[waits[0].cause] += 1
                continue
            old, new = old or Result(), new or Result()
            if self._count(number, old, new, tally) & _OTHER_WAYS:
                self._revisions[SAVED].world.follow(self._revisions[DEPLOYED].world)
            self._end_message(keep=True)
            if number == stored.id and stored.path and old.path:
                tally.strayed += stored.path != old.path

    def _results(self, job: Job, stored: Received, side: int) -> Iterator[Any]:
        if job.blamed and (failure := job.blamed.get(Stage(stored.id, side))):
            return iter([Result(failures=[failure])])
        return self._revisions[side].results(stored)

    def _end_message(self, *, keep: bool) -> None:
        """One that is left out leaves no trace on either side, or counters would drift apart."""
        self._answers.next_message()
        for each in self._revisions:
            each.world.end_message(keep=keep)

    def _count(self, message_id: int, old: Result, new: Result, tally: Tally) -> set[Kind]:
        """Gives the kinds of difference."""
        tally.compared += 1
        tally.failing_in_both += bool(old.failures and new.failures)
        tally.going_nowhere_in_both += not (old.sent or new.sent or old.failures or new.failures)
        if old == new:
            return set()
        self._mark(COMPARING, "", None, True)
        found: set[Group] = set()
        kinds: set[Kind] = set()
        for finding in findings(self._plans, old, new):
            kinds.add((group := finding.group).kind)
            if group not in self._seen and len(self._seen) >= MOST_GROUPS:
                group = Group(Kind.OTHER)
            if group not in found:
                found.add(group)
                tally.groups[group] += 1
                self._seen[group] += 1
                if self._seen[group] <= EXAMPLES_PER_GROUP:
                    tally.examples[group].append(self._example(message_id, finding))
        tally.different += bool(found)
        for kind in kinds:
            tally.kinds[kind] += 1
        return kinds

    def _example(self, message_id: int, finding: Finding) -> Example:
        before, after = (
            it and printable(it[:_LONGEST_VALUE]) for it in (finding.before, finding.after)
        )
        example = Example(message_id, finding.path, before, after)
        if not finding.messages:
            return example
        old, new = map(snapshot, self._plans, finding.messages)
        whole = example._replace(messages=(old, new))
        if whole.characters > min(self._room, LONGEST_EXAMPLE):
            return example
        self._room -= whole.characters
        return whole

    def _mark(self, side: int, node: str, function: int | None, is_parsing: bool) -> None:
        self._mark_runner(Stage.number(self._message_id, side), node, function, is_parsing)
