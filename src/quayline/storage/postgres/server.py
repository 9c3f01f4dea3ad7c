"""Reaches the PostgreSQL server, and says in fixed words why it cannot."""

import os
import re
import threading
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from quayline import system
from quayline.errors import InvalidError, QuaylineError
from quayline.storage.database import DamagedError, FencedError, StorageError

SECONDS_TO_ANSWER = 10
_SECONDS_TO_CONNECT = 5
_OLDEST_VERSION = 14
_RESUMES = "work resumes alone once it is back"


class AwayError(StorageError):
    """If a transaction was under way, nobody knows whether it was committed."""

    def __init__(self, cause: str = "the engine's database is away", data: str = "") -> None:
        super().__init__(cause, remedy=_RESUMES, data=data)


class Server:
    def __init__(self, url: str) -> None:
        self.arguments = _arguments(url)
        """For `psycopg.connect`. They hold the password."""
        self.silences = 0
        """Connections from before a silence may lead nowhere, though they look open."""
        self._probe: threading.Thread | None = None

    @property
    def name(self) -> str:
        host, port, database = (self.arguments.get(key) for key in ("host", "port", "dbname"))
        return f"postgresql://{host or ''}{f':{port}' if port else ''}/{database or ''}"

    def connect(self) -> psycopg.Connection[Any]:
        self.require_answering()
        try:
            connection = psycopg.connect(**self.arguments)
        except psycopg.errors.ConnectionTimeout:
            raise self.silence() from None
        except psycopg.Error as error:
            raise _refusal(str(error)) from None
        try:
            _require_fit(connection.info)
        except QuaylineError:
            connection.close()
            raise
        return connection

    def require_answering(self) -> None:
        if self._probe and self._probe.is_alive():
            raise _silent()

    def silence(self) -> AwayError:
        """Only the first caller waits for a server that hangs. Until it answers, others fail."""
        self.silences += 1
        if not (self._probe and self._probe.is_alive()):
            self._probe = threading.Thread(target=self._await_answer, daemon=True)
            self._probe.start()
        return _silent()

    def _await_answer(self) -> None:
        while True:
            try:
                psycopg.connect(**self.arguments).close()
            except psycopg.errors.ConnectionTimeout:
                continue
            except psycopg.Error:
                pass
            return


def failure(state: str, message: str) -> StorageError:
    """The server's own words may quote a value, so they go in `data`."""
    if not state or state.startswith(("08", "57P")):
        return AwayError(data=message)
    if state == "QY001":
        return FencedError("the right to write to the database was lost", remedy="try again")
    if state == "53100":
        return StorageError("the database's disk is full", remedy="free some; work resumes alone")
    if state == "25006":
        return StorageError("the database is read-only", remedy="name the primary server")
    kind = DamagedError if state.startswith(("23", "42", "XX")) else StorageError
    cause = f"the engine's database refused a statement, with SQLSTATE {state}"
    return kind(cause, remedy="see the database server's log", data=message)


def _silent() -> AwayError:
    return AwayError("the engine's database does not answer")


def _refusal(message: str) -> StorageError:
    reason = message.partition("\n")[0]
    for pattern, cause, remedy in (
        (r"password|pg_hba", "the database refuses the user or password", "check the URL"),
        (r'" does not exist', "the server has no such database or user", "create it first"),
        (r"SSL|certificate", "the database's TLS cannot be verified", "see ?sslrootcert="),
        (r"too many|slots", "the database has no connection free", "raise max_connections"),
    ):
        if re.search(pattern, reason):
            return StorageError(cause, remedy=remedy, data=reason.rpartition("failed: ")[2])
    return AwayError(data=reason.rpartition("failed: ")[2])


def _require_fit(info: psycopg.ConnectionInfo) -> None:
    if info.server_version < _OLDEST_VERSION * 10_000:
        remedy = f"use version {_OLDEST_VERSION} or later"
        raise StorageError("the PostgreSQL server is too old", remedy=remedy)
    if info.parameter_status("server_encoding") != "UTF8":
        remedy = "create one with: createdb --encoding UTF8 --template template0"
        raise StorageError("the database's encoding is not UTF8", remedy=remedy)


def _arguments(url: str) -> dict[str, Any]:
    """No error quotes the URL: with a stray @ or / in it, any part could be of the password."""
    try:
        is_url = url.startswith(("postgresql://", "postgres://")) and url.count("@") < 2
        given: dict[str, Any] = conninfo_to_dict(url) if is_url else {}
    except (psycopg.Error, UnicodeError):
        given = {}
    if "@" in given.get("dbname", "@") or not re.fullmatch(r"[0-9,]*", given.get("port", "")):
        raise InvalidError(
            "this is not a database's URL",
            place="--database",
            remedy="write postgresql://USER:PASSWORD@HOST:5432/NAME, and in the password"
            " %40 for @, %2F for / and %25 for %",
        )
    hosts = (given.get("host") or os.environ.get("PGHOST", "")).split(",")
    is_near = all(not host or host[0] == "/" or system.is_loopback(host) for host in hosts)
    mode = given.get("sslmode") or os.environ.get("PGSSLMODE")
    usual = {
        "sslmode": mode or ("disable" if is_near else "verify-full"),
        "connect_timeout": _SECONDS_TO_CONNECT,
        "keepalives_idle": 60,  # or a firewall forgets a quiet connection
        "fallback_application_name": "quayline",
        "target_session_attrs": "read-write" if len(hosts) > 1 else "any",
    }
    if not (mode or is_near or "PGSSLROOTCERT" in os.environ):
        usual["sslrootcert"] = "system"
    if label := os.environ.get("PGAPPNAME"):  # a cluster tells its nodes' sessions apart by it
        given["application_name"] = label
    return usual | given | {"autocommit": True, "client_encoding": "UTF8"}
