"""Runs scripts in QuickJS, with a clean scope for each run.

Time is not limited here. QuickJS cannot interrupt a long native operation, so the process that
holds a sandbox has the kernel end it instead.
"""

import re
from typing import Any

import jsbox

from quayline import clock
from quayline.connections.base import RefusedError
from quayline.errors import NodeError, QuaylineError, UnavailableError
from quayline.formats import Message
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.bindings import module_source, python_side
from quayline.scripting.call import SOURCE_HANDLE, Call, ResendError
from quayline.scripting.effects import ChannelPlan, Effects
from quayline.scripting.outline import place_of_throw
from quayline.scripting.scope import Scope
from quayline.scripting.script import Role, Script, as_globals
from quayline.scripting.syntax import position
from quayline.scripting.types import as_body

_ASSIGN, _GIVEN = -1, -2
_ERROR_CLASSES = frozenset(
    f"{kind}Error"
    for kind in ("", "Aggregate", "Eval", "Internal", "Range", "Reference", "Syntax", "Type", "URI")
)
_PYTHON_SIDES = [python_side(function) for function in FUNCTIONS]


class ScriptError(Exception):
    """A script threw. Its text and stack can hold anything, so they stay out of `str()`."""

    def __init__(self, error: jsbox.JavaScriptError, script: Script) -> None:
        super().__init__("a script threw")
        name, stack = error.name, error.stack or ""
        self.error_class: str | None = name if name in _ERROR_CLASSES else None
        self.text: str = f"{name}: {error.message}" if name else error.message
        self.position = position(stack, script.own_text)
        self.stack = _in_users_lines(stack, script)
        # With no memory left for an error object, QuickJS throws null.
        self.out_of_memory = self.text in ("InternalError: out of memory", "null", "[null]")
        if not stack and not self.out_of_memory:
            self.position = place_of_throw(script.text, script.published, self.text)
        self.origin: QuaylineError | None = None
        """The error of an API function, if that is what the script let through."""


def _in_users_lines(stack: str, script: Script) -> str:
    frames = re.findall(r"at (.*?) \(eval_script:(\d{1,9}):(\d{1,9})\)", stack[:10_000])
    return "\n".join(
        f"at {name} ({script.locate(int(line), int(column))})"
        for name, line, column in frames
        if int(line) > 1
    )


