"""Saved objects with their revisions, and which revision of each channel is deployed."""

import json
import os
import time
from contextlib import closing
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

import apsw

from quayline.documents.base import Json
from quayline.garbage import without_collecting
from quayline.storage.database import Database, Row

_SELECT = """
    SELECT objects.kind, objects.id, zone, token, number, from_assistant, stamp, document
    FROM objects JOIN revisions ON token = revision"""
_HISTORY = """
    SELECT saved_at, saved_by, via, token, number, from_assistant, stamp, document
    FROM revisions WHERE kind = ? AND id = ?"""
_FORGET_OLD_SECRETS = """
    DELETE FROM secrets
    WHERE revision NOT IN (SELECT revision FROM objects UNION SELECT revision FROM deployments)"""


class NewRevision(NamedTuple):
    document: Json
    sealed: bytes | None
    from_assistant: bool
    stamp: str


class Outline(NamedTuple):
    document: Json
    """A table's rows are left empty. It is shared, so change only a copy."""
    rows: int


@dataclass(frozen=True)
class Saved:
    kind: str
    id: str
    zone: str
    revision: str
    number: int
    from_assistant: bool
    """All of a variable's values came through MCP."""
    stamp: str
    """Changes whenever a withheld value or a secret may have, and tells nothing else of them."""
    text: str = field(repr=False)

    @property
    @without_collecting()
    def document(self) -> Json:
        document: Json = json.loads(self.text)
        return document

    @cached_property
    def outline(self) -> Outline:
        """SQLite passes over a long table many times as fast as Python can build it."""
        if self.kind != "variable" or '"rows"' not in self.text:
            return Outline(self.document, 0)
        statement = "SELECT json_replace(?1, '$.rows', json('[]')), json_array_length(?1, '$.rows')"
        with closing(apsw.Connection(":memory:")) as connection:
            text, rows = connection.execute(statement, (self.text,)).get
        return Outline(json.loads(text), rows or 0)


class Revision(NamedTuple):
    saved: Saved
    saved_at: float
    saved_by: str
    via: str


class ChannelState(StrEnum):
    STARTED = "started"
    PAUSED = "paused"
    STOPPED = "stopped"


@dataclass(frozen=True)
class Deployment:
    channel_id: str
    revision: str
    state: ChannelState
    stamp: str
    text: str = field(repr=False)
    kind = "channel"

    @property
    def id(self) -> str:
        return self.channel_id

    @property
    def zone(self) -> str:
        return str(self.document["zone"])

    @property
    def document(self) -> Json:
        document: Json = json.loads(self.text)
        return document


