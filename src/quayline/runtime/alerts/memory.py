"""Keeps what the watch knows, so that a restart neither forgets nor repeats."""

import asyncio
import json
import logging
from collections import defaultdict
from contextlib import suppress
from typing import Any

from quayline.runtime.alerts.findings import Finding
from quayline.runtime.alerts.history import History
from quayline.runtime.alerts.ledger import Incident, Ledger
from quayline.runtime.alerts.survey import Subject
from quayline.storage.database import StorageError
from quayline.storage.store import Store

log = logging.getLogger(__name__)

NOTE = "alerts.json"


class Memory:
    def __init__(self, store: Store) -> None:
        self.history = History()
        self.ledgers: defaultdict[str, Ledger] = defaultdict(Ledger)
        """By the alert's id."""
        self._store = store
        self._saving = asyncio.Lock()
        try:
            if (stored := store.note(NOTE)) is not None:
                self._take(json.loads(stored))
        except (OSError, ValueError, LookupError, TypeError):
            log.warning("%s cannot be read, so alerts may be sent again", NOTE)
        self._saved = self._as_json()

    async def save(self) -> None:
        """A full disk is just when alerts must go on, so it only puts this off."""
        async with self._saving:
            if (data := self._as_json()) != self._saved:
                with suppress(OSError, StorageError):
                    await asyncio.to_thread(self._store.set_note, NOTE, data)
                    self._saved = data

    def _as_json(self) -> bytes:
        incidents = {
            name: [vars(each) for each in ledger.incidents]
            for name, ledger in self.ledgers.items()
            if ledger.incidents
        }
        history = {"arrivals": self.history.arrivals, "faults": self.history.faults}
        return json.dumps({"history": history, "incidents": incidents}).encode()

    def _take(self, stored: dict[str, Any]) -> None:
        self.history = History(**stored["history"])
        for name, incidents in stored["incidents"].items():
            for each in incidents:
                condition, subject, *rest = each.pop("finding")
                finding = Finding(condition, Subject(*subject), *rest)
                self.ledgers[name].incidents.append(Incident(finding, **each))
