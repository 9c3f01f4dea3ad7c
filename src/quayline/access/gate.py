"""The content gate: the one place where content is unwrapped for a client."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields, is_dataclass
from enum import Enum
from itertools import chain
from typing import Any

from quayline.access.audit import AuditLog
from quayline.access.callers import Caller
from quayline.access.settings import Settings
from quayline.content import Content
from quayline.declarations import camel_case
from quayline.errors import ContentOffError

_PLAIN = frozenset({type(None), str, int, float, bool})
_LEFT_OUT = object()


@dataclass(frozen=True)
class Gate:
    caller: Caller
    settings: Settings
    audit: AuditLog

    def lets_through(self, *, from_assistant: bool = False) -> bool:
        switch_is_on = self.settings.mcp.return_message_content
        return not self.caller.is_assistant or switch_is_on or from_assistant

    def require_open(self, what: str, remedy: str, *, from_assistant: bool = False) -> None:
        if not self.lets_through(from_assistant=from_assistant):
            cause = f"{what} may hold patient data, and mcp.returnMessageContent is off"
            raise ContentOffError(cause, remedy=remedy)

    def release(self, result: object, tool: str) -> Any:
        """A result as JSON. Content is left out, or else its reading is synced to the audit log."""
        reads: list[tuple[str, Mapping[str, str]]] = []
        released = self._as_json(result, reads)
        for kind, about in reads:
            self.audit.record("CONTENT_READ", self.caller, tool=tool, kind=kind, **about)
        return released

    def _as_json(self, value: Any, reads: list[tuple[str, Mapping[str, str]]]) -> Any:
        if type(value) in _PLAIN:
            return value
        if isinstance(value, Content):
            if not self.lets_through(from_assistant=value.from_assistant):
                return _LEFT_OUT
            if (value.kind, value.about) not in reads:
                reads.append((value.kind, value.about))
            return self._as_json(value.reveal(), reads)
        if is_dataclass(value):
            named = {camel_case(each.name): getattr(value, each.name) for each in fields(value)}
            return {
                key: item for key, item in self._as_json(named, reads).items() if item is not None
            }
        if isinstance(value, dict):
            if _PLAIN.issuperset(map(type, value.values())):
                return dict(value)
            pairs = ((key, self._as_json(item, reads)) for key, item in value.items())
            return {key: item for key, item in pairs if item is not _LEFT_OUT}
        if isinstance(value, list | tuple):
            if _is_plain_table(value):  # a long table, cell by cell, would hold up the engine
                return list(value)
            items = (self._as_json(item, reads) for item in value)
            return [item for item in items if item is not _LEFT_OUT]
        return value.value if isinstance(value, Enum) else value


def _is_plain_table(rows: Sequence[Any]) -> bool:
    cells = chain.from_iterable(rows)
    return {*map(type, rows)} <= {list} and {*map(type, cells)} <= {str, int, float}
