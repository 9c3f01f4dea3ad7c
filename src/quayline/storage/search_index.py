"""The values of a channel's search fields, in a file apart so that the feed never waits for it."""

import json
from collections.abc import Iterable, Sequence

from quayline.storage.store import Store

LONGEST_VALUE = 200
_MOST_AT_ONCE = 2000


def folded(value: str) -> str:
    return value.strip().casefold()[:LONGEST_VALUE]


class SearchIndex:
    def __init__(self, store: Store, channel_id: str, recipe: str) -> None:
        """`recipe` names the fields and how they are read. Another one starts the index afresh."""
        self.database = store.open("search", channel_id)
        if self.database.one("SELECT recipe FROM progress") != recipe:
            with self.database:
                statement = "DELETE FROM entries; UPDATE progress SET recipe = ?, up_to = 0"
                self.database.run(statement, (recipe,))

    def close(self) -> None:
        self.database.close()

    @property
    def up_to(self) -> int:
        """Every message up to this id has been read."""
        return int(self.database.one("SELECT up_to FROM progress"))

    def add(self, entries: Iterable[tuple[str, int, int]], up_to: int) -> None:
        with self.database:
            self.database.run_many(
                "INSERT OR IGNORE INTO entries VALUES (?, ?, ?)", sorted(entries)
            )
            self.database.run("UPDATE progress SET up_to = ?", (up_to,))

    def holding(self, value: str, fields: Sequence[int], below: int) -> list[int]:
        """The newest of the messages below an id that have a value in one of the fields."""
        statement = """
            SELECT DISTINCT message_id FROM entries
            WHERE value = ? AND message_id < ? AND field IN (SELECT value FROM json_each(?))
            ORDER BY message_id DESC LIMIT ?"""
        rows = self.database.run(
            statement, (folded(value), below, json.dumps(fields), _MOST_AT_ONCE)
        )
        return [each for (each,) in rows]

    @property
    def pruned_at(self) -> float:
        return float(self.database.one("SELECT pruned_at FROM progress"))

    def note_pruning(self, moment: float) -> None:
        self.database.run("UPDATE progress SET pruned_at = ?", (moment,))

    def ids_after(self, after: int) -> list[int]:
        statement = (
            "SELECT DISTINCT message_id FROM entries WHERE message_id > ? ORDER BY 1 LIMIT ?"
        )
        return [each for (each,) in self.database.run(statement, (after, _MOST_AT_ONCE))]

    def forget(self, ids: Iterable[int]) -> None:
        with self.database:
            self.database.run_many(
                "DELETE FROM entries WHERE message_id = ?", [(each,) for each in ids]
            )
