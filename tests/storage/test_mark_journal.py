"""A run of deliveries is marked in a journal, and a kill at any point of it repeats none."""

import asyncio
import shutil
import time
from contextlib import closing

import pytest

from quayline.backups.taking import take_backup
from quayline.pipeline.failures import Facts, Failure, FailureKind
from quayline.pipeline.outcomes import Outcome, Output
from quayline.storage import message_file
from quayline.storage.database import StorageError
from quayline.storage.folder import DataFolder
from quayline.storage.message_file import MessageFile
from quayline.storage.queues import Delivery, Queues
from quayline.storage.sqlite import SqliteDatabase
from quayline.storage.store import SqliteStore
from tests.support.stores import arrival


async def loaded(folder):
    queues = Queues(MessageFile(folder / "feed.db"))
    await queues.load()
    return queues


async def queue(queues, count):
    await queues.append([arrival(b"x")] * count, {})
    output = Output("out", "binary", "", b"x")
    batch = await queues.next_inbound(count)
    await queues.record([Outcome(each.id, ["source"], [output]) for each in batch], "1")
    return await queues.next_outbound("out")


async def deliver(queues, queued, response):
    await queues.settle([queued], Delivery(response), 2, {}, queues.loads, more_follow=True)


async def waiting_and_responses(folder):
    queues = await loaded(folder)
    responses = await queues.read("SELECT output_id, attempts, body FROM responses ORDER BY 1")
    waiting = await queues.waiting_ids("out", 99)
    assert queues.counts.waiting["out"] == len(waiting)
    await queues.file.close()
    assert [each.name for each in folder.iterdir()] == ["feed.db"]
    return waiting, responses


@pytest.fixture
def live(tmp_path):
    (tmp_path / "live").mkdir()
    return tmp_path / "live"


def test_the_files_as_a_kill_leaves_them_hold_every_mark_so_far(live, tmp_path):
    async def run():
        queues = await loaded(live)
        # Shorter entries come after a commit, so that old bytes show past them.
        responses = [b"long " * 9, b"long " * 9, b"long " * 9, b"a", b"", b"x" * 5000, b"b"]
        for queued, response in zip(await queue(queues, 7), responses, strict=True):
            await deliver(queues, queued, response)
            shutil.copytree(live, tmp_path / str(queued.id))
            if queued.id == 3:
                assert await queues.waiting_ids("out", 9) == [4, 5, 6, 7]
        await queues.file.close()
        assert (tmp_path / "2" / "feed.db-marks").stat().st_size
        for done in range(1, 8):
            kept = [(number, 2, body) for number, body in enumerate(responses[:done], 1)]
            found = await waiting_and_responses(tmp_path / str(done))
            assert found == (list(range(done + 1, 8)), kept)

    asyncio.run(run())


def test_a_backup_holds_the_marks_that_a_kill_left(tmp_path):
    async def run():
        queues = await loaded(live)
        await deliver(queues, (await queue(queues, 2))[0], b"ACK")
        shutil.copytree(live, folder.path / "messages", dirs_exist_ok=True)
        await queues.file.close()
        backup = tmp_path / "backup"
        take_backup(folder, backup, with_key=False, wal_limit=2**30, report=lambda *_: None)
        assert await waiting_and_responses(backup / "messages") == ([2], [(1, 2, b"ACK")])

    (live := tmp_path / "live").mkdir()
    (folder := DataFolder(tmp_path / "data")).create()
    SqliteStore(folder).open("audit").close()
    asyncio.run(run())


def test_a_mark_with_consequences_shows_the_journalled_ones_to_other_readers(live):
    async def run():
        queues = await loaded(live)
        first, last = await queue(queues, 2)
        await deliver(queues, first, b"")
        await queues.settle([last], Delivery(), 1, {"rejected": []}, queues.loads)
        with closing(SqliteDatabase(live / "feed.db", "messages", sync_each_commit=False)) as other:
            assert other.run("SELECT output_id FROM outbound") == []
        await queues.file.close()

    asyncio.run(run())


def test_a_torn_entry_and_one_whose_output_a_power_loss_took_mark_nothing(live, tmp_path):
    async def run():
        queues = await loaded(live)
        await queue(queues, 2)
        early = shutil.copytree(live, tmp_path / "early")
        for queued in await queue(queues, 2):
            await deliver(queues, queued, b"ack")
        torn, journal = shutil.copytree(live, tmp_path / "torn"), live / "feed.db-marks"
        (torn / journal.name).write_bytes(journal.read_bytes()[:-1] + b"?")
        shutil.copy(journal, early)
        await queues.file.close()
        assert (await waiting_and_responses(torn))[0] == [4]
        assert await waiting_and_responses(early) == ([], [(1, 2, b"ack"), (2, 2, b"ack")])

    asyncio.run(run())


def test_other_processes_soon_see_the_marks_of_a_run_that_stalls(live):
    async def run():
        queues = await loaded(live)
        await deliver(queues, (await queue(queues, 2))[0], b"ack")
        with closing(SqliteDatabase(live / "feed.db", "messages", sync_each_commit=False)) as other:
            async with asyncio.timeout(30):
                while other.run("SELECT output_id FROM outbound") != [(2,)]:
                    await asyncio.sleep(0.01)
        await queues.file.close()

    asyncio.run(run())


def test_marks_outlive_a_kill_although_the_clock_was_set_back(live, tmp_path, monkeypatch):
    async def run():
        queues = await loaded(live)
        waiting = await queue(queues, 3)
        monkeypatch.setattr(time, "time", lambda: waiting[0].queued_at - 60)
        for queued in waiting[:2]:
            await deliver(queues, queued, b"")
        killed = shutil.copytree(live, tmp_path / "killed")
        await queues.file.close()
        assert (await waiting_and_responses(killed))[0] == [3]

    asyncio.run(run())


def test_closing_leaves_no_checkpoint_to_bring_a_deleted_file_back(live, monkeypatch):
    async def run():
        queues = await loaded(live)
        await deliver(queues, (await queue(queues, 2))[0], b"ack")
        monkeypatch.setattr(message_file, "_MOST_PAGES", 1)  # a checkpoint is due
        await queues.file.close()
        assert asyncio.all_tasks() == {asyncio.current_task()}

    asyncio.run(run())


def test_a_queue_keeps_its_age_and_held_keys_while_a_full_disk_refuses_its_marks(live):
    async def run():
        queues = await loaded(live)
        rejected, delivered, waiting = await queue(queues, 3)
        failure = Failure(Facts(kind=FailureKind.REJECTED, node="out"))
        await queues.settle([rejected], Delivery(b"", failure, None, True), 1, {}, queues.loads)
        await deliver(queues, delivered, b"ack")
        queues.file._database.connection.pragma("query_only", True)
        with pytest.raises(StorageError):
            await queues.next_outbound("out")
        assert await queues.oldest("out") == waiting.queued_at
        assert await queues.held_outputs("out") == [rejected.id]
        await queues.file.close()
        assert (await waiting_and_responses(live))[0] == [waiting.id]

    asyncio.run(run())
