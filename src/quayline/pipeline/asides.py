"""The scripts that run outside the graph: preprocessor, reply, response and scheduled scripts."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from quayline.connectors.base import Receipt
from quayline.documents.nodes import SOURCE
from quayline.errors import ParseError, QuaylineError
from quayline.expressions.tags import Tag
from quayline.formats import Message
from quayline.pipeline.failures import Failure, NodeFailedError
from quayline.pipeline.intake import Intake, Member, failed, joined, receipt_for, take_in
from quayline.pipeline.nodes import CompiledNode, Step, run_node
from quayline.pipeline.outcomes import Incoming, Outcome, Output
from quayline.pipeline.program import Program
from quayline.scripting.call import ResendError
from quayline.scripting.changes import Reply
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Context, Scope
from quayline.scripting.script import Role
from quayline.scripting.tag_values import resolver


def preprocess(
    program: Program, effects: Effects, frame: bytes, metadata: str
) -> tuple[bytes, str, Outcome]:
    """The bytes to parse, their context, and what else came of the script."""
    scope = Scope.without_message(program.plan.format, metadata)
    text = program.plan.channel.source.preprocessor or ""
    body, outcome = _run(program, effects, SOURCE, text, "preprocessor", lambda: (scope, frame))
    return body, _context_of(scope), outcome


def run_scheduled(program: Program, effects: Effects, script_id: str, text: str) -> Outcome:
    scope = Scope.without_message(program.plan.format)
    return _run(program, effects, script_id, text, "node", lambda: (scope, None))[1]


def take_in_with_scripts(
    program: Program, begin: Callable[[], Effects], frame: bytes, metadata: str, replying: bool
) -> Intake:
    """`begin` gives each script's effects. Nothing has an id yet, as nothing is stored."""
    source, own = program.plan.channel.source, program.plan.format
    body, context, outcome = frame, "", None
    if source.preprocessor is not None:
        body, context, outcome = preprocess(program, begin(), frame, metadata)
        if outcome.failures:
            return failed(own, frame, outcome.failures[0])._replace(outcome=outcome)
        if outcome.discarded_by:
            receipt = receipt_for(own, frame, None, None)
            return Intake([Member(frame, None, context)], receipt, outcome)
    begin().entering(SOURCE, parsing=True)
    members, receipt, _ = take_in(own, body)
    members = [member._replace(context=context) for member in members]
    if replying and source.reply_script is not None and not all(each.failure for each in members):
        answered = [_answered(program, begin(), member, metadata) for member in members]
        members, receipt = [each for each, _ in answered], joined([each for _, each in answered])
    return Intake(members, receipt, outcome)


def _answered(
    program: Program, effects: Effects, member: Member, metadata: str
) -> tuple[Member, Receipt]:
    own = program.plan.format
    if member.failure:
        return member, receipt_for(own, member.body, None, member.failure)
    effects.entering(SOURCE, parsing=True)
    scope = program.scope_of(Incoming(0, metadata, "", member.body), Context.of(member.context))
    text = program.plan.channel.source.reply_script or ""
    body, outcome = _run(program, effects, SOURCE, text, "reply", lambda: (scope, None))
    if body is not None:
        effects.changes.append(Reply(body))
    failure = next(iter(outcome.failures), None)
    answered = Member(member.body, failure, _context_of(scope), outcome)
    return answered, receipt_for(own, member.body, outcome.reply, failure)


def _context_of(scope: Scope) -> str:
    return Context(cache=scope.cache, discarded=scope.discarded and scope.error is None).to_json()


def run_response(
    program: Program, effects: Effects, incoming: Incoming, output: Output, response: bytes
) -> Outcome:
    node = program.plan.channel.destinations[output.node]

    def begin() -> tuple[Scope, Message]:
        scope, plan = _as_sent(program, incoming, output), program.plan
        if node.response_format:
            return scope, plan.format_named(node.response_format).parse(response)
        with suppress(ParseError):
            return scope, scope.message.format.parse(response)
        return scope, plan.format_named("text").parse(response)

    return _run(program, effects, node.id, node.response_script or "", "response", begin)[1]


def tag_values(
    program: Program, effects: Effects, incoming: Incoming, output: Output, tags: Sequence[Tag]
) -> dict[str, str]:
    """For tags that a deploy added to a connector after the message was queued."""
    effects.entering(output.node, parsing=True)
    resolve = resolver(_as_sent(program, incoming, output), effects)
    return {tag.name: resolve(tag) for tag in tags}


def _as_sent(program: Program, incoming: Incoming, output: Output) -> Scope:
    context = Context.of(incoming.context)._replace(cache=Context.of(output.context).cache)
    scope = program.scope_of(incoming, context)
    encoding = program.plan.channel.destinations[output.node].encoding
    scope.message = program.plan.format_named(output.format, encoding).parse(output.body)
    return scope


def _run(
    program: Program,
    effects: Effects,
    node: str,
    text: str,
    role: Role,
    begin: Callable[[], tuple[Scope, Any]],
) -> tuple[Any, Outcome]:
    """The script's result and outcome. It runs as a node, so that it fails as one does."""
    result, resend, failures, discarded = None, False, [], False

    def run(scope: Scope, effects: Effects) -> Step:
        nonlocal result, resend
        try:
            result = program.sandbox.run(program.sandbox.script(text, role), scope, effects, given)
        except ResendError:
            resend = True
        return Step()

    effects.entering(node, parsing=True)
    try:
        scope, given = begin()
    except QuaylineError as error:
        return None, Outcome(0, failures=[Failure.of(error, node)])
    try:
        run_node(CompiledNode(node, run), scope, effects)
        discarded = scope.discarded
    except NodeFailedError as error:
        failures = [error.failure]
    return result, Outcome(
        scope.message_id,
        failures=failures,
        discarded_by=node if discarded else None,
        log=effects.log_lines,
        changes=effects.changes,
        resend=resend,
    )
