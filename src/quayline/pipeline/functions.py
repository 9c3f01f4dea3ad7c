"""Compiles a mapping's functions, once for each deploy."""

from collections.abc import Callable
from typing import Any

from quayline.documents.functions import Function, ScriptFunction
from quayline.pipeline.conditions import compile_condition
from quayline.scripting.sandbox import Sandbox, Script
from quayline.scripting.scope import Effects, Scope

Action = Callable[[Scope, Effects], object]


def compile_function(function: Function, sandbox: Sandbox) -> Action:
    act = _COMPILERS[function.type](function, sandbox)
    if function.when is None:
        return act
    holds = compile_condition(function.when, sandbox)
    return lambda scope, effects: holds(scope, effects) and act(scope, effects)


def _script(function: ScriptFunction, sandbox: Sandbox) -> Action:
    script = Script(function.script)
    return lambda scope, effects: sandbox.run(script, scope, effects)


_COMPILERS: dict[str, Callable[[Any, Sandbox], Action]] = {"script": _script}
