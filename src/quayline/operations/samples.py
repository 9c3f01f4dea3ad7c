"""Lists, reads, adds and deletes a channel's samples."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Annotated

from quayline.access.callers import Access, Right
from quayline.content import Content
from quayline.declarations import Checked, Declared
from quayline.documents.base import Description, Json
from quayline.documents.sample import Checks, FormatName, checks_in
from quayline.errors import InvalidError, NotFoundError, QuaylineError
from quayline.operations import sample_bodies, saving
from quayline.operations.call import Call, OnChannel, require_current, view_of
from quayline.operations.declare import Effect, operation
from quayline.operations.paging import Paged, Part, count_parts, part_of
from quayline.operations.searching import patient_hashes
from quayline.pipeline.plan import Plan
from quayline.storage.objects import Saved
from quayline.storage.samples import StoredSample, new_sample_id
from quayline.validation import validate


def find_sample(call: Call, channel_id: str, sample_id: str) -> StoredSample:
    call.find("channel", channel_id)
    for sample in call.engine.configuration.samples.of(channel_id):
        if sample.id == sample_id:
            call.ids["sampleId"] = sample.id
            return sample
    remedy = "see " + call.words("list_samples", "quayline sample list")
    raise NotFoundError("the channel has no such sample", remedy=remedy, data=sample_id)


def require_readable(call: Call, sample: StoredSample) -> None:
    remedy = "use push_sample to add an invented message of your own"
    call.gate.require_open("this sample", remedy, from_assistant=sample.origin == "mcp")


async def body_of(call: Call, channel: Saved, sample: StoredSample) -> Content[bytes]:
    body = call.engine.configuration.samples.body(sample)
    with suppress(QuaylineError):  # the channel need not pass its checks
        return await noting_patients(call, call.engine.plan_of(channel), sample, body)
    return body


async def noting_patients(
    call: Call, plan: Plan, sample: StoredSample, body: Content[bytes]
) -> Content[bytes]:
    """A person's sample may be a real message, so the audit log learns of its patients."""

    def patients(data: bytes) -> dict[str, str]:
        own, path = plan.format, plan.channel.patient_path or ""
        found = own.read_all(own.from_sample(data.decode()) if sample.is_text else data, path)
        return {"patients": patient_hashes(call.engine, filter(str.strip, found))}

    with suppress(QuaylineError):  # a sample need not parse
        if sample.origin != "mcp" and plan.channel.patient_path:
            return await asyncio.to_thread(body.noting, patients)
    return body


@dataclass(frozen=True, kw_only=True)
class ListSamples(OnChannel, Paged):
    pass


@dataclass(frozen=True, kw_only=True)
class SampleSummary(Declared):
    id: str
    description: str
    format: str
    size: int
    """In bytes."""
    origin: str
    """mcp or console."""
    readable: bool
    """Whether get_sample would return it now."""
    has_expect: bool


@dataclass(frozen=True, kw_only=True)
class SampleList(Declared):
    samples: list[SampleSummary]
    revision: str
    next_cursor: str | None = None


@operation(Access.READ, Right.VIEW, Effect.READS, tool=True)
async def list_samples(call: Call, arguments: ListSamples) -> SampleList:
    """Lists a channel's samples, never their bodies."""
    channel = call.find("channel", arguments.channel_id)
    page, cursor = arguments.page(
        call, call.engine.configuration.samples.of(channel.id), lambda each: each.id
    )
    summaries = [
        SampleSummary(
            id=each.id,
            description=each.description,
            format=each.format,
            size=each.size,
            origin=each.origin,
            readable=call.gate.lets_through(from_assistant=each.origin == "mcp"),
            has_expect=bool(each.has_expect),
        )
        for each in page
    ]
    return SampleList(samples=summaries, revision=channel.revision, next_cursor=cursor)


@dataclass(frozen=True, kw_only=True)
class OnSample(OnChannel):
    sample_id: str

    def locate(self, call: Call) -> None:
        find_sample(call, self.channel_id, self.sample_id)


@dataclass(frozen=True, kw_only=True)
class GetSample(OnSample):
    part: Part = 1
    """Long bodies come in parts of 40,000 characters."""

    def locate(self, call: Call) -> None:
        require_readable(call, find_sample(call, self.channel_id, self.sample_id))


@dataclass(frozen=True, kw_only=True)
class SampleBody(Declared):
    body: Content[str]
    encoding: Content[str]
    """text, base64 or dicom_json."""
    part: int
    parts: Content[int]
    expect: Content[Json | None] | None = None
    stubs: Content[Json | None] | None = None


@operation(Access.READ, Right.VIEW, Effect.READS_CONTENT, tool=True)
async def get_sample(call: Call, arguments: GetSample) -> SampleBody:
    """Reads a sample. While the content switch is off, only one of origin mcp."""
    sample = find_sample(call, arguments.channel_id, arguments.sample_id)
    channel = call.find("channel", arguments.channel_id)
    checks = call.engine.configuration.samples.checks(sample)
    plan, body = call.engine.plan_of(channel), await body_of(call, channel, sample)
    checks = checks.noting(lambda _: body.about)
    shown = await asyncio.to_thread(
        sample_bodies.shown, plan.format_named(sample.format), sample, body
    )
    require_readable(call, sample)  # the switch may have been turned off meanwhile
    return SampleBody(
        body=shown.map(lambda each: part_of(each[0], arguments.part)),
        encoding=shown.map(lambda each: each[1]),
        part=arguments.part,
        parts=shown.map(lambda each: count_parts(each[0])),
        expect=checks.map(lambda each: each.get("expect")),
        stubs=checks.map(lambda each: each.get("stubs")),
    )


