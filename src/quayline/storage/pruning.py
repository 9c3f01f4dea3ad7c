"""Deletes a channel's finished messages, a few in each transaction so that the feed goes on."""

from typing import NamedTuple

from quayline.storage.database import Database
from quayline.storage.writes import Counts, Writes

PRUNING = "@pruning"
"""Under this name the highest ids are remembered."""

MOST_LOG_LINES = 200_000
_CHUNK = 200
_CHUNK_BYTES = 2 * 1024 * 1024

# The children of a message that may yet be resubmitted tell what it must not spawn again.
_CANDIDATES = """
    SELECT id, received_at, length(body),
        queue IN ('completed', 'discarded')
        AND id NOT IN (SELECT message_id FROM backfill)
        AND NOT EXISTS (
            SELECT 1 FROM message_queues AS its
            WHERE its.message_id = parent_id AND its.queue NOT IN ('completed', 'discarded'))
        AND NOT EXISTS (
            SELECT 1 FROM messages AS child JOIN message_queues AS its ON its.message_id = child.id
            WHERE child.parent_id = messages.id AND its.queue NOT IN ('completed', 'discarded'))
    FROM messages JOIN message_queues ON message_id = id WHERE id > ? ORDER BY id LIMIT ?"""
_DELETIONS = (
    "DELETE FROM responses WHERE output_id IN (SELECT id FROM outputs WHERE message_id = ?)",
    *(
        f"DELETE FROM {name} WHERE message_id = ?"
        for name in ("outputs", "routes", "replies", "edits", "given_up", "log")
    ),
    "DELETE FROM messages WHERE id = ?",
)
# Scheduled scripts' hand-overs and log lines belong to no message.
_OLD_HAND_OVERS = """
    SELECT output_id FROM outputs JOIN responses ON output_id = id AND accepted
    WHERE message_id = 0 AND queued_at < ? LIMIT ?"""
_OLD_LOG_LINES = """
    SELECT id FROM (SELECT id, time FROM log ORDER BY id LIMIT ?2)
    WHERE time < ?1 OR id <= (SELECT max(id) FROM log) - ?3"""


class Policy(NamedTuple):
    received_before: float
    most_bytes: int | None


def used_bytes(database: Database) -> int:
    pragma = database.connection.pragma
    return int((pragma("page_count") - pragma("freelist_count")) * pragma("page_size"))


def prune_messages(database: Database, counts: Counts, policy: Policy, after: int) -> int | None:
    """Gives the id to go on after, or None once there is no more to do."""
    is_too_large = policy.most_bytes is not None and used_bytes(database) > policy.most_bytes
    doomed, size, last = [], 0, None
    for message_id, received_at, length, is_finished in database.run(_CANDIDATES, (after, _CHUNK)):
        if received_at >= policy.received_before and not is_too_large:
            last = None
            break
        last = message_id
        if is_finished:
            doomed.append((message_id,))
            size += length
        if size > _CHUNK_BYTES:
            break
    _delete(database, counts, dict.fromkeys(_DELETIONS, doomed), len(doomed))
    return last


def prune_the_rest(database: Database, counts: Counts, policy: Policy) -> bool:
    """Whether there may be more."""
    outputs = database.run(_OLD_HAND_OVERS, (policy.received_before, _CHUNK))
    lines = database.run(_OLD_LOG_LINES, (policy.received_before, 10 * _CHUNK, MOST_LOG_LINES))
    deletions = {
        "DELETE FROM responses WHERE output_id = ?": outputs,
        "DELETE FROM outputs WHERE id = ?": outputs,
        "DELETE FROM log WHERE id = ?": lines,
    }
    _delete(database, counts, deletions)
    return bool(outputs or lines)


def _delete(
    database: Database, counts: Counts, deletions: dict[str, list[tuple[int]]], messages: int = 0
) -> None:
    if not any(deletions.values()):
        return
    writes = Writes(counts)
    for statement, rows in deletions.items():
        writes.rows[statement] += rows
    highest = {"message": counts.received, "output": counts.last_output}
    writes.set_state(PRUNING, highest | {"at": writes.now, "count": counts.pruned + messages})
    database.connection.pragma("secure_delete", True)  # so that the patients' data is really gone
    try:
        writes.commit(database)
        counts.pruned += messages
    finally:
        database.connection.pragma("secure_delete", "FAST")
