"""Sends one message at a time to a destination, and decides what each result means."""

from collections.abc import AsyncIterator, Awaitable, Sequence
from functools import partial
from typing import cast

from quayline.connections.base import AwayError
from quayline.connectors.base import (
    BatchDestination,
    BatchError,
    Delivered,
    Destination,
    GroupDestination,
    Outgoing,
    Rejected,
    Result,
    Transient,
)
from quayline.content import storable
from quayline.documents.nodes import DestinationNode
from quayline.errors import QuaylineError, UnavailableError
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.outcomes import Outcome
from quayline.runtime.channel_context import ChannelContext
from quayline.runtime.host import Host
from quayline.runtime.runners import RunnerDiedError
from quayline.scripting.scope import Context
from quayline.storage.database import StorageError
from quayline.storage.queues import Delivery, Queued

_LONGEST_RESPONSE_KEPT = 16 * 1024 * 1024


class Lane:
    def __init__(self, context: ChannelContext, node: DestinationNode) -> None:
        self.attempts = 0
        self.unsettled: tuple[Sequence[Queued], Result | Failure] | None = None
        """It was sent, but its mark has had to wait, and it must not be sent again."""
        self._context = context
        self._node = node
        self._destination: Destination | None = None
        self._head = 0

    async def close(self) -> None:
        if destination := self._destination:
            self._destination = None
            await destination.close()

    async def send(self, queued: Queued) -> None:
        self.unsettled = (queued,), await self._result_of(queued, self._attempt(queued))

    async def send_together(self, waiting: Sequence[Queued]) -> None:
        """Whatever goes wrong is counted against the first alone."""

        async def attempt() -> Result:
            messages = [await self._outgoing(queued) for queued in waiting]
            return await cast(GroupDestination, self._opened()).send_together(messages)

        result = await self._result_of(waiting[0], attempt())
        self.unsettled = waiting if isinstance(result, Delivered) else waiting[:1], result

    async def send_batch(self, ids: Sequence[int]) -> None:
        """One that cannot be written fails alone, once those before it have had their turn."""
        head, taken = await self._context.queues.output(ids[0]), list[Queued]()
        blamed = ids[0]

        async def messages() -> AsyncIterator[Outgoing]:
            for output_id in ids:
                queued = await self._context.queues.output(output_id)
                try:
                    outgoing = await self._outgoing(queued)
                except (QuaylineError, RunnerDiedError) as error:
                    if isinstance(error, UnavailableError) or not taken:
                        raise
                    return
                taken.append(queued._replace(body=b"") if taken else queued)
                yield outgoing

        async def attempt() -> Result:
            nonlocal blamed
            try:
                return await cast(BatchDestination, self._opened()).send_batch(messages())
            except BatchError as broken:
                if broken.unwritten in (None, head.id):
                    blamed = broken.blamed or blamed
                    raise broken.error from None
                del taken[ids.index(broken.unwritten) :]
                return Delivered()

        result = await self._result_of(head, attempt())
        if isinstance(result, Failure | Transient):
            taken = [next((each for each in taken if each.id == blamed), head)]
        self.unsettled = taken, result

    def forget(self, output_id: int) -> None:
        """It has left the queue some other way."""
        if self.unsettled:
            left = [each for each in self.unsettled[0] if each.id != output_id]
            self.unsettled = (left, self.unsettled[1]) if left else None
        if output_id == self._head:
            self.attempts = 0

    async def judge(self, host: Host | None) -> Delivery:
        """What to store of the unsettled message. Raises `AwayError` to have it sent again.

        With a host, the response script has the last word on whatever the receiver answered.
        """
        assert self.unsettled
        queued, result = self.unsettled[0][0], self.unsettled[1]
        if isinstance(result, Failure):
            return Delivery(failure=result)
        if isinstance(result, Transient):
            return await self._again(queued, Delivery(), result)
        response, outcome = result.response[:_LONGEST_RESPONSE_KEPT], None
        if host:
            incoming = await self._context.queues.incoming(queued.message_id)
            outcome = await host.run_aside("run_response", incoming, queued.output, result.response)
            if overruled := await self._overruled(queued, response, outcome):
                return overruled
        if isinstance(result, Delivered):
            return Delivery(response, None, outcome)
        rejection = Delivery(response, self._failure(result), outcome)
        if self._node.retry.covers(result):
            return await self._again(
                queued, rejection, Transient("the receiver rejected it for now")
            )
        return rejection

    async def _overruled(
        self, queued: Queued, response: bytes, outcome: Outcome
    ) -> Delivery | None:
        if outcome.resend:
            why = Transient("the response script asked for a resend")
            return await self._again(queued, Delivery(response, None, outcome), why)
        if outcome.failures or outcome.discarded_by:
            return Delivery(response, next(iter(outcome.failures), None), outcome)
        return None

    async def _again(self, queued: Queued, delivery: Delivery, why: Transient) -> Delivery:
        most = self._node.retry.max_attempts
        if most and self.attempts >= most:
            facts = Facts(kind=FailureKind.UNDELIVERED, node=self._node.id)
            return delivery._replace(failure=delivery.failure or Failure(facts, why.cause))
        if delivery.response or delivery.outcome:
            await self._context.queues.keep_response(queued, delivery, self.attempts)
            self._context.wake()
        self.unsettled = None
        away = AwayError(why.cause)
        away.retry_after = why.retry_after
        raise away

    async def _attempt(self, queued: Queued) -> Result:
        return await self._opened().send(await self._outgoing(queued))

    def _opened(self) -> Destination:
        if self._destination is None:
            self._destination = self._node.connector.open(self._context)
        return self._destination

    async def _result_of(self, queued: Queued, sending: Awaitable[Result]) -> Result | Failure:
        self.attempts = self.attempts + 1 if queued.id == self._head else 1
        self._head = queued.id
        try:
            return await sending
        except StorageError:
            raise
        except UnavailableError as error:
            return Transient(error.cause, getattr(error, "retry_after", None))
        except QuaylineError as error:
            return Failure.of(error, self._node.id)
        except RunnerDiedError as death:
            return death.failure

    def _failure(self, rejection: Rejected) -> Failure:
        facts = Facts(
            kind=FailureKind.REJECTED,
            node=self._node.id,
            ack_code=rejection.ack_code,
            error_code=rejection.error_code,
            error_field=rejection.error_field,
            http_status=rejection.http_status,
            sql_state=rejection.sql_state,
        )
        return Failure(facts, storable(rejection.response.decode(errors="replace")))

    async def _outgoing(self, queued: Queued) -> Outgoing:
        context, node = self._context, self._node
        tags = context.plan.connector_tags.get(node.id)
        values = dict(Context.of(queued.context).tags or ()) if tags else {}
        # A deploy that mends a path also mends the messages that wait, whose tags may be new.
        if tags and (new := [tag for tag in tags if tag.name not in values]):
            incoming = await context.queues.incoming(queued.message_id)
            with context.host() as host:
                values |= await host.run("tag_values", incoming, queued.output, new)
        return Outgoing(
            queued.body,
            context.plan.format_named(queued.format, node.encoding),
            queued.id,
            partial(context.tag_value, queued.message_id, values),
            node.id,
            queued.message_id,
            queued.queued_at,
        )
