"""The mapping functions that ask a database or a web service, and where their answers go."""

import base64
import json
from collections.abc import Callable
from typing import Any

from quayline.connections.base import Query, RefusedError, Response
from quayline.connectors.requests import format_of
from quayline.documents.functions import (
    DatabaseFunction,
    LookupFunction,
    Target,
    WebServiceFunction,
)
from quayline.errors import NodeError, ParseError, suggest
from quayline.expressions.escaping import as_statement
from quayline.expressions.tags import compile_template
from quayline.formats import Message
from quayline.formats.textual import TextFormat
from quayline.scripting.api.outside import text_of
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Scope, as_text
from quayline.scripting.tag_values import resolver
from quayline.scripting.world import TaggedRequest


def write(target: Target, value: Any, scope: Scope) -> None:
    if target.path is not None:
        scope.message.set_value(target.path, "" if value is None else as_text(_as_json(value)))
    elif value is None:
        scope.cache.pop(str(target.cache_key), None)
    else:
        scope.cache[str(target.cache_key)] = _as_json(value)


def _as_json(value: Any) -> str:
    return json.dumps(value, default=lambda data: base64.b64encode(data).decode())


def database(function: DatabaseFunction) -> Callable[[Scope, Effects], None]:
    statement = as_statement(compile_template(function.query))

    def act(scope: Scope, effects: Effects) -> None:
        query = Query(statement.pieces, statement.values(resolver(scope, effects)))
        rows = effects.world.query(function.connection, query).rows
        if function.cache_key:
            scope.cache[function.cache_key] = _as_json(rows)
        if not function.results:
            return
        if not rows:
            _not_found(function, scope, RefusedError("the query gave no row"))
            return
        # Taking the first of several could put one patient's data in another's message.
        if len(rows) > 1:
            remedy = "narrow it, or choose one with ORDER BY and a limit"
            raise RefusedError(f"the query gave {len(rows):,} rows, not one", remedy=remedy)
        row = {name.casefold(): value for name, value in rows[0].items()}
        for result in function.results:
            if result.from_.casefold() not in row:
                remedy = suggest(result.from_, rows[0])
                raise NodeError("the query has no such column", remedy=remedy, data=result.from_)
            write(result, row[result.from_.casefold()], scope)

    return act


def web_service(function: WebServiceFunction) -> Callable[[Scope, Effects], None]:
    tags = [tag for tag in function.tags if not tag.is_password]

    def act(scope: Scope, effects: Effects) -> None:
        resolve, message = resolver(scope, effects), scope.message
        body = message.to_bytes() if function.sends_message else b""
        values = {tag.name: resolve(tag) for tag in tags}
        request = TaggedRequest(function, values, body, message.format.name)
        response = effects.world.call(function.connection, request)
        try:
            response.require_success()
        except RefusedError as refusal:
            if response.status != 404:
                raise
            _not_found(function, scope, refusal)
            return
        if function.cache_key:
            scope.cache[function.cache_key] = json.dumps(text_of(response))
        if function.results or function.replace_message:
            answer = _parsed(response, function.response_format, effects)
            paths = [result.from_ for result in function.results]
            # A search that finds nothing still answers 200, and must not blank the nodes.
            if paths and not any(map(answer.get_count, paths)):
                _not_found(function, scope, RefusedError("the response has none of the results"))
                return
            values = {path: answer.get_value(path) for path in paths}
            scope.message = answer if function.replace_message else message
            for result in function.results:
                write(result, values[result.from_], scope)

    return act


def _parsed(response: Response, name: str | None, effects: Effects) -> Message:
    name = name or format_of(response.headers.get("content-type", "")) or "text"
    expected = effects.plan.format_named(name)
    try:
        if response.charset and isinstance(expected, TextFormat):
            return expected.parse_text(text_of(response))
        return expected.parse(response.body)
    except ParseError as error:
        refusal = RefusedError(f"the response is not {name}", remedy="check responseFormat")
        refusal.text = error.describe(with_data=True)
        raise refusal from None


def _not_found(function: LookupFunction, scope: Scope, refusal: RefusedError) -> None:
    if function.not_found == "error":
        refusal.remedy = "set notFound to continue or discard, if that can happen"
        raise refusal
    scope.discarded = function.not_found == "discard"
