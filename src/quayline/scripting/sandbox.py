"""Runs scripts in QuickJS, with a clean scope for each run.

Time is not limited here. QuickJS cannot interrupt a long native operation, so the process that
holds a sandbox has the kernel end it instead.
"""

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import jsbox

from quayline.errors import NodeError, QuaylineError
from quayline.formats import Message
from quayline.limits import Limits
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.bindings import module_source
from quayline.scripting.scope import Call, Effects, Scope
from quayline.scripting.syntax import as_function, position

_SOURCE, _MESSAGE = 0, 1
_ASSIGN = -1
_ERROR_CLASSES = frozenset(
    f"{kind}Error"
    for kind in ("", "Aggregate", "Eval", "Internal", "Range", "Reference", "Syntax", "Type", "URI")
)

_BUILT_IN = (
    r"(?<![\w.$])(?:Array|BigInt|Boolean|Date|\w*Error|JSON|Map|Math|Number|Object|RegExp|Set"
    r"|String|Symbol|atob|btoa|console|escape|isFinite|isNaN|parseFloat|parseInt|performance|qie"
    r"|unescape)\b"
)
# A warm runtime is frozen and has no promises, so a script that needs either gets a fresh one.
# This keeps such scripts working; safety does not depend on it.
_NEEDS_FRESH = re.compile(
    r"\b(?:async|import|eval|Function|Promise|queueMicrotask|fromAsync|FinalizationRegistry"
    r"|AsyncDisposableStack|globalThis|__proto__|getPrototypeOf)\b"
    rf"|{_BUILT_IN}\s*(?:\.prototype\b(?!\.\w+\.(?:call|apply)\b)|(?:\.\w+|\[[^]]*\])?\s*=[^=>])"
    rf"|\b(?:assign|defineProperty|defineProperties)\(\s*{_BUILT_IN}\s*,"
)


@dataclass(frozen=True)
class Script:
    text: str

    @cached_property
    def needs_fresh_runtime(self) -> bool:
        return bool(_NEEDS_FRESH.search(self.text))


class ScriptError(Exception):
    """A script threw. Its text and stack can hold anything, so they stay out of `str()`."""

    def __init__(self, error: jsbox.JavaScriptError, script: Script) -> None:
        super().__init__("a script threw")
        name, stack = error.name, error.stack or ""
        self.error_class: str | None = name if name in _ERROR_CLASSES else None
        self.text: str = f"{name}: {error.message}" if name else error.message
        self.position = position(stack, script.text)
        self.stack = _in_users_lines(stack)
        # With no memory left for an error object, QuickJS throws null.
        self.out_of_memory = self.text in ("InternalError: out of memory", "null", "[null]")


def _in_users_lines(stack: str) -> str:
    frames = re.findall(r"at (.*?) \(eval_script:(\d{1,9}):(\d+)\)", stack[:10_000])
    return "\n".join(
        f"at {name} (line {int(line) - 1}, column {column})"
        for name, line, column in frames
        if line != "1"
    )


class Sandbox:
    """One channel's scripts share a sandbox. It is bound to the thread that made it."""

    _call: Call

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._warm: jsbox.Runtime | None = None
        self._calls: dict[str, str] = {}
        self._host_error: str | None = None

    def run(self, script: Script, scope: Scope, effects: Effects) -> bool | None:
        """Whether the script returned something true, or None if it returned nothing."""
        self._call = Call(scope, effects)
        self._host_error = None
        try:
            if script.needs_fresh_runtime:
                return self._run_fresh(script)
            return self._run_warm(script)
        except jsbox.JavaScriptError as thrown:
            error = ScriptError(thrown, script)
            if error.out_of_memory or error.error_class in ("InternalError", "RangeError"):
                self._spoil()  # it may have had no memory or stack left to clean up with
            raise error from None
        except BaseException:
            self._spoil()
            raise
        finally:
            del self._call

    def _run_fresh(self, script: Script) -> bool | None:
        runtime = self._new_runtime("fresh")
        verdict: bool | None = runtime.eval(f"__run({as_function(script.text)})")
        return verdict

    def _run_warm(self, script: Script) -> bool | None:
        runtime = self._warm
        if runtime is None:
            runtime = self._warm = self._new_runtime("warm")
        if (call := self._calls.get(script.text)) is None:
            index = runtime.eval(f"__add(() => {as_function(script.text)})")
            call = self._calls[script.text] = f"__run({index})"
        verdict: bool | None = runtime.eval(call)
        return verdict

    def _new_runtime(self, kind: str) -> jsbox.Runtime:
        memory = self._limits.script_memory_bytes
        runtime = jsbox.Runtime(memory_limit=memory, max_value_bytes=memory)
        runtime.bind_function("__host", self._host)
        runtime.bind_function("__hostError", self._take_host_error)
        if kind == "warm":
            runtime.bind_function("__spoiled", self._spoil)
        for name in ("prelude", kind):
            runtime.add_static_module(name, module_source(name))
        runtime.eval_module(kind)
        return runtime

    def _spoil(self) -> None:
        self._warm = None
        self._calls = {}

    def _host(self, index: int, handle: int | None, *arguments: Any) -> Any:
        try:
            if index == _ASSIGN:
                self._call.scope.message = self._message(handle).copy()
                return None
            function = FUNCTIONS[index]
            if handle is None:
                return function.run(self._call, *arguments)
            if handle == _MESSAGE:
                return function.run(self._call.scope.message, *arguments)
            if handle == _SOURCE and function.changes_message:
                raise NodeError("source is read-only", remedy="change message instead")
            return function.run(self._message(handle), *arguments)
        except QuaylineError as error:
            self._host_error = error.describe(with_data=True).encode(errors="replace").decode()
            raise
        except MemoryError:
            self._host_error = "out of memory"
            raise

    def _message(self, handle: int | None) -> Message:
        scope = self._call.scope
        return scope.source if handle == _SOURCE else scope.message

    def _take_host_error(self) -> str | None:
        text, self._host_error = self._host_error, None
        return text
