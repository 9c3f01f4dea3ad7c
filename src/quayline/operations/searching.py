"""What the operations on stored messages share: the search's arguments, and patients' hashes."""

import hmac
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Annotated

from annotated_types import Len, MaxLen

from quayline.declarations import Checked
from quayline.documents.rules import Rule
from quayline.errors import InvalidError, NotFoundError, PathError
from quayline.expressions.zones import local_zone
from quayline.operations.call import Call, OnChannel
from quayline.operations.engine import Engine
from quayline.pipeline.failures import FailureKind
from quayline.pipeline.plan import Plan
from quayline.runtime.search import ChannelSearch
from quayline.runtime.search_jobs import Criteria, Glimpse
from quayline.storage.stored_messages import Filter, Queue


def moment_of(text: str | None) -> float | None:
    if text is None:
        return None
    try:
        moment = datetime.fromisoformat(text.strip())
        return (moment if moment.tzinfo else moment.replace(tzinfo=local_zone())).timestamp()
    except (ValueError, OverflowError):
        remedy = "write it like 2026-03-14 or 2026-03-14T10:15:00Z"
        raise InvalidError("this is not a time", remedy=remedy, data=text) from None


def time_text(moment: float) -> str:
    return datetime.fromtimestamp(moment, UTC).isoformat(timespec="milliseconds")


def number_of(message_id: str) -> int:
    if not (message_id.isascii() and message_id.isdigit() and len(message_id) < 18):
        raise InvalidError("this is not a message id", remedy="give its number", data=message_id)
    return int(message_id)


Moment = Annotated[str, Checked(moment_of)]
MessageId = Annotated[str, Checked(number_of)]
Words = Annotated[str, Len(1, 1000)]


@dataclass(frozen=True, kw_only=True)
class Searching(OnChannel):
    from_: Moment | None = None
    """Received at or after this, in ISO 8601."""
    to: Moment | None = None
    """Received before this."""
    error_kind: FailureKind | None = None
    error_node: str | None = None
    node_conditions: Annotated[tuple[Rule, ...], MaxLen(20)] = field(default=(), repr=False)
    """Rules on the message as received. This and the next four need the content switch on."""
    error_text: Words | None = field(default=None, repr=False)
    patient: Words | None = field(default=None, repr=False)
    """A patient's id."""
    value: Words | None = field(default=None, repr=False)
    """The value of any of the channel's searchFields."""
    text: Words | None = field(default=None, repr=False)
    """Anywhere in the message."""

    def locate(self, call: Call) -> None:
        super().locate(call)
        self.require_allowed(call)
        if self.patient:
            call.ids["patients"] = patient_hashes(call.engine, [self.patient])

    def require_allowed(self, call: Call) -> None:
        if self.node_conditions or self.error_text or self.patient or self.value or self.text:
            call.gate.require_open("what such a search finds", "search by queue, time or id")

    def filter(self, queue: Queue | None, *, arrivals_only: bool = False) -> Filter:
        return Filter(
            queue=queue,
            since=moment_of(self.from_),
            until=moment_of(self.to),
            error_kind=self.error_kind and self.error_kind.value,
            error_node=self.error_node,
            error_text=self.error_text,
            arrivals_only=arrivals_only,
        )

    def criteria(self, plan: Plan) -> Criteria:
        for index, rule in enumerate(self.node_conditions):
            try:
                plan.format.check_path(rule.path)
            except PathError as error:
                raise error.within(f"nodeConditions[{index}].path") from None
        channel, values = plan.channel, []
        for key, paths, given in (
            ("patientField", [channel.patient_path] if channel.patient_path else [], self.patient),
            ("searchFields", channel.indexed_paths, self.value),
        ):
            if given and not paths:
                raise InvalidError(
                    f"the channel has no {key}", remedy="deploy it with one, or search its text"
                )
            values += [(paths, given)] if given else []
        return Criteria(rules=self.node_conditions, text=self.text, values=values)


@asynccontextmanager
async def messages_of(call: Call, channel_id: str) -> AsyncIterator[ChannelSearch]:
    """They are read by the deployed revision's format."""
    engine = call.engine
    call.find("channel", channel_id)
    deployment = engine.configuration.objects.deployment(channel_id)
    if deployment is None or not engine.searches.has_messages(channel_id):
        raise NotFoundError("the channel has no messages yet", remedy="deploy it first")
    async with engine.searches.of(engine.plan_of(deployment)) as search:
        yield search


def about_glimpses(call: Call, channel_id: str, glimpses: Mapping[int, Glimpse]) -> dict[str, str]:
    """For the audit log, should any of these messages' content leave."""
    patients = (one for each in glimpses.values() for one in each.patients)
    return {
        "channelId": channel_id,
        "messageIds": " ".join(map(str, glimpses)),
        "patients": patient_hashes(call.engine, patients),
    }


def patient_hashes(engine: Engine, patients: Iterable[str]) -> str:
    """For the audit log, which can then say who saw a patient without naming any."""
    key = engine.keys.derive("patients")
    spelled = (each.strip().casefold().encode(errors="replace") for each in patients)
    return " ".join(sorted({hmac.digest(key, each, "sha256")[:12].hex() for each in spelled}))
