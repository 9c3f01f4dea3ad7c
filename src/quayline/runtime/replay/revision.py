"""One side of a replay: runs a revision as a live channel would, and keeps what it would do."""

from collections.abc import Callable, Iterator

from quayline import clock
from quayline.documents.nodes import SOURCE
from quayline.errors import UnavailableError
from quayline.pipeline.asides import run_scheduled, take_in_with_scripts
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.intake import Member
from quayline.pipeline.outcomes import Incoming, Output
from quayline.pipeline.passage import passage
from quayline.pipeline.plan import Plan
from quayline.pipeline.program import Program
from quayline.runtime.replay.comparing import REPLY, Result
from quayline.runtime.replay.permission import NotComparedError
from quayline.runtime.replay.worlds import ReplayWorld
from quayline.scripting.changes import CacheWrite, HandOver, NewMessage, Reply
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Context
from quayline.storage.stored_messages import Received

Mark = Callable[[str, int | None, bool], None]

_MESSAGES_OF_OUTPUT = 8
"""What one message sends may be as large as this many of the largest messages."""


class Revision:
    def __init__(self, plan: Plan, world: ReplayWorld, mark: Mark) -> None:
        self.world = world
        self.reached: set[str] = set()
        self._plan = plan
        self._program = Program(plan)
        self._mark = mark
        self._effects: Effects | None = None
        self._result = Result()

    def start(self, moment: float) -> bool:
        """Runs the beforeStart scripts, and gives whether they all succeeded."""
        try:
            with clock.fixed(moment, "start"):
                return not any(
                    run_scheduled(self._program, self._begin(), each.id, each.script).failures
                    for each in self._plan.channel.scheduled("beforeStart")
                )
        except UnavailableError:
            return False
        finally:
            self._take_result()

    def results(self, stored: Received) -> Iterator[Result | UnavailableError]:
        """One for each message in it. What its preprocessor does counts towards the first."""
        try:
            members = self._members(stored)
        except UnavailableError as error:
            self._take_result()
            yield error
            return
        for number, member in enumerate(members, stored.id):
            try:
                if member.failure:
                    self._result.failures.append(member.failure)
                else:
                    with clock.fixed(stored.received_at, str(number)):
                        self._run(Incoming(number, stored.metadata, member.context, member.body))
            except UnavailableError as error:
                self._take_result()
                yield error
            else:
                yield self._take_result()

    def _members(self, stored: Received) -> list[Member]:
        source = self._plan.channel.source
        if stored.is_edited or Context.of(stored.context).format:
            return [Member(stored.body, None, stored.context)]  # these never pass the source
        if stored.is_member and source.preprocessor is not None:
            return [Member(stored.body, None, stored.context)]  # its frame has been pruned
        if source.preprocessor is None and source.reply_script is None and not stored.is_frame:
            return [Member(stored.body)]
        with clock.fixed(stored.received_at, f"frame {stored.id}"):
            frame, metadata = stored.body, stored.metadata
            return take_in_with_scripts(self._program, self._begin, frame, metadata, True).members

    def _run(self, incoming: Incoming) -> None:
        result, room = self._result, _MESSAGES_OF_OUTPUT * self._plan.limits.message_bytes
        try:
            for outcome in passage(self._program, self._begin, incoming):
                result.path = result.path or " ".join(outcome.path)
                result.failures += outcome.failures
                self.reached.update(outcome.path)
                for output in outcome.outputs:
                    result.send(output)
                    room -= len(output.body)
                if room < 0:
                    raise NotComparedError("the outputs are too large to compare")
        except UnavailableError:
            raise
        except Exception as error:
            node = self._effects.node if self._effects else SOURCE
            result.failures.append(Failure(Facts(kind=FailureKind.CRASH, node=node), repr(error)))

    def _begin(self) -> Effects:
        self._note_changes()
        self._effects = Effects(self._plan, self.world, self._watch)
        return self._effects

    def _watch(self, node: str, function: int | None, is_parsing: bool) -> None:
        self.world.seconds_to_wait = self._plan.limits.script_wait_seconds
        self._mark(node, function, is_parsing)

    def _note_changes(self) -> None:
        own, send = self._plan.format.name, self._result.send
        for change in self._effects.changes if self._effects else ():
            match change:
                case CacheWrite(key, value):
                    self.world.written.channel[key] = value
                case HandOver(channel_id, format_name, body):
                    send(Output(f"the channel {channel_id}", format_name, "", body))
                case NewMessage(body, _, context, None):
                    send(Output("its own source", Context.of(context).format or own, "", body))
                case Reply(body, status, content_type):
                    tags = {"status": str(status or ""), "media type": content_type or ""}
                    send(Output(REPLY, own, Context(tags=tags).to_json(), body))
        self._effects = None

    def _take_result(self) -> Result:
        self._note_changes()
        result, self._result = self._result, Result()
        written = self.world.written
        if written.channel:
            lines = (f"{key} = {value}" for key, value in written.channel.items())
            result.writes["the channel cache"] = sorted(lines)
        if written.shared:
            lines = (f"{'/'.join(key)} = {value}" for key, (value, _) in written.shared.items())
            result.writes["the shared cache"] = sorted(lines)
        if self.world.held_back:
            result.writes["a database or a file"] = self.world.held_back
        return result
