"""One connection, on which any number of statements take one round trip.

It uses the driver's libpq layer: a delivery's mark would cost several times as much through its
cursors, and they cannot give up on a server that hangs.
"""

import asyncio
import re
import select
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from hashlib import sha256
from typing import Any, NamedTuple

import psycopg
from psycopg.adapt import Transformer
from psycopg.pq import DiagnosticField, ExecStatus
from psycopg.pq.abc import PGresult

from quayline.connections.alarm import Alarm
from quayline.storage.database import Row, StorageError
from quayline.storage.postgres.dialect import encoded, translate, unescaped
from quayline.storage.postgres.server import AwayError, Server, failure

Step = tuple[str, Iterable[Sequence[Any]]]
"""A statement, and the parameters for each time that it runs."""

ONCE = ((),)
DURABLY: Step = (
    "SELECT FROM set_config('synchronous_commit', current_setting('quayline.durably'), true)",
    ONCE,
)
"""Makes its transaction wait for the disk, and for any standby that the server waits for."""

_LONGEST_NAME = 63
_MOST_PREPARED = 2000
_TEXT = psycopg.postgres.types["text"].oid
# Most plans are made once, often while a table is empty, and must suit a large one.
_SETTINGS = """
    SELECT set_config('quayline.durably',
        coalesce(nullif(current_setting('synchronous_commit'), 'off'), 'on'), false);
    SET synchronous_commit = off; SET default_transaction_isolation = 'read committed';
    SET idle_in_transaction_session_timeout = '5s'; SET statement_timeout = '2min';
    SET standard_conforming_strings = on; SET client_min_messages = error;
    SET plan_cache_mode = force_generic_plan; SET jit = off;
    SET max_parallel_workers_per_gather = 0; SET enable_seqscan = off; SET enable_bitmapscan = off;
    SET enable_sort = off; SET enable_hashjoin = off; SET enable_mergejoin = off"""


class Part(NamedTuple):
    """The schema that mirrors one of SQLite's files."""

    kind: str
    schema: str
    lock_id: int

    @classmethod
    def of(cls, kind: str, channel_id: str = "") -> "Part":
        name = "_".join(filter(None, ("quayline", kind, channel_id)))
        assert re.fullmatch(r"[\w-]+", name)
        if len(name) > _LONGEST_NAME:
            name = f"{name[: _LONGEST_NAME - 17]}~{sha256(name.encode()).hexdigest()[:16]}"
        return cls(kind, name, zlib.crc32(name.encode()) >> 1)


COMMON = Part("postgres", "quayline", 0)


