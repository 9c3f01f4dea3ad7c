"""Names the message that a person is looking at, wherever it is, and fetches it for a runner."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Annotated, Any, Literal, TypeVar, cast

from annotated_types import MaxLen

from quayline.content import Content
from quayline.declarations import Declared
from quayline.errors import InvalidError, LimitError
from quayline.formats import FORMATS, Format
from quayline.operations.call import Arguments, Call
from quayline.operations.messages import GetMessageContent, stored_content
from quayline.operations.samples import body_of, find_sample
from quayline.operations.searching import MessageId, messages_of
from quayline.runtime.runners import RunnerDiedError
from quayline.runtime.specimens import NodeEdit, Specimen

T = TypeVar("T")

_SECONDS_FOR_JOB = 30

Edits = Annotated[tuple[NodeEdit, ...], MaxLen(1000)]


@dataclass(frozen=True, kw_only=True)
class Viewed(Declared):
    """A sample, a stored message or some text."""

    sample_id: str | None = None
    message_id: MessageId | None = None
    which: Literal["source", "edited", "message", "response"] = "source"
    """Of a stored message: as received, as last corrected, as sent, or the receiver's response."""
    node_id: str | None = None
    """Which destination's."""
    text: str | None = field(default=None, repr=False)
    """The message itself: text, Base64 or DICOM JSON, as a sample of its format is written."""
    format: str | None = None
    """Of text. By default the channel's."""
    edits: Edits = field(default=(), repr=False)
    """Changes to try on it. They are not stored."""

    def __post_init__(self) -> None:
        if [self.sample_id, self.message_id, self.text].count(None) != 2:
            raise InvalidError("give one of sampleId, messageId and text")


@dataclass(frozen=True, kw_only=True)
class Viewing(Arguments):
    channel_id: str | None = None
    """Text can do without one."""

    def locate(self, call: Call) -> None:
        if self.channel_id is not None:
            call.find("channel", self.channel_id)


async def fetch(call: Call, channel_id: str | None, viewed: Viewed) -> Content[Specimen]:
    if viewed.text is not None:
        own = _format_of_text(call, channel_id, viewed.format)
        found = Content(Specimen(own, viewed.text), "supplied", dict(call.ids))
    elif channel_id is None:
        raise InvalidError("say which channel it belongs to", place="channelId")
    elif viewed.sample_id is not None:
        found = await _sample(call, channel_id, viewed.sample_id)
    else:
        found = await _stored(call, channel_id, viewed)
    return found.map(lambda each: replace(each, edits=viewed.edits))


async def examine(
    call: Call, job: Callable[..., T], specimen: Content[Specimen], *arguments: Any
) -> Content[T]:
    result = await compute(call, job, specimen.reveal(), *arguments)
    return specimen.map(lambda _: result)


async def examine_both(
    call: Call, job: Callable[..., T], first: Content[Specimen], second: Content[Specimen]
) -> Content[T]:
    result = await examine(call, job, first, second.reveal())
    # The gate unwraps both layers, and so the audit log names both messages.
    return cast("Content[T]", second.map(lambda _: result))


async def to_store(call: Call, job: Callable[[Specimen], T], specimen: Content[Specimen]) -> T:
    """For a result that goes back into storage, and to no client."""
    return await compute(call, job, specimen.reveal())


async def compute(call: Call, job: Callable[..., T], *arguments: Any) -> T:
    try:
        work = (_SECONDS_FOR_JOB, job, *arguments)
        result: T = await call.engine.runners.call(None, "compute", *work)
    except RunnerDiedError:
        cause = f"reading the message took more than {_SECONDS_FOR_JOB} seconds"
        raise LimitError(cause, remedy="ask for less at a time") from None
    return result


def _format_of_text(call: Call, channel_id: str | None, name: str | None) -> Format[Any]:
    if channel_id is None:
        return FORMATS[name or "hl7"](None, call.engine.settings.limits)
    plan = call.engine.plan_of(call.find("channel", channel_id))
    return plan.format_named(name or plan.format.name)


async def _sample(call: Call, channel_id: str, sample_id: str) -> Content[Specimen]:
    sample, channel = find_sample(call, channel_id, sample_id), call.find("channel", channel_id)
    own = call.engine.plan_of(channel).format_named(sample.format)
    body = await body_of(call, channel, sample)
    return body.map(lambda data: Specimen(own, data.decode() if sample.is_text else data))


async def _stored(call: Call, channel_id: str, viewed: Viewed) -> Content[Specimen]:
    asked = GetMessageContent(
        channel_id=channel_id,
        message_id=viewed.message_id or "",
        which="source" if viewed.which == "edited" else viewed.which,
        node_id=viewed.node_id,
    )
    async with messages_of(call, channel_id) as search:
        about = await asked.about(call, search)
        _, own, data = await search.read(stored_content, search, asked)
        if viewed.which == "edited":
            [latest] = await search.read(search.stored.bodies, [int(asked.message_id)])
            data = latest.body or data
    return Content(Specimen(own, data), viewed.which, about)
