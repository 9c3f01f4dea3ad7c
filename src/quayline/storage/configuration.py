"""The configuration database: all that users have set up."""

import json
from contextlib import closing
from typing import Any

from quayline.storage.accounts import Accounts
from quayline.storage.folder import DataFolder
from quayline.storage.objects import Objects
from quayline.storage.samples import Samples
from quayline.storage.store import store_of

IS_HUB = "isHub"


class Configuration:
    def __init__(self, folder: DataFolder) -> None:
        self.database = store_of(folder).open("configuration")
        self.accounts = Accounts(self.database)
        self.objects = Objects(self.database)
        self.samples = Samples(self.database)

    @property
    def is_hub(self) -> bool:
        return IS_HUB in self.settings()

    def settings(self) -> dict[str, Any]:
        rows = self.database.run("SELECT key, value FROM settings")
        return {key: json.loads(value) for key, value in rows}

    def set_setting(self, key: str, value: Any) -> None:
        self.database.run(
            """INSERT INTO settings VALUES (?, ?)
            ON CONFLICT (key) DO UPDATE SET value = excluded.value""",
            (key, json.dumps(value)),
        )


def holds_hub(folder: DataFolder) -> bool:
    configuration = Configuration(folder)
    with closing(configuration.database):
        return configuration.is_hub
