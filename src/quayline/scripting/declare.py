"""Declares a function of the script API once, for its binding and its help alike."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_origin

from quayline.declarations import camel_case
from quayline.formats import Message

F = TypeVar("F", bound=Callable[..., Any])

# How a Python annotation is named to script authors. The prelude converts by the same names.
_SCRIPT_TYPES: dict[Any, str] = {
    str: "string",
    str | None: "string",
    int: "number",
    bool: "boolean",
    list[str]: "string[]",
    object: "any",
    None: "void",
}


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    description: str
    optional: bool


@dataclass(frozen=True)
class ScriptFunction:
    object: str
    name: str
    title: str
    description: str
    parameters: tuple[Parameter, ...]
    returns: str
    example: str
    """A script, run on the manual's example message."""
    result: Any
    """What the example returns."""
    changes_message: bool
    takes_message: bool
    """Its first argument is the message that it is called on. Otherwise that is the `Call`."""
    run: Callable[..., Any]


FUNCTIONS: list[ScriptFunction] = []


def script_function(
    owner: str, title: str, *, example: str, result: Any, name: str = "", changes: bool = False
) -> Callable[[F], F]:
    """The docstring describes the function, and `Annotated` text each of its parameters."""

    def declare(run: F) -> F:
        signature = inspect.signature(run)
        first, *parameters = signature.parameters.values()
        FUNCTIONS.append(
            ScriptFunction(
                object=owner,
                name=name or camel_case(run.__name__),
                title=title,
                description=" ".join((run.__doc__ or "").split()),
                parameters=tuple(map(_parameter, parameters)),
                returns=_SCRIPT_TYPES[signature.return_annotation],
                example=inspect.cleandoc(example),
                result=result,
                changes_message=changes,
                takes_message=first.annotation is Message,
                run=run,
            )
        )
        return run

    return declare


def _parameter(parameter: inspect.Parameter) -> Parameter:
    if get_origin(parameter.annotation) is not Annotated:
        raise TypeError(f"describe the parameter {parameter.name} with Annotated")
    annotation, description = get_args(parameter.annotation)
    optional = parameter.default is not inspect.Parameter.empty
    return Parameter(camel_case(parameter.name), _SCRIPT_TYPES[annotation], description, optional)
