"""How far a file source has got. It is stored in the same transaction as the messages."""

import hashlib
import os
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any

from quayline.connectors.base import Inbox, Lot
from quayline.connectors.files.base import Version
from quayline.connectors.files.paths import inside
from quayline.connectors.files.session import Visit

READ, UNREADABLE = "read", "unreadable"
Progress = int | str
"""How many of a file's messages are stored, or else READ or UNREADABLE."""


class Bookmarks:
    """For the poller's thread."""

    def __init__(self, inbox: Inbox, stored: dict[str, Any]) -> None:
        self.inbox = inbox
        self._stored = stored

    @classmethod
    async def load(cls, inbox: Inbox) -> "Bookmarks":
        stored = await inbox.bookmarks()
        if "reader" not in stored:
            stored["reader"] = os.urandom(6).hex()
        # Also when it is there: a commit can hold although its sync failed.
        await inbox.store([], {}, {"reader": stored["reader"]})
        return cls(inbox, stored)

    @property
    def reader(self) -> str:
        """Tells this source's claims from those of any other."""
        return str(self._stored["reader"])

    @property
    def origins(self) -> list[Any]:
        """Each path in whose folder files may be claimed, with the values of its tags."""
        return list(self._stored.get("origins", ()))

    def progress(self, path: str, version: Version) -> Progress:
        *marked, progress = self._stored.get(_key(path), [0])
        return progress if marked == list(version) else 0

    def unfinished(self, folder: str, listing: Mapping[str, Version]) -> dict[str, Version]:
        return {
            name: version
            for name, version in listing.items()
            if isinstance(self.progress(inside(folder, name), version), int)
        }

    @staticmethod
    def mark(path: str, version: Version, progress: Progress) -> dict[str, Any]:
        return {_key(path): [*version, progress]}

    def store(self, visit: Visit, lots: list[Lot]) -> None:
        visit.wait_for(lambda: self.inbox.store_together(lots))
        for lot in lots:
            for key, value in lot.bookmarks.items():
                self._stored[key] = value
                if value is None:
                    del self._stored[key]

    def set_origins(self, visit: Visit, origins: list[Any]) -> None:
        if origins != self.origins:
            self._change(visit, {"origins": origins})

    @staticmethod
    def forgetting(paths: Iterable[str]) -> Lot:
        return Lot([], {}, dict.fromkeys(map(_key, paths)))

    def forget_all_but(self, visit: Visit, paths: Iterable[str]) -> None:
        if gone := self._stored.keys() - {"reader", "origins"}:
            self._change(visit, dict.fromkeys(gone.difference(map(_key, paths))))

    def _change(self, visit: Visit, changes: Mapping[str, Any]) -> None:
        if changes:
            self.store(visit, [Lot([], {}, changes)])


@lru_cache(maxsize=1024)
def _key(path: str) -> str:
    """A digest, as a path may hold a password."""
    return hashlib.blake2b(path.encode(errors="surrogateescape"), digest_size=12).hexdigest()
