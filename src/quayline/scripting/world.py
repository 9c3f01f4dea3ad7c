"""All that lies outside a runner. Live channels and test runs differ only in what answers this."""

from collections.abc import Mapping
from typing import NamedTuple, Protocol

from quayline.connections.base import Query, Request, Response, Rows
from quayline.connectors.requests import RequestSettings
from quayline.documents.variable import TableVariable, TextVariable

NO_KEY = ""
"""No cache can hold it, so asking for it reads nothing."""


class SharedKey(NamedTuple):
    scope: str
    """zone or global."""
    namespace: str
    key: str


class TaggedRequest(NamedTuple):
    """A request with every tag's value but the passwords, which never reach a runner."""

    settings: RequestSettings
    values: Mapping[str, str]
    message: bytes
    format: str


class World(Protocol):
    """Any of these may raise `UnavailableError`, which holds the queue. Cache values are JSON."""

    is_test: bool

    def variable(self, name: str) -> TextVariable | TableVariable: ...

    def channel_cache(self, key: str) -> str | None:
        """From the first such call on, no other script of the channel can use its cache."""

    def channel_cache_keys(self) -> list[str]: ...

    def shared_cache(self, key: SharedKey) -> str | None: ...

    def set_shared_cache(
        self, key: SharedKey, value: str | None, seconds: float | None
    ) -> None: ...

    def query(self, connection: str, query: Query) -> Rows: ...

    def call(self, connection: str, request: Request | TaggedRequest) -> Response: ...

    def read_file(self, path: str) -> bytes: ...

    def write_file(self, path: str, data: bytes, mode: str) -> None: ...

    def check_channel(self, channel_id: str) -> None:
        """Raises unless this channel may send to that one."""

    def pause(self, seconds: float) -> None: ...