class Objects:
    def __init__(self, database: Database) -> None:
        self._database = database

    def get(self, kind: str, object_id: str) -> Saved | None:
        statement = f"{_SELECT} WHERE objects.kind = ? AND objects.id = ?"
        return next((Saved(*row) for row in self._database.run(statement, (kind, object_id))), None)

    def all(self, kind: str | None = None) -> list[Saved]:
        statement = f"{_SELECT} WHERE objects.kind = coalesce(?, objects.kind) ORDER BY 1, 2"
        return [Saved(*row) for row in self._database.run(statement, (kind,))]

    def save(self, new: NewRevision, user: str, via: str) -> Saved:
        kind, object_id, zone = (new.document[key] for key in ("kind", "id", "zone"))
        with self._database:
            statement = "SELECT max(number) FROM revisions WHERE kind = ? AND id = ?"
            number = (self._database.one(statement, (kind, object_id)) or 0) + 1
            # Random, so that a token tells nothing of the document and is never issued twice.
            token = f"{number}-{os.urandom(5).hex()}"
            facts = (new.from_assistant, new.stamp, json.dumps(new.document))
            self._database.run(
                "INSERT INTO revisions VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (token, kind, object_id, number, time.time(), user, via, *facts),
            )
            self._database.run(
                """INSERT INTO objects VALUES (?, ?, ?, ?) ON CONFLICT (kind, id)
                DO UPDATE SET zone = excluded.zone, revision = excluded.revision""",
                (kind, object_id, zone, token),
            )
            if new.sealed:
                self._database.run("INSERT INTO secrets VALUES (?, ?)", (token, new.sealed))
            self._database.run(_FORGET_OLD_SECRETS)
        return Saved(kind, object_id, zone, token, number, *facts)

    def is_by_administrator(self, revision: str) -> bool:
        """Whether whoever saved it is one now."""
        statement = """SELECT administrator FROM revisions JOIN users ON name = saved_by
            WHERE token = ?"""
        return bool(self._database.one(statement, (revision,)))

    def author_of_values(self, saved: Saved) -> str | None:
        """Who gave it the secrets and withheld values that it has now."""
        statement = """SELECT saved_by FROM revisions WHERE kind = ? AND id = ? AND stamp = ?
            ORDER BY number LIMIT 1"""
        author: str | None = self._database.one(statement, (saved.kind, saved.id, saved.stamp))
        return author

    def revisions(self, saved: Saved, below: int, most: int) -> list[Revision]:
        """Newest first."""
        statement = f"{_HISTORY} AND number < ? ORDER BY number DESC LIMIT ?"
        rows = self._database.run(statement, (saved.kind, saved.id, below, most))
        return [
            Revision(Saved(saved.kind, saved.id, saved.zone, *row[3:]), *row[:3]) for row in rows
        ]

    def delete(self, saved: Saved) -> None:
        """With its whole history, so that a new object of this id starts clean in any zone."""
        name = (saved.kind, saved.id)
        with self._database:
            for table in ("deployments", "samples") if saved.kind == "channel" else ():
                self._database.run(f"DELETE FROM {table} WHERE channel_id = ?", (saved.id,))
            self._database.run("DELETE FROM objects WHERE kind = ? AND id = ?", name)
            self._database.run(_FORGET_OLD_SECRETS)
            self._database.run("DELETE FROM revisions WHERE kind = ? AND id = ?", name)

    def sealed(self, revision: str) -> bytes | None:
        statement = "SELECT sealed FROM secrets WHERE revision = ?"
        sealed: bytes | None = self._database.one(statement, (revision,))
        return sealed

    def deployments(self, channel_id: str | None = None) -> dict[str, Deployment]:
        rows = self._database.run(
            """SELECT channel_id, revision, state, stamp, document
            FROM deployments JOIN revisions ON token = revision
            WHERE channel_id = coalesce(?, channel_id)""",
            (channel_id,),
        )
        return {row[0]: _deployment(row) for row in rows}

    def zones_being_left(self) -> dict[str, str]:
        """The zone that each channel is deployed in, where it has since been saved in another."""
        rows = self._database.run(
            """SELECT channel_id, document ->> 'zone' FROM deployments
            CROSS JOIN objects ON (objects.kind, objects.id) = ('channel', channel_id)
            CROSS JOIN revisions ON token = deployments.revision
            WHERE objects.revision != deployments.revision AND document ->> 'zone' != zone"""
        )
        return dict(rows)

    def states(self) -> dict[str, ChannelState]:
        rows = self._database.run("SELECT channel_id, state FROM deployments")
        return {channel_id: ChannelState(state) for channel_id, state in rows}

    def deployment(self, channel_id: str) -> Deployment | None:
        return self.deployments(channel_id).get(channel_id)

    def set_deployment(self, channel_id: str, revision: str, state: ChannelState) -> None:
        self._database.run(
            """INSERT INTO deployments VALUES (?, ?, ?) ON CONFLICT (channel_id)
            DO UPDATE SET revision = excluded.revision, state = excluded.state""",
            (channel_id, revision, state.value),
        )
        self._database.run(_FORGET_OLD_SECRETS)


def _deployment(row: Row) -> Deployment:
    channel_id, revision, state, *rest = row
    return Deployment(channel_id, revision, ChannelState(state), *rest)
