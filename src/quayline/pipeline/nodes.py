"""`run_node`: one node on one message."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from quayline.content import storable
from quayline.documents.nodes import ConditionNode, DestinationNode, MappingNode, Node
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.conditions import compile_condition
from quayline.pipeline.failures import Facts, Failure, FailureKind, NodeFailedError
from quayline.pipeline.functions import compile_function
from quayline.pipeline.outcomes import Output
from quayline.pipeline.plan import Plan
from quayline.scripting.effects import Effects
from quayline.scripting.sandbox import Sandbox, ScriptError
from quayline.scripting.scope import Context, Scope
from quayline.scripting.tag_values import resolver


class Step(NamedTuple):
    next: tuple[str, ...] = ()
    condition_met: bool | None = None
    output: Output | None = None


Run = Callable[[Scope, Effects], Step]


@dataclass(frozen=True, slots=True)
class CompiledNode:
    id: str
    run: Run


def run_node(node: CompiledNode, scope: Scope, effects: Effects) -> Step:
    """A discarded message has no next nodes.

    Raises `NodeFailedError`, or `UnavailableError` if the message must wait. A node that breaks
    off leaves no change behind, so that resubmitting its message doubles nothing.
    """
    effects.entering(node.id)
    before = len(effects.changes)
    try:
        step = node.run(scope, effects)
    except UnavailableError as error:
        raise error.within(node.id) from None
    except (ScriptError, QuaylineError, MemoryError) as error:
        effects.keep_only(before)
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
    facts = Facts(kind=FailureKind.SCRIPT, node=node, function=function)
    if error.out_of_memory:
        facts = replace(facts, kind=FailureKind.MEMORY)
    elif error.origin:
        known = Failure.of(error.origin, node, function).facts
        facts = known if known.kind in (FailureKind.LOOKUP, FailureKind.LIMIT) else facts
    line, column = error.position or (None, None)
    facts = replace(facts, line=line, column=column, error_class=error.error_class)
    return Failure(facts, storable(error.text), storable(error.stack))


def compile_node(node: Node, plan: Plan, sandbox: Sandbox) -> CompiledNode:
    return CompiledNode(node.id, _COMPILERS[node.type](node, plan, sandbox))


def _condition(node: ConditionNode, plan: Plan, sandbox: Sandbox) -> Run:
    holds = compile_condition(node, sandbox)
    passed, failed = Step(node.pass_, True), Step(node.fail, False)
    return lambda scope, effects: passed if holds(scope, effects) else failed


def _mapping(node: MappingNode, plan: Plan, sandbox: Sandbox) -> Run:
    actions = [compile_function(function, sandbox) for function in node.functions]
    onward = Step(node.next)

    def run(scope: Scope, effects: Effects) -> Step:
        scope.can_spawn = True
        for index, act in enumerate(actions):
            effects.entering(node.id, index)
            act(scope, effects)
            if scope.discarded or scope.error is not None:
                break
        scope.can_spawn = False
        return onward

    return run


def _destination(node: DestinationNode, plan: Plan, sandbox: Sandbox) -> Run:
    tags = plan.connector_tags.get(node.id, ())

    def run(scope: Scope, effects: Effects) -> Step:
        body, context = scope.message.to_bytes(node.encoding), ""
        plan.limits.check_size(len(body))
        if tags or scope.cache or scope.root:
            resolve = resolver(scope, effects)
            values = {tag.name: resolve(tag) for tag in tags}
            context = Context(cache=scope.cache, root=scope.root, tags=values).to_json()
        return Step(output=Output(node.id, plan.name_of(scope.message.format), context, body))

    return run


_COMPILERS: dict[str, Callable[[Any, Plan, Sandbox], Run]] = {
    "condition": _condition,
    "mapping": _mapping,
    "destination": _destination,
}
