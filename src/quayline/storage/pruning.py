"""Deletes a channel's finished messages, a few in each transaction so that the feed goes on."""

from quayline.storage.writes import Counts, Writes

PRUNING = "@pruning"
"""Under this name the highest ids are remembered."""

MOST_LOG_LINES = 200_000
CHUNK = 200
_CHUNK_BYTES = 2 * 1024 * 1024

# The children of a message that may yet be resubmitted tell what it must not spawn again.
_CANDIDATES = """
    SELECT id, received_at, length(body),
        queue IN ('completed', 'discarded')
        AND NOT EXISTS (SELECT 1 FROM backfill WHERE backfill.message_id = messages.id)
        AND NOT EXISTS (
            SELECT 1 FROM message_queues AS its
            WHERE its.message_id = messages.parent_id
                AND its.queue NOT IN ('completed', 'discarded'))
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
    SELECT output_id FROM outputs JOIN responses ON output_id = id AND accepted = 1
    WHERE message_id = 0 AND queued_at < ? LIMIT ?"""
_OLD_LOG_LINES = """
    SELECT id FROM (SELECT id, time FROM log ORDER BY id LIMIT ?2) AS oldest
    WHERE time < ?1 OR id <= (SELECT max(id) FROM log) - ?3"""


async def prune_messages(writes: Writes, counts: Counts, before: float, after: int) -> int | None:
    """Gives the id to go on after, or None once there is no more to do."""
    doomed, size, last = [], 0, None
    candidates = await writes.read(_CANDIDATES, (after, CHUNK))
    for message_id, received_at, length, is_finished in candidates:
        if received_at >= before:
            last = None
            break
        last = message_id
        if is_finished:
            doomed.append((message_id,))
            size += length
        if size > _CHUNK_BYTES:
            break
    await _delete(writes, counts, dict.fromkeys(_DELETIONS, doomed), len(doomed))
    return last


async def prune_the_rest(writes: Writes, counts: Counts, before: float) -> bool:
    """Whether there may be more."""
    outputs = await writes.read(_OLD_HAND_OVERS, (before, CHUNK))
    lines = await writes.read(_OLD_LOG_LINES, (before, 10 * CHUNK, MOST_LOG_LINES))
    deletions = {
        "DELETE FROM responses WHERE output_id = ?": outputs,
        "DELETE FROM outputs WHERE id = ?": outputs,
        "DELETE FROM log WHERE id = ?": lines,
    }
    await _delete(writes, counts, deletions)
    return bool(outputs or lines)


async def _delete(
    writes: Writes, counts: Counts, deletions: dict[str, list[tuple[int]]], messages: int = 0
) -> None:
    if not any(deletions.values()):
        return
    for statement, rows in deletions.items():
        writes.rows[statement] += rows
    highest = {"message": counts.received, "output": counts.last_output}
    writes.set_state(PRUNING, highest | {"at": writes.now, "count": counts.pruned + messages})
    await writes.commit(erasing=True)
    counts.pruned += messages
