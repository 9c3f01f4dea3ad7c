"""A Hub's open data folder."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress

from quayline.errors import UnavailableError
from quayline.hub.fleet import Fleet
from quayline.operations.call import Call
from quayline.operations.declare import Operation
from quayline.operations.engine import Engine
from quayline.storage.fleet import Members
from quayline.storage.folder import DataFolder

HUB_OPERATIONS: dict[str, Operation] = {}

_SETTINGS = ("mcp.enabled", "mcp.maxPageSize", "mcp.maxRequestBytes", "sessions.", "oauth.")
_SECONDS_BETWEEN_SAVES = 60


class Hub(Engine):
    """It has an engine's users, zones, tokens and audit log, and engines in place of channels."""

    operations: Mapping[str, Operation] = HUB_OPERATIONS

    def __init__(self, folder: DataFolder, lock: int) -> None:
        super().__init__(folder, lock)
        self.fleet = Fleet(Members(self.configuration.database), self.audit)
        self._saving_sightings: asyncio.Task[None] | None = None

    def has_setting(self, key: str) -> bool:
        return key.startswith(_SETTINGS)

    async def start(self, url: str) -> None:
        self.url = url
        self._saving_sightings = asyncio.create_task(self._keep_saving_sightings())

    async def close(self) -> None:
        if self._saving_sightings:
            self._saving_sightings.cancel()
            with suppress(UnavailableError):
                self.fleet.save_sightings()
        await super().close()

    async def _keep_saving_sightings(self) -> None:
        while True:
            await asyncio.sleep(_SECONDS_BETWEEN_SAVES)
            with suppress(UnavailableError):
                self.fleet.save_sightings()


def fleet_of(call: Call) -> Fleet:
    assert isinstance(call.engine, Hub)  # no engine offers a Hub's operations
    return call.engine.fleet