def _refuse_fixed(name: str) -> None:
    if name == "fixed":
        remedy = "ask the person to add it in the console, or with: quayline sample add"
        raise InvalidError("a fixed-length sample cannot be pushed", remedy=remedy)


@dataclass(frozen=True, kw_only=True)
class PushSample(OnChannel):
    revision: str
    """The channel's current revision token."""
    description: Description
    format: Annotated[FormatName, Checked(_refuse_fixed)]
    """Such as hl7, x12, json, xml or csv."""
    body: str = field(repr=False)
    """Text, or Base64 for binary, iso8583 and dicom."""
    expect: Json | None = field(default=None, repr=False)
    """What must come of it, such as {"destinations": {"lab": {"values": {"PID-8": "F"}}}},
    {"discarded": true} or {"fails": {"node": "tidy"}}. See qie://help/proof_expectations.md."""
    stubs: Json | None = field(default=None, repr=False)
    """What connections, caches, variables and the clock give in such a run."""

    def __post_init__(self) -> None:
        validate(Checks, checks_in(vars(self)))


@dataclass(frozen=True, kw_only=True)
class SampleSaved(Declared):
    sample_id: str
    revision: str


@operation(Access.FULL, Right.EDIT, Effect.ADDS, tool=True)
async def push_sample(call: Call, arguments: PushSample) -> SampleSaved:
    """Adds a sample to test with, and gives the channel's new revision. Invent it: never send a
    real patient's data, because everyone who can view the channel gets this sample back, even
    while the content switch is off."""
    channel = call.find("channel", arguments.channel_id)
    require_current(channel, arguments.revision)
    plan = call.engine.plan_of(channel)
    try:
        body = await asyncio.to_thread(
            sample_bodies.from_text, plan, arguments.format, arguments.body
        )
    except QuaylineError as error:
        raise error.within("body") from None
    require_current(call.find("channel", channel.id), arguments.revision)
    return _add(
        call, channel.id, arguments.description, arguments.format, body, checks_in(vars(arguments))
    )


@dataclass(frozen=True, kw_only=True)
class AddSample(OnChannel):
    description: Description = ""
    format: FormatName | None = None
    content: str | None = field(default=None, repr=False)
    """The file's bytes in Base64."""
    text: str | None = field(default=None, repr=False)
    """In place of content: text, or Base64 for binary, iso8583 and dicom."""

    def __post_init__(self) -> None:
        if (self.content is None) == (self.text is None):
            raise InvalidError("give either content or text")


@operation(Access.FULL, Right.EDIT, Effect.ADDS, tool=False)
async def add_sample(call: Call, arguments: AddSample) -> SampleSaved:
    """Adds a file, or pasted text, as a sample."""
    plan = call.engine.plan_of(call.find("channel", arguments.channel_id))
    format_name = arguments.format or plan.format.name
    if arguments.text is None:
        body = sample_bodies.from_bytes(plan, arguments.content or "")
    else:
        body = await asyncio.to_thread(sample_bodies.from_text, plan, format_name, arguments.text)
    return _add(call, arguments.channel_id, arguments.description, format_name, body, {})


def _add(
    call: Call,
    channel_id: str,
    description: str,
    format_name: str,
    body: sample_bodies.Body,
    checks: Json,
) -> SampleSaved:
    sample = StoredSample(
        channel_id=channel_id,
        id=new_sample_id(),
        description=description,
        format=format_name,
        origin="mcp" if call.caller.is_assistant else "console",
        added_by=call.caller.user.name,
        exportable=call.caller.is_assistant,
        is_text=body.is_text,
        size=len(body.data),
    )
    with call.engine.configuration.database:
        call.engine.configuration.samples.put(sample, body.data)
        call.engine.configuration.samples.put_checks(sample, checks)
        saved = saving.save_again(call, call.find("channel", channel_id))
    call.ids["sampleId"] = sample.id
    return SampleSaved(sample_id=sample.id, revision=saved.revision)


@dataclass(frozen=True, kw_only=True)
class DeleteSample(OnSample):
    revision: str
    """The channel's current revision token."""


@dataclass(frozen=True, kw_only=True)
class SampleDeleted(Declared):
    revision: str


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=True)
async def delete_sample(call: Call, arguments: DeleteSample) -> SampleDeleted:
    """Deletes a sample for good, once the person confirms it, and gives the new revision."""
    channel = call.find("channel", arguments.channel_id)
    sample = find_sample(call, channel.id, arguments.sample_id)
    require_current(channel, arguments.revision)
    call.confirm(
        f'Delete the sample {sample.id} ({sample.description!r}) from the channel "{channel.id}"? '
        "Nothing can bring it back.",
        otherwise=f"run: quayline sample remove {channel.id} {sample.id}",
        view=view_of("channel", channel.id, "samples"),
    )
    with call.engine.configuration.database:
        call.engine.configuration.samples.delete(sample)
        return SampleDeleted(revision=saving.save_again(call, channel).revision)
