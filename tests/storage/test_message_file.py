"""A channel's file can be closed at any moment, since idle ones are."""

import asyncio
import os
import threading

from quayline import system
from quayline.storage.message_file import MessageFile


def test_a_sync_after_closing_syncs_the_file_s_own_log(tmp_path, monkeypatch):
    synced = []
    monkeypatch.setattr(system, "sync_file", lambda each: synced.append(os.fstat(each).st_ino))

    async def run():
        file = MessageFile(tmp_path / "feed.db")
        await file.take_turn()
        await file.close()
        await file.sync()
        assert synced == [(tmp_path / "feed.db-wal").stat().st_ino]
        await file.close()

    asyncio.run(run())


def test_closing_waits_for_a_sync_that_is_under_way(tmp_path, monkeypatch):
    slow_disk = threading.Event()
    monkeypatch.setattr(system, "sync_file", lambda each: slow_disk.wait() and os.fsync(each))

    async def run():
        file = MessageFile(tmp_path / "feed.db")
        await file.take_turn()
        syncing, closing = map(asyncio.create_task, (file.sync(), file.close()))
        done, _ = await asyncio.wait([closing], timeout=0.2)
        slow_disk.set()
        await asyncio.gather(syncing, closing)
        assert not done

    asyncio.run(run())
