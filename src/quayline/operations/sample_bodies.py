"""Turns a sample's body between the forms in which it arrives, is stored, is shown and runs."""

import base64
from dataclasses import dataclass, field
from typing import Any

from quayline.content import Content
from quayline.errors import QuaylineError
from quayline.formats import Format
from quayline.formats.base import from_base64
from quayline.pipeline.plan import Plan
from quayline.storage.samples import StoredSample


@dataclass(frozen=True)
class Body:
    data: bytes = field(repr=False)
    is_text: bool


def from_bytes(plan: Plan, encoded: str) -> Body:
    """Exact bytes, which need not parse: how a channel treats bad input is worth a test too."""
    data = from_base64(encoded)
    plan.limits.check_size(len(data))
    return Body(data, is_text=False)


def from_text(plan: Plan, format_name: str, text: str) -> Body:
    message_format = plan.format_named(format_name)
    data = message_format.from_sample(text)
    message_format.limits.check_size(len(data))
    if message_format.sample_encoding == "text":
        return Body(text.encode(), is_text=True)
    if message_format.sample_encoding == "base64":
        # Only the channel's own format has the field definitions to check the bytes against.
        if message_format is plan.format:
            message_format.parse(data)
        return Body(data, is_text=False)
    return Body(message_format.to_sample(data).encode(), is_text=True)


def shown(
    message_format: Format[Any], sample: StoredSample, body: Content[bytes]
) -> Content[tuple[str, str]]:
    """The body as text, and the name of its encoding."""

    def show(data: bytes) -> tuple[str, str]:
        try:
            text = data.decode() if sample.is_text else message_format.to_sample(data)
        except QuaylineError:
            return base64.b64encode(data).decode(), "base64"
        return text, message_format.sample_encoding

    return body.map(show)


def runnable(
    message_format: Format[Any], sample: StoredSample, body: Content[bytes]
) -> Content[bytes]:
    return (
        body.map(lambda data: message_format.from_sample(data.decode())) if sample.is_text else body
    )
