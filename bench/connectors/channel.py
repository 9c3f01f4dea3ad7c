"""One channel's way out is the other's way in. The bare loop syncs each to a second store."""

from contextlib import closing
from pathlib import Path
from typing import ClassVar

import apsw

from bench.connectors.cases import LARGE, SMALL, Job, Out, Store
from tests.support.channels import channel


class HandOver(Out):
    loads: ClassVar = {"small": (SMALL, 5000), "large": (LARGE, 80)}

    def start(self) -> None:
        other = channel(source={"type": "channel"}, id=f"{self.name}-other") | {"nodes": []}
        other["source"]["next"] = []
        self.documents = [other | {"description": str(self.folder)}]  # for the bare loop
        self.settings = {"type": "channel", "channelId": other["id"]}

    def arrived(self) -> int:
        total = 0
        engines = self.folder.parent.glob(f"data/messages/{self.name}-other.db")
        for path in (*engines, *self.folder.glob("*.db")):
            with closing(apsw.Connection(str(path), flags=apsw.SQLITE_OPEN_READONLY)) as database:
                database.set_busy_timeout(5000)
                total += database.execute("SELECT count(*) FROM messages").get
        return total

    @staticmethod
    def bare(job: Job) -> None:
        folder = Path(job.documents[0]["description"])
        other = Store(folder / f"{len(list(folder.glob('*.db')))}.db")
        for message in job.store.queued():
            other.add([message])


CASES = [HandOver]
