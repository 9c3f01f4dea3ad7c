"""Works the error queue: runs messages again without sending anything twice, or discards them."""

import json
import re
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from itertools import islice

from quayline.documents.nodes import SOURCE
from quayline.pipeline.outcomes import Outcome, Output
from quayline.scripting.changes import Change, HandOver, NewMessage, Reply
from quayline.scripting.scope import Context
from quayline.storage.writes import APART, HAND_OVER, Writes

BY_PERSON = "(a person)"
"""Stands for the node that discarded a message."""

_MOST_COMPARED = 8
_BYTES_COMPARED = 20_000

_HAD = f"""
    SELECT node, body FROM outputs WHERE message_id = ? AND id > ? AND context != '{APART}' AND (
        EXISTS (SELECT 1 FROM responses WHERE output_id = id AND accepted = 1)
        OR EXISTS (SELECT 1 FROM outbound WHERE (outbound.node, outbound.rank, output_id)
            = (outputs.node, outputs.rank, id)))"""
_STILL_WAITING = """
    SELECT outputs.node FROM outputs CROSS JOIN outbound
        ON (outbound.node, outbound.rank, output_id) = (outputs.node, outputs.rank, id)
    WHERE message_id = ?"""
_CHILDREN = "SELECT id, context, body FROM messages WHERE parent_id = ? ORDER BY id"
_LAST_OUTPUT_BEFORE = """
    SELECT max(id) FROM outputs
    WHERE message_id = ? AND queued_at < (SELECT received_at FROM messages WHERE id = ?)"""
_FAILED_HAND_OVER = """
    SELECT errors.id, kind, errors.node, rank, format, body
    FROM errors JOIN outputs ON outputs.id = output_id WHERE errors.message_id = ?"""

Sent = tuple[str, bytes]
"""Where something went, and its text."""


async def resubmit(writes: Writes, ids: Sequence[int], edit: bytes | None) -> list[int]:
    """Gives those that were in the error queue."""
    found = await in_error(writes, ids)
    for message_id in found:
        if edit is not None:
            writes.rows["INSERT OR REPLACE INTO edits VALUES (?, ?)"].append((message_id, edit))
        context = await writes.one("SELECT context FROM messages WHERE id = ?", (message_id,))
        if context == APART:
            [(error_id, kind, node, rank, form, body)] = await writes.read(
                _FAILED_HAND_OVER, (message_id,)
            )
            writes.remove_error(error_id, kind, node)
            writes.add_output(message_id, Output(node, form, "", edit or body), rank, 0)
        else:
            rank = Context.of(context).root or message_id
            writes.rows["INSERT INTO reruns VALUES (?, ?)"].append((message_id, rank))
            writes.reruns += 1
    return found


async def discard(writes: Writes, ids: Sequence[int]) -> list[int]:
    """One that reached some other destination is then completed, not discarded."""
    found = await in_error(writes, ids)
    for message_id in found:
        statement = "SELECT id, kind, node, text FROM errors WHERE message_id = ?"
        for error_id, kind, node, text in await writes.read(statement, (message_id,)):
            writes.remove_error(error_id, kind, node)
            writes.add_note(message_id, f"Its error at {node} was: {text or kind}")
        waiting = json.dumps([node for (node,) in await writes.read(_STILL_WAITING, (message_id,))])
        writes.rows["INSERT OR REPLACE INTO given_up VALUES (?, ?)"].append((message_id, waiting))
        if not await writes.read(_HAD, (message_id, 0)):
            statement = """INSERT INTO routes VALUES (?, '', ?, ?)
                ON CONFLICT (message_id) DO UPDATE SET discarded_by = excluded.discarded_by"""
            writes.rows[statement].append((message_id, SOURCE, BY_PERSON))
            writes.discarded[BY_PERSON] += 1
    return found


async def in_error(writes: Writes, ids: Sequence[int]) -> list[int]:
    statement = "SELECT queue FROM message_queues WHERE message_id = ?"
    return [each for each in sorted(set(ids)) if await writes.one(statement, (each,)) == "error"]