class Sandbox:
    """One channel's scripts share a sandbox. It is bound to the thread that made it."""

    _call: Call

    def __init__(self, plan: ChannelPlan) -> None:
        self.plan = plan
        self._globals = [*plan.published, *as_globals(plan.channel.script_variables)]
        self._scripts: dict[tuple[str, Role], Script] = {}
        self._warm: jsbox.Runtime | None = None
        self._calls: dict[Script, str] = {}
        self._clock_is_fixed = False
        self._host_error: BaseException | None = None
        self._untold = False
        self._final: QuaylineError | None = None
        """An outage or a resend. It takes effect even if the script catches it."""

    def script(self, text: str, role: Role = "node") -> Script:
        if (text, role) not in self._scripts:
            self._scripts[text, role] = Script(text, role, self._globals)
        return self._scripts[text, role]

    def run(self, script: Script, scope: Scope, effects: Effects, given: Any = None) -> Any:
        """A preprocessor's or reply script's bytes, or else whether the script returned something
        true. None if it returned nothing."""
        call = self._call = Call(scope, effects, [scope.message], given)
        try:
            result = self._evaluate(script)
        except ScriptError:
            if self._final is None:
                raise
        finally:
            final, self._final, self._host_error = self._final, None, None
            del self._call
        if final:
            raise final
        if result is None or isinstance(result, bool):
            return result
        return call.as_bytes(as_body(call, result))

    def close(self) -> None:
        """The runtime refers back to us out of the collector's sight, so neither would be freed."""
        self._spoil()

    def _evaluate(self, script: Script) -> Any:
        if self._clock_is_fixed is not clock.is_fixed():
            self._clock_is_fixed = clock.is_fixed()
            self._spoil()
        try:
            if script.needs_fresh_runtime:
                fresh = self._new_runtime("fresh", script.uses_string_utils)
                return fresh.eval(f"__run({script.source}, '{script.role}')")
            runtime = self._warm = self._warm or self._new_runtime("warm")
            if (call := self._calls.get(script)) is None:
                index = runtime.eval(f"__add(() => {script.source})")
                call = self._calls[script] = f"__run({index}, '{script.role}')"
            return runtime.eval(call)
        except jsbox.JavaScriptError as thrown:
            error, origin = ScriptError(thrown, script), self._host_error
            if isinstance(origin, QuaylineError) and thrown.message == _text_of(origin):
                error.origin = origin
            if error.out_of_memory or error.error_class in ("InternalError", "RangeError"):
                self._spoil()  # it may have had no memory or stack left to clean up with
            raise error from None
        except BaseException:
            self._spoil()
            raise

    def _new_runtime(self, kind: str, with_string_utils: bool = True) -> jsbox.Runtime:
        memory = self.plan.limits.script_memory_bytes
        runtime = jsbox.Runtime(memory_limit=memory, max_value_bytes=memory)
        runtime.bind_function("__host", self._host)
        runtime.bind_function("__hostError", self._tell_host_error)
        if kind == "warm":
            runtime.bind_function("__spoiled", self._spoil)
        first = _fix_clock(runtime) if self._clock_is_fixed else ""
        for name in ("prelude", kind):
            runtime.add_static_module(name, first + module_source(name, with_string_utils))
        runtime.eval_module(kind)
        return runtime

    def _spoil(self) -> None:
        self._warm = None
        self._calls = {}

    def _host(self, index: int, handle: int | None, *arguments: Any) -> Any:
        call = self._call
        try:
            if self._final:
                raise self._final
            if index < 0:
                return self._given() if index == _GIVEN else self._assign(handle or 0)
            if handle is None:
                return _PYTHON_SIDES[index](call, *arguments)
            if handle != SOURCE_HANDLE:
                return _PYTHON_SIDES[index](call.messages[handle - 1], *arguments)
            if FUNCTIONS[index].changes_message:
                raise NodeError("source is read-only", remedy="change message instead")
            return _PYTHON_SIDES[index](call.scope.source, *arguments)
        except Exception as error:
            if isinstance(error, UnavailableError | ResendError):
                self._final = error
            self._host_error, self._untold = error, True
            raise

    def _given(self) -> Any:
        given = self._call.given
        return self._call.hold(given) if isinstance(given, Message) else given

    def _assign(self, handle: int) -> int:
        call = self._call
        if handle == SOURCE_HANDLE:
            handle = call.hold(call.scope.source.copy())
        call.scope.message = call.message(handle)
        return handle

    def _tell_host_error(self) -> dict[str, Any] | None:
        error, untold, self._untold = self._host_error, self._untold, False
        if error is None or not untold:
            return None
        facts = {}
        if isinstance(error, RefusedError):
            facts = {"sqlState": error.sql_state, "httpStatus": error.http_status}
        return {"text": _text_of(error), "facts": facts}


def _fix_clock(runtime: jsbox.Runtime) -> str:
    """Gives the line that the other modules must start with."""
    runtime.bind_function("__now", lambda: float(round(clock.seconds() * 1000)))
    runtime.bind_function("__random", _random_fraction)
    runtime.add_static_module("fixed", module_source("fixed", False))
    return "import 'fixed';"


def _random_fraction() -> float:
    return int.from_bytes(clock.random_bytes(6, "number")) / 2**48


def _text_of(error: BaseException) -> str:
    if isinstance(error, MemoryError):
        return "out of memory"
    text = error.describe(with_data=True) if isinstance(error, QuaylineError) else repr(error)
    return text.encode(errors="replace").decode()
