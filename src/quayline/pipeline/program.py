"""A compiled channel, which takes a message through its graph."""

from functools import cache

from quayline.documents.nodes import SOURCE, MappingNode
from quayline.errors import InvalidError, QuaylineError
from quayline.pipeline.failures import Failure, NodeFailedError
from quayline.pipeline.nodes import compile_node, run_node
from quayline.pipeline.order_keys import order_key
from quayline.pipeline.outcomes import Incoming, Outcome, Output
from quayline.pipeline.plan import Plan
from quayline.records import Records
from quayline.scripting.changes import starts_afresh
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
        self._leading_to = cache(self._find_leading_to)
        self.onward[SOURCE] = plan.channel.source.next

    def scope_of(self, incoming: Incoming, context: Context) -> Scope:
        plan, body = self.plan, incoming.body
        own = plan.format_named(context.format) if context.format else plan.format
        kept = dict(context.cache or ())
        return Scope(
            incoming.id,
            own,
            body,
            own.parse(body),
            incoming.metadata,
            kept,
            context.root,
            context.only,
        )

    def begin(
        self, incoming: Incoming, context: Context, effects: Effects
    ) -> tuple[Scope, tuple[str, ...]]:
        """The parsed message, and its first nodes. Raises `NodeFailedError`."""
        effects.entering(context.after or SOURCE, parsing=True)
        try:
            if effects.node not in self.onward:
                raise InvalidError("the mapping that spawned this message is gone")
            return self.scope_of(incoming, context), self.onward[effects.node]
        except QuaylineError as error:
            raise NodeFailedError(Failure.of(error, effects.node)) from None

    def run_message(self, incoming: Incoming, effects: Effects) -> Outcome:
        """Depth first, in the order listed. A failure ends its own branch only."""
        if (context := Context.of(incoming.context)).discarded:
            return Outcome(incoming.id, [SOURCE], discarded_by=SOURCE)
        try:
            scope, first = self.begin(incoming, context, effects)
        except NodeFailedError as error:
            return Outcome(incoming.id, [effects.node], failures=[error.failure])
        path, root, only = [effects.node], scope.root, scope.only
        key_path = self.plan.channel.order_key
        key = order_key(key_path, scope.message) if key_path else 0
        outputs: list[Output] = []
        failures: list[Failure] = []
        # Each entry is a scope and the nodes that still have to get it, last first.
        splits = [(scope, [*first[::-1]])]
        while splits:
            scope, waiting = splits[-1]
            if not waiting:
                splits.pop()
                continue
            if only and waiting[-1] not in self._leading_to(tuple(only)):
                waiting.pop()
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
        changes = effects.changes or ()  # most messages have none, and this crosses quicker
        if only:  # a backfill must not feed other channels, or this one's source, a second time
            changes = Records(each for each in changes if not starts_afresh(each))
        log = effects.log_lines
        return Outcome(
            incoming.id, path, outputs, failures, discarded_by, log, changes, False, root, key
        )

    def _find_leading_to(self, destinations: tuple[str, ...]) -> set[str]:
        links = {
            node.id: {each for key in ("next", "pass_", "fail") for each in getattr(node, key, ())}
            for node in self.plan.channel.nodes
        }
        found = set(destinations)
        while more := {name for name, onward in links.items() if onward & found} - found:
            found |= more
        return found
