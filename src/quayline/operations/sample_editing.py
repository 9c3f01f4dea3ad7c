"""Changes a sample that is stored."""

import asyncio
from dataclasses import dataclass, field, replace

from quayline.access.callers import Access, Right
from quayline.documents.base import Description
from quayline.errors import InvalidError
from quayline.operations import sample_bodies, saving
from quayline.operations.call import Call, require_current
from quayline.operations.declare import Effect, operation
from quayline.operations.sample_bodies import Body
from quayline.operations.samples import OnSample, SampleSaved, find_sample
from quayline.operations.viewed import Edits, Viewed, fetch, to_store
from quayline.runtime.specimens import as_stored
from quayline.storage.samples import StoredSample


@dataclass(frozen=True, kw_only=True)
class EditSample(OnSample):
    revision: str
    """The channel's current revision token."""
    description: Description | None = None
    text: str | None = field(default=None, repr=False)
    """A new body: text, or Base64 for binary, iso8583 and dicom."""
    edits: Edits = field(default=(), repr=False)
    """In place of text: changes to its nodes, such as DICOM tags."""

    def __post_init__(self) -> None:
        if self.text is not None and self.edits:
            raise InvalidError("give text or edits, and not both")


@operation(Access.FULL, Right.EDIT, Effect.CHANGES, tool=False)
async def edit_sample(call: Call, arguments: EditSample) -> SampleSaved:
    """Changes a sample's description or body. Its origin becomes console, since a person may have
    put a patient's data into it."""
    require_current(call.find("channel", arguments.channel_id), arguments.revision)
    sample = find_sample(call, arguments.channel_id, arguments.sample_id)
    body = await _new_body(call, arguments, sample)
    channel = call.find("channel", arguments.channel_id)
    require_current(channel, arguments.revision)
    edited = replace(
        sample,
        description=sample.description if arguments.description is None else arguments.description,
        origin="console",
        added_by=call.caller.user.name,
        exportable=False,
        is_text=body.is_text,
    )
    with call.engine.configuration.database:
        call.engine.configuration.samples.put(edited, body.data)
        return SampleSaved(sample_id=sample.id, revision=saving.save_again(call, channel).revision)


async def _new_body(call: Call, arguments: EditSample, sample: StoredSample) -> Body:
    plan = call.engine.plan_of(call.find("channel", arguments.channel_id))
    if arguments.text is not None:
        return await asyncio.to_thread(sample_bodies.from_text, plan, sample.format, arguments.text)
    viewed = Viewed(sample_id=sample.id, edits=arguments.edits)
    data = await to_store(call, as_stored, await fetch(call, sample.channel_id, viewed))
    plan.limits.check_size(len(data))
    return Body(data, sample.is_text)
