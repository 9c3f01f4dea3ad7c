"""Makes both sides of each declared function's binding: the JavaScript and the Python."""

import json
from collections.abc import Callable
from functools import cache
from importlib.resources import files
from typing import Any

from quayline.formats import Message
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.call import Call
from quayline.scripting.declare import Parameter, ScriptFunction

_WRAPPED_RESULTS = ("message", "json", "date")


@cache
def module_source(name: str) -> str:
    text = files(__package__).joinpath(f"{name}.js").read_text()
    methods = "\n".join(_method(index, function) for index, function in enumerate(FUNCTIONS))
    return text.replace("/* DECLARED METHODS */", methods)


def _method(index: int, function: ScriptFunction) -> str:
    names = [f"${parameter.name}" for parameter in function.parameters]
    conversions = "".join(_conversion(function, parameter) for parameter in function.parameters)
    handle = "handleOf(this)" if function.takes is Message else "null"
    result = f"host({', '.join([str(index), handle, *names])})"
    if function.returns.key in _WRAPPED_RESULTS:
        result = f"wrap('{function.returns.key}', {result})"
    return (
        f"declare('{function.object}', {{ {function.name}({', '.join(names)}) {{ {conversions}"
        f"try {{ return {result}; }} catch (error) {{ throw failed(error); }} }} }});"
    )


def _conversion(function: ScriptFunction, parameter: Parameter) -> str:
    name, key = f"${parameter.name}", parameter.type.key
    code = f"{name} = convert.{key}({name}, '{function.name}: {parameter.name}'); "
    if key == "string":
        code = f"if (typeof {name} !== 'string' || !{name}.isWellFormed()) {code}"
    if parameter.optional or parameter.nullable:
        code = f"if ({name} == null) {name} = {json.dumps(parameter.default)}; else {code}"
    return code


def python_side(function: ScriptFunction) -> Callable[..., Any]:
    """Takes the message that the function is called on if it has one, and otherwise the `Call`."""
    run, to_script = function.run, function.returns.to_script
    readers = [parameter.type.to_python for parameter in function.parameters]
    if function.takes is Message or (function.takes and not to_script and not any(readers)):
        return run

    def converting(call: Call, *given: Any) -> Any:
        arguments = [
            read(call, value) if read and value is not None else value
            for read, value in zip(readers, given, strict=True)
        ]
        result = run(call, *arguments) if function.takes else run(*arguments)
        return to_script(call, result) if to_script and result is not None else result

    return converting
