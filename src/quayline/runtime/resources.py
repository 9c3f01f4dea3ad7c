"""What the channels of one process share: the library, connections' clients, the shared cache."""

import asyncio
from dataclasses import dataclass, field
from typing import Any

from quayline.documents.connection import DatabaseConnection, WebServiceConnection
from quayline.documents.library import Library
from quayline.limits import Limits
from quayline.runtime.runners import Runners
from quayline.storage.folder import DataFolder
from quayline.storage.shared_cache import SharedCache
from quayline.storage.store import store_of

_SECONDS_FOR_LAST_CALLS = 300
AnyConnection = DatabaseConnection | WebServiceConnection


@dataclass(frozen=True, repr=False)
class Environment:
    """All that takes effect as soon as it is saved."""

    folder: DataFolder
    library: Library = field(default_factory=Library)
    limits: Limits = field(default_factory=Limits)
    script_folders: tuple[str, ...] = ()


class Resources:
    def __init__(self, environment: Environment) -> None:
        self.environment = environment
        self.runners = Runners()
        self.store = store_of(environment.folder)
        self.shared_cache = SharedCache(self.store)
        self._clients: dict[str, tuple[AnyConnection, Any]] = {}
        self._retiring: set[asyncio.Task[None]] = set()

    def use(self, environment: Environment) -> None:
        same_limits = environment.limits == self.environment.limits
        self.environment = environment
        for name, (connection, client) in list(self._clients.items()):
            if (
                not same_limits
                or environment.library.objects.get(("connection", name)) != connection
            ):
                del self._clients[name]
                task = asyncio.create_task(_close_later(client))
                self._retiring.add(task)
                task.add_done_callback(self._retiring.discard)

    def client(self, connection: AnyConnection) -> Any:
        if connection.id not in self._clients:
            client = connection.open(self.environment.limits, self.environment.folder.path)
            self._clients[connection.id] = connection, client
        return self._clients[connection.id][1]

    async def close(self) -> None:
        await self.runners.close()
        for task in self._retiring:
            task.cancel()
        closing = [client.close() for _, client in self._clients.values()]
        await asyncio.gather(*self._retiring, *closing, return_exceptions=True)
        self.shared_cache.close()
        self.store.close()


async def _close_later(client: Any) -> None:
    """A call that is cut off would be made twice."""
    try:
        await asyncio.sleep(_SECONDS_FOR_LAST_CALLS)
    finally:
        await client.close()
