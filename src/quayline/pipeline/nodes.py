"""`run_node`: one node on one message."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from quayline.documents.nodes import ConditionNode, DestinationNode, MappingNode, Node
from quayline.errors import QuaylineError
from quayline.pipeline.conditions import compile_condition
from quayline.pipeline.failures import Facts, Failure, FailureKind, NodeFailedError, storable
from quayline.pipeline.functions import compile_function
from quayline.pipeline.outcomes import Output
from quayline.scripting.sandbox import Sandbox, ScriptError
from quayline.scripting.scope import Effects, Scope


class Step(NamedTuple):
    next: tuple[str, ...] = ()
    condition_met: bool | None = None
    output: Output | None = None


class TrackedEffects(Effects, Protocol):
    function: int | None
    """The function last entered."""


@dataclass(frozen=True, slots=True)
class CompiledNode:
    id: str
    run: Callable[[Scope, Effects], Step]


def run_node(node: CompiledNode, scope: Scope, effects: TrackedEffects) -> Step:
    """Raises `NodeFailedError`. A discarded message has no next nodes."""
    effects.entering(node.id)
    try:
        step = node.run(scope, effects)
    except (ScriptError, QuaylineError, MemoryError) as error:
        if scope.error is None:
            raise NodeFailedError(failure_of(error, node.id, effects.function)) from None
    if scope.error is not None:
        facts = Facts(kind=FailureKind.FLAGGED, node=node.id, function=effects.function)
        raise NodeFailedError(Failure(facts, storable(scope.error)))
    return Step() if scope.discarded else step


def failure_of(error: Exception, node: str, function: int | None) -> Failure:
    if isinstance(error, QuaylineError):
        return Failure.of(error, node, function)
    if not isinstance(error, ScriptError):
        return Failure(Facts(kind=FailureKind.MEMORY, node=node, function=function))
    line, column = error.position or (None, None)
    facts = Facts(
        kind=FailureKind.MEMORY if error.out_of_memory else FailureKind.SCRIPT,
        node=node,
        function=function,
        line=line,
        column=column,
        error_class=error.error_class,
    )
    return Failure(facts, storable(error.text), storable(error.stack))


def compile_node(node: Node, sandbox: Sandbox) -> CompiledNode:
    return CompiledNode(node.id, _COMPILERS[node.type](node, sandbox))


def _condition(node: ConditionNode, sandbox: Sandbox) -> Callable[[Scope, Effects], Step]:
    holds = compile_condition(node, sandbox)
    passed, failed = Step(node.pass_, True), Step(node.fail, False)
    return lambda scope, effects: passed if holds(scope, effects) else failed


def _mapping(node: MappingNode, sandbox: Sandbox) -> Callable[[Scope, Effects], Step]:
    actions = [compile_function(function, sandbox) for function in node.functions]
    onward = Step(node.next)

    def run(scope: Scope, effects: Effects) -> Step:
        for index, act in enumerate(actions):
            effects.entering(node.id, index)
            act(scope, effects)
            if scope.discarded or scope.error is not None:
                break
        return onward

    return run


def _destination(node: DestinationNode, sandbox: Sandbox) -> Callable[[Scope, Effects], Step]:
    def run(scope: Scope, effects: Effects) -> Step:
        body = scope.message.to_bytes(node.encoding)
        scope.format.limits.check_size(len(body))
        return Step(output=Output(node.id, scope.message.format.name, body))

    return run


_COMPILERS: dict[str, Callable[[Any, Sandbox], Callable[[Scope, Effects], Step]]] = {
    "condition": _condition,
    "mapping": _mapping,
    "destination": _destination,
}
