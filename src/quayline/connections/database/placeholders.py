"""Turns a script's SQL, with ? or :name where its values go, into a query."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from quayline.connections.base import Query
from quayline.errors import InvalidError
from quayline.expressions.sql import QUOTES_AND_COMMENTS

_TOKEN = re.compile(
    QUOTES_AND_COMMENTS
    + r"""
    | ::++
    | (?P<position>\?)
    | (?<![\w\])]):(?P<name>[^\W\d]\w*+)
    """,
    re.DOTALL | re.VERBOSE,
)


def names_in(sql: str) -> list[str]:
    return [token["name"] for token in _TOKEN.finditer(sql) if token["name"]]


def bare(sql: str) -> str:
    """With spaces in place of quotes, comments and placeholders, so that only SQL's words show."""
    return _TOKEN.sub(lambda token: " " * len(token[0]), sql)


def from_script(sql: str, parameters: Sequence[Any] | Mapping[str, Any] | None = None) -> Query:
    """A list fills each ?, and a map each :name. With a map, a ? is PostgreSQL's JSON operator."""
    tokens = list(_TOKEN.finditer(sql))
    named = [token for token in tokens if token["name"]]
    positional = [token for token in tokens if token["position"]]
    if isinstance(parameters, Mapping):
        if parameters and not named:
            remedy = "write :name, outside quotes, where each goes, or give a list for ?"
            raise InvalidError("the SQL names none of its parameters", remedy=remedy)
        marks, values = named, [_named(token["name"], parameters) for token in named]
    elif parameters is None or isinstance(parameters, list | tuple):
        marks, values = positional, list(parameters or ())
        if named and not positional:
            remedy = "give an object, such as {id: 7}"
            raise InvalidError("the SQL has :name placeholders", remedy=remedy)
        if len(marks) != len(values):
            cause = f"the SQL has {len(marks)} ? placeholders, but {len(values)} values were given"
            raise InvalidError(cause, remedy="write one ?, outside quotes, for each value")
    else:
        remedy = "give a list for ?, or an object for :name"
        raise InvalidError("the parameters are neither a list nor an object", remedy=remedy)
    starts = [0, *(mark.end() for mark in marks)]
    ends = [*(mark.start() for mark in marks), len(sql)]
    pieces = tuple(sql[start:end] for start, end in zip(starts, ends, strict=True))
    return Query(pieces, tuple(values))


def _named(name: str, parameters: Mapping[str, Any]) -> Any:
    if name not in parameters:
        remedy = "add it to the parameters, as null if it has no value"
        raise InvalidError("a placeholder has no parameter", remedy=remedy, data=f":{name}")
    return parameters[name]
