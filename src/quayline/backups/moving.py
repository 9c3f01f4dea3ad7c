"""Moves a stopped engine from its SQLite files into an empty PostgreSQL database.

The files stay the engine's until the last step, and no engine starts on the database before it. So
a move that is cut off has changed nothing, and the next one starts afresh.
"""

import os
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import psycopg

from quayline.access.audit import AuditLog
from quayline.access.callers import FOLDER_OWNER
from quayline.access.keys import Keys
from quayline.backups import Report, files
from quayline.errors import InvalidError, UnavailableError
from quayline.runtime.alerts.memory import NOTE
from quayline.storage.configuration import Configuration, holds_hub
from quayline.storage.folder import DataFolder
from quayline.storage.mark_journal import MarkJournal
from quayline.storage.postgres import copying
from quayline.storage.postgres.server import failure
from quayline.storage.postgres.session import Part
from quayline.storage.postgres.store import MOVING, PostgresStore
from quayline.storage.sqlite import SqliteDatabase
from quayline.storage.store import SqliteStore

_ROWS_PER_REPORT = 500


class Moved(NamedTuple):
    database: str
    rows: int


def move_to_postgres(folder: DataFolder, report: Report) -> Moved:
    if folder.database is None:
        remedy = "give its URL with --database, or in QUAYLINE_DATABASE"
        raise InvalidError("no database is named", remedy=remedy)
    own = replace(folder, database=None)
    with files.explaining(folder.path), ExitStack() as stack:
        if not own.configuration.exists():
            remedy = "name the engine's data folder with --data"
            raise InvalidError("no SQLite files are here", place=str(own.path), remedy=remedy)
        if (lock := own.lock(patience=0)) is None:
            cause = "an engine is running on this data folder"
            raise UnavailableError(cause, place=str(own.path), remedy="stop it first")
        stack.callback(os.close, lock)
        if holds_hub(own):
            remedy = "name an engine's data folder with --data"
            raise InvalidError("a Hub keeps its data in its folder", remedy=remedy)
        store = stack.enter_context(closing(PostgresStore(folder.database.expose())))
        try:
            return _move(own, store, stack.enter_context(closing(store.connect())), report)
        except psycopg.Error as error:
            refusal = failure(error.sqlstate or "", error.diag.message_primary or "")
            refusal.remedy = "nothing was moved; mend that, and run this again"
            raise refusal from None


def _move(
    folder: DataFolder, store: PostgresStore, target: copying.Connection, report: Report
) -> Moved:
    source = SqliteStore(folder)
    _reserve(folder, store, target)
    parts = _parts(folder)
    sizes = [source.path(*each).stat().st_size for each in parts]
    rows = 0
    for number, (kind, channel_id) in enumerate(parts):
        part, done = Part.of(kind, channel_id), sum(sizes[:number])
        if kind == "messages":
            _recover_marks(source.path(kind, channel_id))
        with closing(source.open(kind, channel_id)) as database:
            store.schema(kind, channel_id).migrate()
            for count, size in enumerate(copying.copy(database, target, part)):
                done += size
                if not count % _ROWS_PER_REPORT:
                    report("moving", done, sum(sizes))
            rows += copying.compare(database, target, part)
        report("moving", sum(sizes[: number + 1]), sum(sizes))
    store.schema("audit").run("INSERT INTO head VALUES (1, ?)", (folder.audit_head.read_bytes(),))
    if (alerts := source.note(NOTE)) is not None:
        store.set_note(NOTE, alerts)
    store.adopt(folder)
    target.execute("DELETE FROM quayline.notes WHERE name = %s", [MOVING])
    return Moved(store.name, rows)


def _recover_marks(path: Path) -> None:
    """The engine may have been killed in a run of deliveries."""
    with closing(SqliteDatabase(path, "messages", sync_each_commit=True)) as database:
        MarkJournal(path).recover(database)


def _reserve(folder: DataFolder, store: PostgresStore, target: copying.Connection) -> None:
    """Leaves the database empty, and closed to engines."""
    target.execute("SET statement_timeout = 0; SET synchronous_commit = on")
    if target.execute("SELECT pg_try_advisory_lock(20827, 0)").fetchone() != (True,):
        raise UnavailableError("another move into this database is under way", place=store.name)
    store.common.migrate()
    statement = "SELECT name FROM quayline.parts WHERE name != 'quayline'"
    schemas = [name for (name,) in target.execute(statement)]
    if store.note(MOVING) is None:
        folder.require_own_storage()
        if schemas:
            remedy = "create an empty one; a move never replaces anything"
            raise InvalidError("an engine uses this database", place=store.name, remedy=remedy)
    _record(folder)
    store.set_note(MOVING, b"")
    for name in schemas:
        with target.transaction():
            target.execute(f'DROP SCHEMA "{name}" CASCADE')
            target.execute("DELETE FROM quayline.parts WHERE name = %s", [name])


def _record(folder: DataFolder) -> None:
    """Which also shows that the key is at hand."""
    configuration = Configuration(folder)
    with closing(configuration.database):
        audit = AuditLog(folder, Keys(folder, configuration).derive("audit"), configuration)
        with closing(audit.rows.database):
            audit.record("CONTENT_READ", FOLDER_OWNER, tool="move_to_postgresql", kind="backup")


def _parts(folder: DataFolder) -> list[tuple[str, str]]:
    own = [
        ("configuration", ""),
        ("audit", ""),
        *[("shared_cache", "")] * folder.shared_cache.exists(),
    ]
    channels = sorted(each.stem for each in (folder.path / "messages").glob("*.db"))
    indexed = [each for each in channels if folder.search_index(each).exists()]
    return [*own, *(("messages", each) for each in channels), *(("search", it) for it in indexed)]
