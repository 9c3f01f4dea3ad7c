"""Declares a function of the script API once, for its binding and its help alike."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, TypeVar, get_args, get_origin

from quayline.declarations import Checked, camel_case
from quayline.formats import Message
from quayline.scripting.call import Call
from quayline.scripting.types import ScriptType, script_type

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Parameter:
    name: str
    type: ScriptType
    description: str
    nullable: bool
    optional: bool
    default: Any
    is_rest: bool
    """It takes all the remaining arguments, or arrays of them."""
    refers_to: str | None
    """The check that a save makes, if a script writes the argument out, such as "table"."""


@dataclass(frozen=True)
class ScriptFunction:
    object: str
    name: str
    title: str
    description: str
    parameters: tuple[Parameter, ...]
    returns: ScriptType
    may_return_null: bool
    example: str
    """A script, run on the manual's example message."""
    result: Any
    """What the example returns."""
    effect: str
    """What the example does, if it returns nothing."""
    changes_message: bool
    takes: type | None
    """Its first argument: the `Message` that it is called on, the `Call`, or neither."""
    run: Callable[..., Any]

    @property
    def full_name(self) -> str:
        return f"{self.object}.{self.name}"


FUNCTIONS: list[ScriptFunction] = []


def script_function(
    owner: str,
    title: str,
    *,
    example: str,
    result: Any = None,
    effect: str = "",
    name: str = "",
    changes: bool = False,
) -> Callable[[F], F]:
    """The docstring describes the function, and `Annotated` text each of its parameters."""

    def declare(run: F) -> F:
        signature = inspect.signature(run)
        parameters = list(signature.parameters.values())
        takes = parameters[0].annotation if parameters else None
        takes = takes if takes is Message or takes is Call else None
        returns, may_return_null = script_type(signature.return_annotation)
        own_name = name or camel_case(run.__name__)
        if any(each.name == own_name and each.object == owner for each in FUNCTIONS):
            raise TypeError(f"scripts already have {owner}.{own_name}")
        FUNCTIONS.append(
            ScriptFunction(
                object=owner,
                name=own_name,
                title=title,
                description=" ".join((run.__doc__ or "").split()),
                parameters=tuple(map(_parameter, parameters[bool(takes) :])),
                returns=returns,
                may_return_null=may_return_null,
                example=inspect.cleandoc(example),
                result=result,
                effect=effect,
                changes_message=changes,
                takes=takes,
                run=run,
            )
        )
        return run

    return declare


def _parameter(parameter: inspect.Parameter) -> Parameter:
    if get_origin(parameter.annotation) is not Annotated:
        raise TypeError(f"describe the parameter {parameter.name} with Annotated")
    annotation, description, *marks = get_args(parameter.annotation)
    kind, nullable = script_type(annotation)
    optional = parameter.default is not inspect.Parameter.empty
    return Parameter(
        name=camel_case(parameter.name),
        type=kind,
        description=description,
        nullable=nullable,
        optional=optional,
        default=parameter.default if optional else None,
        is_rest=parameter.kind is inspect.Parameter.VAR_POSITIONAL,
        refers_to=next((str(mark.check) for mark in marks if isinstance(mark, Checked)), None),
    )
