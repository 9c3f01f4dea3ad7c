"""Declares an operation with the access, right and audit that it needs, so none is forgotten."""

import inspect
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeVar

from quayline.access.callers import Access, Right

F = TypeVar("F", bound=Callable[..., Awaitable[Any]])


class Effect(Enum):
    """What an operation does. This decides when it is audited, and how its tool is annotated."""

    READS = auto()
    READS_CONTENT_IF_ON = auto()
    READS_CONTENT = auto()
    RUNS_SCRIPTS = auto()
    CALLS_PEERS = auto()
    ADDS = auto()
    CHANGES = auto()


@dataclass(frozen=True, kw_only=True)
class Operation:
    name: str
    description: str
    arguments: type
    result: type
    run: Callable[..., Awaitable[Any]]
    access: Access
    right: Right
    """Needed in the zone of each object that the operation finds."""
    effect: Effect
    for_administrators: bool
    is_tool: bool

    @property
    def changes_state(self) -> bool:
        return self.effect in (Effect.RUNS_SCRIPTS, Effect.CALLS_PEERS, Effect.ADDS, Effect.CHANGES)


OPERATIONS: dict[str, Operation] = {}


def operation(
    access: Access,
    right: Right,
    effect: Effect,
    *,
    tool: bool,
    administrators: bool = False,
    into: dict[str, Operation] = OPERATIONS,
) -> Callable[[F], F]:
    """The function takes a `Call` and its declared arguments. Its docstring describes it."""

    def declare(run: F) -> F:
        signature = inspect.signature(run)
        into[run.__name__] = Operation(
            name=run.__name__,
            description=" ".join((run.__doc__ or "").split()),
            arguments=signature.parameters["arguments"].annotation,
            result=signature.return_annotation,
            run=run,
            access=access,
            right=right,
            effect=effect,
            for_administrators=administrators,
            is_tool=tool,
        )
        return run

    return declare


def administration(effect: Effect, into: dict[str, Operation] = OPERATIONS) -> Callable[[F], F]:
    """For administrators only, and never a tool."""
    access = Access.READ if effect is Effect.READS else Access.FULL
    return operation(access, Right.NONE, effect, tool=False, administrators=True, into=into)
