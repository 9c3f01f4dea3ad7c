"""Makes the JavaScript side of each declared function."""

from functools import cache
from importlib.resources import files

from quayline.scripting.api import FUNCTIONS
from quayline.scripting.declare import Parameter, ScriptFunction


@cache
def module_source(name: str) -> str:
    text = files(__package__).joinpath(f"{name}.js").read_text()
    methods = "\n".join(_method(index, function) for index, function in enumerate(FUNCTIONS))
    return text.replace("/* DECLARED METHODS */", methods)


def _method(index: int, function: ScriptFunction) -> str:
    names = [parameter.name for parameter in function.parameters]
    conversions = "".join(_conversion(function, parameter) for parameter in function.parameters)
    handle = "handleOf(this)" if function.takes_message else "null"
    return (
        f"declare('{function.object}', {{ {function.name}({', '.join(names)}) {{ {conversions}"
        f"try {{ return host({', '.join([str(index), handle, *names])}); }} "
        "catch (error) { throw failed(error); } } });"
    )


def _conversion(function: ScriptFunction, parameter: Parameter) -> str:
    name = parameter.name
    needed = f"typeof {name} !== '{parameter.type}'"
    if parameter.optional:
        needed += f" && {name} != null"
    return (
        f"if ({needed}) {name} = convert['{parameter.type}']({name}, '{function.name}: {name}'); "
    )
