"""A Hub's engines, as they are stored. Of a code or a secret only the hash is."""

import time
from collections.abc import Iterable
from dataclasses import dataclass

from quayline.storage.database import Database

_MEMBERS = """SELECT id, zone, description, code_expires_at, seen_at, version, parting FROM fleet"""


@dataclass(frozen=True)
class Member:
    id: str
    zone: str
    description: str
    code_expires_at: float | None
    """None once it has enrolled."""
    seen_at: float | None
    version: str | None
    parting: str | None


class Members:
    def __init__(self, database: Database) -> None:
        self._database = database

    def all(self) -> list[Member]:
        return [Member(*row) for row in self._database.run(f"{_MEMBERS} ORDER BY id")]

    def get(self, engine_id: str) -> Member | None:
        rows = self._database.run(f"{_MEMBERS} WHERE id = ?", (engine_id,))
        return Member(*rows[0]) if rows else None

    def id_of(self, secret_hash: str) -> str | None:
        statement = "SELECT id FROM fleet WHERE secret_hash = ?"
        found: str | None = self._database.one(statement, (secret_hash,))
        return found

    def invited_by(self, code_hash: str) -> str | None:
        statement = "SELECT id FROM fleet WHERE code_hash = ? AND code_expires_at > ?"
        found: str | None = self._database.one(statement, (code_hash, time.time()))
        return found

    def invite(
        self, engine_id: str, zone: str, description: str, code_hash: str, until: float
    ) -> None:
        with self._database:
            self.remove(engine_id)
            self._database.run(
                """INSERT INTO fleet (id, zone, description, code_hash, code_expires_at)
                VALUES (?, ?, ?, ?, ?)""",
                (engine_id, zone, description, code_hash, until),
            )

    def enrol(self, engine_id: str, secret_hash: str) -> None:
        self._database.run(
            """UPDATE fleet SET secret_hash = ?, code_hash = NULL, code_expires_at = NULL
            WHERE id = ?""",
            (secret_hash, engine_id),
        )

    def change(self, engine_id: str, zone: str, description: str) -> None:
        statement = "UPDATE fleet SET zone = ?, description = ? WHERE id = ?"
        self._database.run(statement, (zone, description, engine_id))

    def note_seen(self, rows: Iterable[tuple[float, str | None, str | None, str]]) -> None:
        """Each is a time, a version, a parting and an id."""
        statement = """UPDATE fleet SET seen_at = ?, version = coalesce(?, version), parting = ?
            WHERE id = ?"""
        with self._database:
            self._database.run_many(statement, rows)

    def remove(self, engine_id: str) -> None:
        self._database.run("DELETE FROM fleet WHERE id = ?", (engine_id,))
