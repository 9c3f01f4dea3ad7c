"""A `World` made of a sample's stubs. It has no way to a connection, a file or a stored cache."""

import json
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from quayline.connections.base import AwayError, Query, RefusedError, Request, Response, Rows
from quayline.documents.base import Json
from quayline.documents.stubs import Answer, Stubs
from quayline.documents.variable import TableVariable, TextVariable
from quayline.errors import InvalidError, QuaylineError, UnavailableError
from quayline.proof.calls import Described, describe_query, describe_request, stub_key
from quayline.proof.cases import SCRIPT_VARIABLE, Unknown
from quayline.scripting.overlay import CacheOverlay
from quayline.scripting.world import NO_KEY, SharedKey, TaggedRequest


class StubError(UnavailableError):
    """A stub is missing or wrong. As with an outage, no script can catch it."""

    stub: Json | None = None


def _missing(what: str, stub: Json) -> StubError:
    error = StubError(f"{what} has no stub", place="stubs")
    error.stub = stub
    return error


class StubbedWorld:
    """`ask` reaches a `StageHost`, which knows only the stage."""

    is_test = True

    def __init__(self, stubs: Stubs, ask: Callable[..., Any], unknown: Unknown) -> None:
        self.caches = CacheOverlay()
        self.caches.channel = {key: _cached(it) for key, it in (stubs.channel_cache or {}).items()}
        self.calls: list[tuple[str, Described]] = []
        self._stubs = stubs
        self._ask = ask
        self._unknown = unknown
        self._variables: dict[str, TextVariable | TableVariable] = {}
        self._files = {path: text.encode() for path, text in stubs.files.items()}
        self._used: set[tuple[str, int]] = set()

    def variable(self, name: str) -> TextVariable | TableVariable:
        if name not in self._variables:
            is_own = name.startswith(SCRIPT_VARIABLE)
            read = self._script_variable if is_own else self._saved_variable
            self._variables[name] = read(name)
        return self._variables[name]

    def _script_variable(self, variable_id: str) -> TextVariable:
        name = variable_id.removeprefix(SCRIPT_VARIABLE)
        known = self._ask("script_variables") | self._stubs.script_variables
        if name not in known:
            raise _missing(f'the script variable "{name}"', {"scriptVariables": {name: "VALUE"}})
        return TextVariable(kind="variable", id=name, type="text", value=json.dumps(known[name]))

    def _saved_variable(self, name: str) -> TextVariable | TableVariable:
        variable: TextVariable | TableVariable = self._ask("variable", name)
        if name in self._stubs.variables:
            try:
                return _with_value(variable, self._stubs.variables[name])
            except QuaylineError as error:
                place = f"stubs.variables.{name}"
                raise StubError(error.cause, place=place, remedy=error.remedy) from None
        try:
            variable.require_value()
        except UnavailableError:
            columns = getattr(variable, "columns", None)
            example = [dict.fromkeys(columns, "VALUE")] if columns else "VALUE"
            raise _missing(f'the variable "{name}"', {"variables": {name: example}}) from None
        return variable

    def channel_cache(self, key: str) -> str | None:
        is_unknown = self._unknown.all_caches or key in self._unknown.channel_keys
        if is_unknown and key not in self.caches.channel and key != NO_KEY:
            raise _missing("a key of the channel cache", {"channelCache": {key: None}})
        return self.caches.channel.get(key)

    def channel_cache_keys(self) -> list[str]:
        if any(self._unknown) and self._stubs.channel_cache is None:
            raise _missing("the channel cache", {"channelCache": {}})
        return self.caches.channel_keys(())

    def shared_cache(self, key: SharedKey) -> str | None:
        if key in self.caches.shared:
            return self.caches.get_shared(key)
        spellings = [stub_key(key)]
        if key.scope == "zone":
            spellings.append(f"{key.namespace}/{key.key}")
        for spelling in spellings:
            if spelling in self._stubs.shared_cache:
                return _cached(self._stubs.shared_cache[spelling])
        if self._unknown.all_caches:
            raise _missing("a key of the shared cache", {"sharedCache": {stub_key(key): None}})
        return None

    def set_shared_cache(self, key: SharedKey, value: str | None, seconds: float | None) -> None:
        self.caches.set_shared(key, value, seconds)

    def query(self, connection: str, query: Query) -> Rows:
        answer = self._answer("database", connection, describe_query(query), {"rows": []})
        if answer.sql_state:
            refusal = RefusedError("the database refused the query")
            refusal.sql_state = answer.sql_state
            raise refusal
        return Rows(list(answer.rows))

    def call(self, connection: str, request: Request | TaggedRequest) -> Response:
        example = {"status": 200, "body": ""}
        answer = self._answer("webService", connection, describe_request(request), example)
        headers, body = {name.lower(): it for name, it in answer.headers.items()}, answer.body
        if not isinstance(body, str | None):
            body = json.dumps(body)
            headers.setdefault("content-type", "application/json")
        return Response(answer.status, headers, (body or "").encode(), "utf-8")

    def _answer(self, kind: str, connection: str, call: Described, example: Json) -> Answer:
        when_away = self._ask("when_away", kind, connection)
        self.calls.append((connection, call))
        answers = self._stubs.connections.get(connection, ())
        fitting = [at for at, each in enumerate(answers) if call.holds(each.when)]
        if not fitting:
            answer = {"when": call.gist} | example if answers else example
            stub = {"connections": {connection: [answer]}}
            raise _missing(f'a call to the connection "{connection}"', stub)
        chosen = next((at for at in fitting if (connection, at) not in self._used), fitting[-1])
        self._used.add((connection, chosen))
        if answers[chosen].away:
            error_type = AwayError if when_away == "hold" else RefusedError
            raise error_type(f"the connection {connection} is away")
        return answers[chosen]

    def read_file(self, path: str) -> bytes:
        if path not in self._files:
            raise _missing("a file", {"files": {path: "TEXT"}})
        return self._files[path]

    def write_file(self, path: str, data: bytes, mode: str) -> None:
        if mode == "create" and path in self._files:
            raise InvalidError("a script cannot use its file: it exists")
        self._files[path] = self._files.get(path, b"") * (mode == "append") + data

    def check_channel(self, channel_id: str) -> None:
        self._ask("check_channel", channel_id)

    def pause(self, seconds: float) -> None:
        """The fixed clock moves on by itself."""


def _cached(value: Any) -> str | None:
    return None if value is None else json.dumps(value)


def _with_value(variable: TextVariable | TableVariable, value: Any) -> TextVariable | TableVariable:
    if isinstance(variable, TableVariable):
        if not isinstance(value, list):
            raise InvalidError("this variable is a table", remedy="give a list of rows")
        return replace(variable, rows=tuple(value))
    if isinstance(value, dict | list):
        raise InvalidError("this variable is text", remedy="give text")
    return replace(variable, value="" if value is None else value)
