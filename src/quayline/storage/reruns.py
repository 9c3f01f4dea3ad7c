"""Works the error queue: runs messages again without sending anything twice, or discards them."""

from collections.abc import Sequence

from quayline.documents.nodes import SOURCE
from quayline.pipeline.outcomes import Outcome
from quayline.scripting.changes import Change, HandOver, NewMessage, Reply
from quayline.storage.database import Database
from quayline.storage.writes import HAND_OVER, Writes

BY_PERSON = "(a person)"
"""Stands for the node that discarded a message."""

_HAD = """
    SELECT node, body FROM outputs WHERE message_id = ? AND (
        EXISTS (SELECT 1 FROM responses WHERE output_id = id AND accepted)
        OR EXISTS (SELECT 1 FROM outbound WHERE (outbound.node, outbound.rank, output_id)
            = (outputs.node, outputs.rank, id)))"""
_SPAWNERS = """
    SELECT DISTINCT nullif(context, '') ->> 'after' FROM messages
    WHERE parent_id = ?
        AND (context = '' OR context ->> 'only' IS NULL OR context ->> 'after' IS NOT NULL)"""


def resubmit(
    database: Database, writes: Writes, ids: Sequence[int], edit: bytes | None
) -> list[int]:
    """Gives those that were in the error queue."""
    found = in_error(database, ids)
    for message_id in found:
        writes.rows["INSERT INTO reruns VALUES (?)"].append((message_id,))
        if edit is not None:
            writes.rows["INSERT OR REPLACE INTO edits VALUES (?, ?)"].append((message_id, edit))
    writes.reruns += len(found)
    return found


def discard(database: Database, writes: Writes, ids: Sequence[int]) -> list[int]:
    """One that reached some other destination is then completed, not discarded."""
    found = in_error(database, ids)
    for message_id in found:
        statement = "SELECT id, kind, node, text FROM errors WHERE message_id = ?"
        for error_id, kind, node, text in database.run(statement, (message_id,)):
            writes.remove_error(error_id, kind, node)
            writes.add_note(message_id, f"Its error at {node} was: {text or kind}")
        if not database.run(_HAD, (message_id,)):
            statement = """INSERT INTO routes VALUES (?, '', ?, ?)
                ON CONFLICT DO UPDATE SET discarded_by = excluded.discarded_by"""
            writes.rows[statement].append((message_id, SOURCE, BY_PERSON))
            writes.discarded[BY_PERSON] += 1
    return found


def in_error(database: Database, ids: Sequence[int]) -> list[int]:
    statement = "SELECT queue FROM message_queues WHERE message_id = ?"
    return [each for each in sorted(set(ids)) if database.one(statement, (each,)) == "error"]


def as_rerun(database: Database, writes: Writes, outcome: Outcome) -> Outcome:
    """The outcome without what an earlier run has done. The old errors go."""
    message_id = outcome.message_id
    sent = [(each.node, each.body) for each in outcome.outputs]
    handed = [each for each in outcome.changes if isinstance(each, HandOver)]
    sent += [(HAND_OVER + each.channel_id, each.body) for each in handed]
    had = database.run(_HAD, (message_id,))
    is_new = _not_yet_sent(sent, had)
    outputs = [each for each, new in zip(outcome.outputs, is_new, strict=False) if new]
    old = [
        each for each, new in zip(handed, is_new[len(outcome.outputs) :], strict=True) if not new
    ]
    spawners = {after for (after,) in database.run(_SPAWNERS, (message_id,))}

    def stands(change: Change) -> bool:
        if isinstance(change, NewMessage):
            return change.after not in spawners
        return not isinstance(change, Reply) and all(change is not each for each in old)

    statement = "SELECT id, kind, node, held_key FROM errors WHERE message_id = ?"
    for error_id, kind, node, held_key in database.run(statement, (message_id,)):
        # If it now fails before it gets there, its patient's later messages must go on waiting.
        if held_key is None or not outcome.failures or any(each.node == node for each in outputs):
            writes.remove_error(error_id, kind, node)
    return outcome._replace(
        outputs=outputs,
        changes=list(filter(stands, outcome.changes)),
        discarded_by=None if had else outcome.discarded_by,
    )


def _not_yet_sent(sent: list[tuple[str, bytes]], had: list[tuple[str, bytes]]) -> list[bool]:
    """Two branches may reach one destination, so each earlier output accounts for one new one:
    the same text if there is one, and else the first."""
    is_new, unmatched = [True] * len(sent), list(had)
    for width in (2, 1):
        for index, output in enumerate(sent):
            match = next((each for each in unmatched if each[:width] == output[:width]), None)
            if is_new[index] and match:
                is_new[index] = False
                unmatched.remove(match)
    return is_new
