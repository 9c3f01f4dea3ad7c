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
def module_source(name: str, with_string_utils: bool) -> str:
    """StringUtils is nearly half of the API, and a fresh runtime compiles it for each message."""
    text = files(__package__).joinpath(f"{name}.js").read_text()
    methods = "\n".join(
        _method(index, function)
        for index, function in enumerate(FUNCTIONS)
        if with_string_utils or function.object != "StringUtils"
    )
    return text.replace("/* DECLARED METHODS */", methods)


def _method(index: int, function: ScriptFunction) -> str:
    names = [f"${parameter.name}" for parameter in function.parameters]
    signature, code = _guarded(function, names)
    code += "".join(_conversion(function, parameter) for parameter in function.parameters)
    handle = "handleOf(this)" if function.takes is Message else "null"
    result = f"host({', '.join([str(index), handle, *names])})"
    if function.returns.key in _WRAPPED_RESULTS:
        result = f"wrap.{function.returns.key}({result})"
    return (
        f"declare('{function.object}', {{ {function.name}({', '.join(signature)}) {{ {code}"
        f"try {{ return {result}; }} catch (error) {{ throw failed(error); }} }} }});"
    )


def _guarded(function: ScriptFunction, names: list[str]) -> tuple[list[str], str]:
    """The parameters, and code that refuses a call which would not do what it seems to."""
    code = ""
    if function.object == "message" and function.takes is Call:
        code = f"if (this !== message) throw notTheMessage('{function.name}'); "
    if names and function.parameters[-1].is_rest:
        return [*names[:-1], f"...{names[-1]}"], code
    # An array's map and forEach add an index and the array, which are no mistake.
    is_surplus = "surplus !== undefined" + " && !Array.isArray(array)" * (len(names) == 1)
    code += f"if ({is_surplus}) throw tooMany('{function.name}', {len(names)}); "
    return [*names, "surplus", "array"], code


def _conversion(function: ScriptFunction, parameter: Parameter) -> str:
    name, key = f"${parameter.name}", parameter.type.key
    what = f"'{function.name}: {parameter.name}'"
    if parameter.is_rest:
        return f"{name} = rest({name}, convert.{key}, {what}, {json.dumps(parameter.nullable)}); "
    code = f"{name} = convert.{key}({name}, {what}); "
    if key == "string":
        code = f"if (typeof {name} !== 'string' || !{name}.isWellFormed()) {code}"
    if parameter.optional or parameter.nullable:
        default = json.dumps(parameter.default)
        if parameter.nullable and parameter.default is not None:
            # A missing property is no missing argument: a birth date must not default to today.
            given = f"arguments.length > {function.parameters.index(parameter)}"
            default = f"{given} ? null : {default}"
        code = f"if ({name} == null) {name} = {default}; else {code}"
    return code


def python_side(function: ScriptFunction) -> Callable[..., Any]:
    """Takes the message that the function is called on if it has one, and otherwise the `Call`."""
    run, to_script = function.run, function.returns.to_script
    readers = [parameter.type.to_python for parameter in function.parameters]
    has_rest = any(parameter.is_rest for parameter in function.parameters)
    if function.takes and not (to_script or has_rest or any(readers)):
        return run

    def converting(first: Any, *given: Any) -> Any:
        own_readers = readers
        if has_rest:
            own_readers = readers[:-1] + readers[-1:] * len(given[-1])
            given = (*given[:-1], *given[-1])
        arguments = [
            read(first, value) if read and value is not None else value
            for read, value in zip(own_readers, given, strict=True)
        ]
        result = run(first, *arguments) if function.takes else run(*arguments)
        return to_script(first, result) if to_script and result is not None else result

    return converting
