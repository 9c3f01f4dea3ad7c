"""What a channel's connectors can use, in a worker and in a connection test alike."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from quayline.connections.base import DatabaseClient, WebServiceClient
from quayline.connectors.base import Outgoing
from quayline.documents.connection import DatabaseConnection, WebServiceConnection
from quayline.documents.library import Library
from quayline.documents.variable import TextVariable
from quayline.errors import InvalidError
from quayline.expressions.tags import Resolve, Tag, TagKind
from quayline.limits import Limits
from quayline.pipeline.plan import Plan
from quayline.runtime.host import ChannelCache
from quayline.runtime.resources import Resources
from quayline.scripting.scope import as_text
from quayline.scripting.tag_values import shared_key, system_date
from quayline.storage.shared_cache import Address


@dataclass(repr=False)
class ChannelServices:
    plan: Plan
    resources: Resources
    cache: ChannelCache

    @property
    def channel_id(self) -> str:
        return self.plan.channel.id

    @property
    def zone(self) -> str:
        return self.plan.channel.zone

    @property
    def library(self) -> Library:
        return self.resources.environment.library

    @property
    def data_folder(self) -> Path:
        return self.resources.environment.folder.path

    @property
    def limits(self) -> Limits:
        return self.plan.limits

    def database(self, connection_id: str) -> DatabaseClient:
        connection = self.library.find(DatabaseConnection, connection_id, self.zone)
        client: DatabaseClient = self.resources.client(connection)
        return client

    def web_service(self, connection_id: str) -> WebServiceClient:
        connection = self.library.find(WebServiceConnection, connection_id, self.zone)
        client: WebServiceClient = self.resources.client(connection)
        return client

    async def hand_over(self, channel_id: str, messages: Sequence[Outgoing]) -> None:
        raise InvalidError("only a running channel can hand messages over")

    async def resolver(self, tags: Iterable[Tag]) -> Resolve:
        values = {}
        for tag in tags:
            if tag.kind is TagKind.CHANNEL_CACHE:
                declared = self.plan.channel.declared_value(tag.path)
                values[tag.name] = as_text(await self.cache.cached(tag.path) or declared)
            elif tag.kind is TagKind.SHARED_CACHE:
                address = Address(self.zone, *shared_key(tag)[1:])
                values[tag.name] = as_text(await self.resources.shared_cache.get(address))
        return partial(self.tag_value, 0, values)

    def tag_value(self, message_id: int, known: Mapping[str, str], tag: Tag) -> str:
        """`known` has the values that were read earlier, from a message or a cache."""
        match tag.kind:
            case TagKind.SYSTEM_DATE:
                return system_date(tag)
            case TagKind.MESSAGE_ID:
                return str(message_id or "")
            case TagKind.CHANNEL_ID:
                return self.channel_id
            case TagKind.VARIABLE:
                return self.library.find(TextVariable, tag.path, self.zone).text
        return self.library.exposed(tag, self.zone) if tag.is_password else known.get(tag.name, "")
