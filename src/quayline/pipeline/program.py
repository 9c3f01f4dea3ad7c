"""A compiled channel, which takes a message through its graph."""

from quayline.documents.nodes import SOURCE, MappingNode
from quayline.errors import InvalidError, QuaylineError
from quayline.pipeline.failures import Failure, NodeFailedError
from quayline.pipeline.nodes import compile_node, run_node
from quayline.pipeline.outcomes import Incoming, Outcome, Output
from quayline.pipeline.plan import Plan
from quayline.scripting.effects import Effects
from quayline.scripting.sandbox import Sandbox
from quayline.scripting.scope import Context, Scope


class Program:
    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.sandbox = Sandbox(plan)
        nodes = plan.channel.nodes
        self.nodes = {node.id: compile_node(node, plan, self.sandbox) for node in nodes}
        self.onward = {node.id: node.next for node in nodes if isinstance(node, MappingNode)}
        self.onward[SOURCE] = plan.channel.source.next

    def scope_of(self, incoming: Incoming, context: Context) -> Scope:
        plan, body = self.plan, incoming.body
        own = plan.format_named(context.format) if context.format else plan.format
        cache = dict(context.cache or ())
        return Scope(
            incoming.id, own, body, own.parse(body), incoming.metadata, cache, context.root
        )

    def begin(self, incoming: Incoming, effects: Effects) -> tuple[Scope, tuple[str, ...]]:
        """The parsed message, and its first nodes. Raises `NodeFailedError`."""
        context = Context.of(incoming.context)
        effects.entering(context.after or SOURCE, parsing=True)
        try:
            if effects.node not in self.onward:
                raise InvalidError("the mapping that spawned this message is gone")
            return self.scope_of(incoming, context), self.onward[effects.node]
        except QuaylineError as error:
            raise NodeFailedError(Failure.of(error, effects.node)) from None

    def run_message(self, incoming: Incoming, effects: Effects) -> Outcome:
        """Depth first, in the order listed. A failure ends its own branch only."""
        if incoming.context and Context.of(incoming.context).discarded:
            return Outcome(incoming.id, [SOURCE], discarded_by=SOURCE)
        try:
            scope, first = self.begin(incoming, effects)
        except NodeFailedError as error:
            return Outcome(incoming.id, [effects.node], failures=[error.failure])
        path = [effects.node]
        outputs: list[Output] = []
        failures: list[Failure] = []
        # Each entry is a scope and the nodes that still have to get it, last first.
        splits = [(scope, [*first[::-1]])]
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
        return Outcome(
            incoming.id, path, outputs, failures, discarded_by, effects.log_lines, effects.changes
        )
