"""A compiled channel, which takes a message through its graph."""

from quayline.documents.nodes import SOURCE
from quayline.errors import QuaylineError
from quayline.pipeline.effects import RecordedEffects
from quayline.pipeline.failures import Failure, NodeFailedError
from quayline.pipeline.nodes import compile_node, run_node
from quayline.pipeline.outcomes import Incoming, Outcome, Output
from quayline.pipeline.plan import Plan
from quayline.scripting.sandbox import Sandbox
from quayline.scripting.scope import Scope


class Program:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        sandbox = Sandbox(plan.limits)
        self.nodes = {node.id: compile_node(node, sandbox) for node in plan.channel.nodes}

    def run_source(self, incoming: Incoming, effects: RecordedEffects) -> Scope:
        """Raises `NodeFailedError`."""
        effects.entering(SOURCE)
        message_format = self.plan.format
        try:
            message = message_format.parse(incoming.body)
        except QuaylineError as error:
            raise NodeFailedError(Failure.of(error, SOURCE)) from None
        return Scope(incoming.id, message_format, incoming.body, message)

    def run_message(self, incoming: Incoming, effects: RecordedEffects) -> Outcome:
        """Depth first, in the order listed. A failure ends its own branch only."""
        path: list[str] = [SOURCE]
        outputs: list[Output] = []
        failures: list[Failure] = []
        # Each entry is a scope and the nodes that still have to get it, last first.
        splits: list[tuple[Scope, list[str]]] = []
        try:
            splits.append(
                (self.run_source(incoming, effects), [*self.plan.channel.source.next[::-1]])
            )
        except NodeFailedError as error:
            failures.append(error.failure)
        while splits:
            scope, waiting = splits[-1]
            if not waiting:
                splits.pop()
                continue
            path.append(waiting.pop())
            own = scope.branch() if waiting else scope
            try:
                step = run_node(self.nodes[path[-1]], own, effects)
            except NodeFailedError as error:
                failures.append(error.failure)
                continue
            if step.output:
                outputs.append(step.output)
            if step.next:
                splits.append((own, [*step.next[::-1]]))
        discarded_by = None if outputs or failures else path[-1]
        return Outcome(incoming.id, path, outputs, failures, discarded_by, effects.log_lines)
