"""Gives node tags their values."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime

from quayline.expressions.dates import compile_date_pattern
from quayline.expressions.tags import Tag, TagKind
from quayline.expressions.zones import local_zone
from quayline.formats import Message


@dataclass(frozen=True, repr=False)
class TagValues:
    """What tags can see of one message. Each part is fetched only if a tag asks for it."""

    channel_id: str
    message_id: int
    source: Callable[[], Message]
    message: Callable[[], Message]
    metadata: Callable[[], Mapping[str, str]]

    def __call__(self, tag: Tag) -> str:
        return _RESOLVERS[tag.kind](self, tag.path)


_RESOLVERS: dict[TagKind, Callable[[TagValues, str], str]] = {
    TagKind.SOURCE: lambda values, path: values.source().get_value(path),
    TagKind.MESSAGE: lambda values, path: values.message().get_value(path),
    TagKind.METADATA: lambda values, key: values.metadata().get(key.upper(), ""),
    TagKind.MESSAGE_ID: lambda values, _: str(values.message_id),
    TagKind.CHANNEL_ID: lambda values, _: values.channel_id,
    TagKind.SYSTEM_DATE: lambda _, pattern: compile_date_pattern(pattern).format(
        datetime.now(local_zone())
    ),
}
KINDS_IN_CONNECTORS = frozenset(_RESOLVERS)
