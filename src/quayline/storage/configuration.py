"""The configuration database: all that users have set up."""

import json
from pathlib import Path
from typing import Any

from quayline.storage.accounts import Accounts
from quayline.storage.database import Database
from quayline.storage.objects import Objects
from quayline.storage.samples import Samples


class Configuration:
    def __init__(self, path: Path) -> None:
        self.database = Database(path, "configuration", sync_each_commit=True)
        self.database.connection.pragma("secure_delete", True)  # a deleted sample leaves no trace
        self.accounts = Accounts(self.database)
        self.objects = Objects(self.database)
        self.samples = Samples(self.database)

    def settings(self) -> dict[str, Any]:
        rows = self.database.run("SELECT key, value FROM settings")
        return {key: json.loads(value) for key, value in rows}

    def set_setting(self, key: str, value: Any) -> None:
        self.database.run(
            """INSERT INTO settings VALUES (?, ?)
            ON CONFLICT (key) DO UPDATE SET value = excluded.value""",
            (key, json.dumps(value)),
        )
