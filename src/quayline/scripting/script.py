"""A user's script, joined with the scripts that give it its globals."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from quayline.documents.published import Globals
from quayline.scripting.outline import with_dropped_promises_marked
from quayline.scripting.syntax import as_function
from quayline.scripting.tree import column_in

Role = Literal["node", "preprocessor", "reply", "response"]

_BUILT_IN = (
    r"(?<![\w.$])(?:Array|BigInt|Boolean|Date|\w*Error|JSON|Map|Math|Number|Object|RegExp|Set"
    r"|String|StringUtils|Symbol|atob|btoa|channelCache|console|escape|isFinite|isNaN|messageCache"
    r"|parseFloat|parseInt|performance|qie|unescape)\b"
)
# A warm runtime is frozen and has no promises, so a script that needs either gets a fresh one.
# This keeps such scripts working; safety does not depend on it.
_NEEDS_FRESH = re.compile(
    r"\b(?:async|import|eval|Function|Promise|queueMicrotask|fromAsync|FinalizationRegistry"
    r"|AsyncDisposableStack|globalThis|__proto__|getPrototypeOf)\b"
    rf"|{_BUILT_IN}\s*(?:\.prototype\b(?!\.\w+\.(?:call|apply)\b)|(?:\.\w+|\[[^]]*\])?\s*=[^=>])"
    rf"|\b(?:assign|defineProperty|defineProperties)\(\s*{_BUILT_IN}\s*,"
)
_MAKES_PROMISES = re.compile(r"\b(?:async|import|Promise|fromAsync)\b")
_WORD = re.compile(r"[\w$]+")
_REACHES_ANY_GLOBAL = {"eval", "Function", "globalThis"}
_DECLARED_OUTPUT = "\n;return typeof bytesOut === 'undefined' ? undefined : bytesOut;"


def as_globals(variables: dict[str, Any]) -> list[Globals]:
    """Script variables. Each is parsed anew for each run, so no change to one outlives it."""
    return [
        Globals("", f"const {name} = JSON.parse({json.dumps(json.dumps(value))});", (name,))
        for name, value in variables.items()
    ]


@dataclass(frozen=True, eq=False)
class Script:
    text: str
    role: Role = "node"
    available: Sequence[Globals] = ()

    @cached_property
    def source(self) -> str:
        """A list of functions. The user's comes first, so that its lines keep their numbers."""
        return "[" + ",\n".join(text for _, text in self._parts) + "]"

    @cached_property
    def needs_fresh_runtime(self) -> bool:
        return any(map(_NEEDS_FRESH.search, [self.text, *self.published]))

    @property
    def published(self) -> list[str]:
        """The text of the published functions that it uses."""
        return [each.script for each in self._needed if each.id]

    def locate(self, line: int, column: int) -> str:
        """A place in `source`, as its author knows it."""
        for name, text in self._parts:
            if line <= len(lines := text.split("\n")):
                place = f"line {line - 1}, column {column_in(lines[line - 1], column)}"
                return f'function "{name}", {place}' if name else place
            line -= len(lines)
        return ""

    @cached_property
    def own_text(self) -> str:
        """The user's part of `source`."""
        return self._watched(self.text)

    def _watched(self, text: str) -> str:
        makes_promises = any(map(_MAKES_PROMISES.search, [self.text, *self.published]))
        return with_dropped_promises_marked(text) if makes_promises else text

    @cached_property
    def uses_string_utils(self) -> bool:
        return not {"StringUtils", *_REACHES_ANY_GLOBAL}.isdisjoint(_WORD.findall(self.source))

    @cached_property
    def _parts(self) -> list[tuple[str, str]]:
        own = self.own_text + _DECLARED_OUTPUT * (self.role == "preprocessor")
        given = [
            (
                each.id,
                as_function(
                    f"{self._watched(each.script)}\n;return {{ {', '.join(each.names)} }};"
                ),
            )
            for each in self._needed
        ]
        return [("", as_function(own)), *given]

    @cached_property
    def _needed(self) -> list[Globals]:
        """Only those that are named, however indirectly, each after those that it names."""
        seen: set[Globals] = set()

        def named_in(text: str) -> Iterator[Globals]:
            words = set(_WORD.findall(text))
            for each in self.available:
                is_named = words & _REACHES_ANY_GLOBAL or not words.isdisjoint(each.names)
                if is_named and each not in seen:
                    seen.add(each)
                    yield from named_in(each.script) if each.id else ()
                    yield each

        return list(named_in(self.text))
