"""Has a user's SELECT give only its first rows, in each database's own words."""

import re
from dataclasses import replace

from quayline.connections.base import Query
from quayline.connections.database.placeholders import bare

_LIMITS = {
    "mssql": "OFFSET 0 ROWS FETCH NEXT {} ROWS ONLY",
    "oracle": "FETCH FIRST {} ROWS ONLY",
}
_OWN_LIMITS = {"limit", "top", "fetch", "offset", "rownum"}
_NO_PLACE_FOR_LIMIT = {"for", "lock", "into", "option", "insert", "update", "delete", "merge"}


def is_plain_select(sql: str) -> bool:
    """Whether it only reads, and ends in a way that a limit can follow."""
    words = _outer_words(sql)
    is_select = words[:1] in (["select"], ["with"])
    return is_select and not {*words} & (_OWN_LIMITS | _NO_PLACE_FOR_LIMIT)


def without_semicolon(sql: str) -> str:
    end = bare(sql).rstrip()
    return sql[: len(end) - 1] if end.endswith(";") else sql


def limited(query: Query, driver: str) -> Query:
    if query.most_rows is None or not is_plain_select(sql := " ".join(query.pieces)):
        return query
    limit = _LIMITS.get(driver, "LIMIT {}").format(query.most_rows)
    if driver == "mssql" and "order" not in _outer_words(sql):
        limit = f"ORDER BY (SELECT NULL) {limit}"
    *first, last = query.pieces
    return replace(query, pieces=(*first, f"{without_semicolon(last)}\n{limit}"))


def _outer_words(sql: str) -> list[str]:
    words, depth = [], 0
    for token in re.findall(r"[()]|[\w.$]+", bare(sql).lower()):
        depth += (token == "(") - (token == ")")
        if not depth and token != ")":
            words.append(token)
    return words