class Reruns:
    """The resubmitted messages of one transaction."""

    def __init__(self, writes: Writes) -> None:
        self._writes = writes
        self._uncommitted: defaultdict[int, list[Sent]] = defaultdict(list)
        """By the original's id, which its backfilled copies share."""

    async def remainder(self, outcome: Outcome) -> Outcome:
        """The outcome without what an earlier run has done. The old errors go."""
        message_id, outcome = outcome.message_id, await self._without_discarded(outcome)
        original, had, made = await self._history(message_id)
        effects = [each for each in outcome.changes if isinstance(each, HandOver | NewMessage)]
        sent = [(each.node, each.body) for each in outcome.outputs]
        is_new = _not_yet_sent(sent, had)
        outputs = [each for each, new in zip(outcome.outputs, is_new, strict=True) if new]
        self._uncommitted[original] += [(each.node, each.body) for each in outputs]
        is_new = _not_yet_sent([(_place_of(each), each.body) for each in effects], had + made)
        old = {id(each) for each, new in zip(effects, is_new, strict=True) if not new}
        changes: list[Change] = [
            each for each in outcome.changes if id(each) not in old and not isinstance(each, Reply)
        ]
        statement = "SELECT id, kind, node, held_key FROM errors WHERE message_id = ?"
        for error_id, kind, node, held_key in await self._writes.read(statement, (message_id,)):
            # If it now fails before it gets there, its patient's later messages must go on waiting.
            is_queued = any(each.node == node for each in outputs)
            if held_key is None or not outcome.failures or is_queued:
                self._writes.remove_error(error_id, kind, node)
        return outcome._replace(
            outputs=outputs, changes=changes, discarded_by=None if had else outcome.discarded_by
        )

    async def _without_discarded(self, outcome: Outcome) -> Outcome:
        statement = "SELECT except_for FROM given_up WHERE message_id = ?"
        if (stored := await self._writes.one(statement, (outcome.message_id,))) is None:
            return outcome
        wanted = json.loads(stored)
        return outcome._replace(
            outputs=[each for each in outcome.outputs if each.node in wanted],
            changes=[
                each
                for each in outcome.changes
                if not isinstance(each, HandOver | NewMessage) or _place_of(each) in wanted
            ],
        )

    async def _history(self, message_id: int) -> tuple[int, list[Sent], list[Sent]]:
        """Its original, what it has sent, and the messages that it has made.

        A message and its backfilled copies count as one, from the time of the copying.
        """
        writes, original = self._writes, message_id
        had, made = await writes.read(_HAD, (message_id, 0)), list[Sent]()
        statement = "SELECT parent_id, context FROM messages WHERE id = ?"
        [(parent, context)] = await writes.read(statement, (message_id,))
        if _is_copy(Context.of(context)):
            original = parent
            since = await writes.one(_LAST_OUTPUT_BEFORE, (parent, message_id)) or 0
            had += await writes.read(_HAD, (parent, since))
        for child, stored, body in await writes.read(_CHILDREN, (message_id,)):
            if _is_copy(context := Context.of(stored)):
                had += await writes.read(_HAD, (child, 0))
            else:
                made.append((_children_of(context.after), body))
        return original, had + self._uncommitted[original], made


def _is_copy(context: Context) -> bool:
    return bool(context.only and not context.after)


def _children_of(mapping: str | None) -> str:
    return f"after {mapping or SOURCE}"


def _place_of(change: HandOver | NewMessage) -> str:
    if isinstance(change, HandOver):
        return HAND_OVER + change.channel_id
    return _children_of(change.after)


def _not_yet_sent(sent: list[Sent], had: list[Sent]) -> list[bool]:
    """Several may go to one place, so each earlier one accounts for one new one: that with the
    same text or, after an edit or with a time stamp, that with the most words in common."""
    is_new, unmatched = [True] * len(sent), Counter(had)
    candidates: defaultdict[str, deque[int]] = defaultdict(deque)
    for index, each in enumerate(sent):
        if unmatched[each]:
            unmatched[each] -= 1
            is_new[index] = False
        else:
            candidates[each[0]].append(index)
    to_match = Counter(place for place, _ in unmatched.elements())
    for place, body in unmatched.elements():
        if left := candidates[place]:
            nearest = left[0]
            if len(left) > to_match[place]:
                nearest = _most_alike(
                    body, {at: sent[at][1] for at in islice(left, _MOST_COMPARED)}
                )
            to_match[place] -= 1
            left.remove(nearest)
            is_new[nearest] = False
    return is_new


def _most_alike(body: bytes, others: dict[int, bytes]) -> int:
    def words(text: bytes) -> set[bytes]:
        return set(re.findall(rb"\w+", text[:_BYTES_COMPARED]))

    own = words(body)
    return min(others, key=lambda index: len(own ^ words(others[index])))