class Session:
    """After any error it is closed, so that none of its state is ever in doubt."""

    def __init__(self, server: Server, seconds: float) -> None:
        self.is_closed = False
        self._server = server
        self._silences = server.silences
        self._connection = server.connect()
        self._wire = self._connection.pgconn
        self._socket = self._wire.socket
        self._loader = Transformer(self._connection)
        self._prepared: dict[tuple[str, bytes], bytes] = {}
        self._schema = ""
        self._rows: list[Row] = []
        self._loop: asyncio.AbstractEventLoop | None = None
        self._answer: asyncio.Future[list[Row]] | None = None
        self._is_flushing = False
        self._patience = seconds
        self._alarm = Alarm(self._give_up)
        self._wire.enter_pipeline_mode()
        self.run(COMMON, [(_SETTINGS, ONCE)], seconds)

    @property
    def is_usable(self) -> bool:
        """A server says nothing to an idle connection, unless it is goodbye."""
        is_watched = self.is_closed or self._loop
        has_ended = not is_watched and self._wait(select.POLLIN, 0)
        if has_ended or self._silences != self._server.silences:
            self.close()
        return not self.is_closed

    def run(self, part: Part, steps: Iterable[Step], seconds: float) -> list[Row]:
        """All steps' rows. Unless one of them is BEGIN, the steps are one transaction."""
        with self._closing_on_error():
            self._send(part, steps)
            while not self._is_answered():
                self._receive(seconds)
        return self._rows

    def run_script(self, part: Part, script: str, seconds: float) -> None:
        """Statements that are neither translated nor prepared."""
        self.run(part, [], seconds)
        with self._closing_on_error():
            self._wire.exit_pipeline_mode()
            self._wire.send_query(script.encode())
            while True:
                if self._wire.is_busy():
                    self._receive(seconds)
                elif result := self._wire.get_result():
                    self._take(result)
                else:
                    break
            self._wire.enter_pipeline_mode()

    async def exchange(self, part: Part, steps: Iterable[Step], seconds: float) -> list[Row]:
        """As `run`, on the event loop."""
        if (loop := self._loop) is None:
            loop = self._loop = asyncio.get_running_loop()
            loop.add_reader(self._socket, self._advance)
        answer: asyncio.Future[list[Row]] = loop.create_future()
        self._answer, self._patience = answer, seconds
        self._alarm.set(loop.time() + seconds)
        try:
            self._send(part, steps)
            self._flush()
            if not self._wire.is_busy():  # sending also reads, and may have read an error
                self._advance()
            return await answer
        except BaseException as error:
            self.close()
            if isinstance(error, psycopg.Error):
                raise AwayError(data=str(error)) from None
            raise
        finally:
            self._answer = None

    def forget_schema(self) -> None:
        """A rollback undoes its choice."""
        self._schema = ""

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            if self._loop:
                self._alarm.stop()
                self._loop.remove_reader(self._socket)
                self._loop.remove_writer(self._socket)
            self._connection.close()

    def _send(self, part: Part, steps: Iterable[Step]) -> None:
        wire, prepared, self._rows = self._wire, self._prepared, []
        if len(prepared) > _MOST_PREPARED:
            prepared.clear()
            wire.send_query_params(b"DEALLOCATE ALL", None)
        if part.schema != self._schema:
            self._schema = part.schema
            wire.send_query_params(f'SET search_path = "{part.schema}"'.encode(), None)
        for statements, rows in steps:
            for text, taken, lists, is_planned_once in translate(part.kind, statements):
                if (name := prepared.get((part.schema, text))) is None:
                    name = b""
                    if is_planned_once:
                        name = prepared[part.schema, text] = b"%d" % len(prepared)
                    wire.send_prepare(name, text)
                for row in rows:
                    values, formats = encoded(row[taken], lists)
                    wire.send_query_prepared(name, values, formats, 1)
        wire.pipeline_sync()

    def _is_answered(self) -> bool:
        wire, gaps = self._wire, 0
        while not wire.is_busy():
            if (result := wire.get_result()) is None:
                if (gaps := gaps + 1) > 1:
                    raise AwayError
            elif result.status == ExecStatus.PIPELINE_SYNC:
                return True
            else:
                gaps = 0
                self._take(result)
        return False

    def _take(self, result: PGresult) -> None:
        if result.status == ExecStatus.FATAL_ERROR:
            fields = (DiagnosticField.SQLSTATE, DiagnosticField.MESSAGE_PRIMARY)
            state, message = (result.error_field(each) or b"" for each in fields)
            raise failure(state.decode(), message.decode(errors="replace"))
        if result.nfields and result.ntuples:
            self._loader.set_pgresult(result)
            rows: list[Row] = self._loader.load_rows(0, result.ntuples, tuple)
            texts = [at for at in range(result.nfields) if result.ftype(at) == _TEXT]
            if any("\x01" in (row[at] or "") for at in texts for row in rows):
                rows = [tuple(unescaped(it) if type(it) is str else it for it in r) for r in rows]
            self._rows += rows

    def _receive(self, seconds: float) -> None:
        is_left = self._wire.flush()
        # Sending also reads, and may have read the whole answer.
        if self._wire.is_busy():
            if not self._wait(select.POLLIN | select.POLLOUT * is_left, seconds):
                raise self._server.silence()
            self._wire.consume_input()

    def _wait(self, events: int, seconds: float) -> bool:
        poll = select.poll()
        poll.register(self._socket, events)
        return bool(poll.poll(seconds * 1000))

    @contextmanager
    def _closing_on_error(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            self.close()
            if isinstance(error, psycopg.Error):
                raise AwayError(data=str(error)) from None
            raise

    def _flush(self) -> None:
        assert self._loop
        if (is_left := bool(self._wire.flush())) != self._is_flushing:
            self._is_flushing = is_left
            if is_left:
                self._loop.add_writer(self._socket, self._advance)
            else:
                self._loop.remove_writer(self._socket)

    def _advance(self) -> None:
        if (answer := self._answer) is None or answer.done():
            self.close()
            return
        try:
            if self._is_flushing:
                self._flush()
            self._wire.consume_input()
            if self._is_answered():
                answer.set_result(self._rows)
            else:
                self._alarm.set(answer.get_loop().time() + self._patience)
        except (psycopg.Error, StorageError) as error:
            self.close()
            answer.set_exception(error)

    def _give_up(self) -> None:
        if self._answer and not self._answer.done():
            if self._wait(select.POLLIN, 0):  # it is this process that has stalled
                self._advance()
            else:
                self._answer.set_exception(self._server.silence())
