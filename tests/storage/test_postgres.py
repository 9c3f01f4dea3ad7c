"""A channel's writer on PostgreSQL, while the server, the network or another writer interferes."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from quayline.errors import InvalidError
from quayline.pipeline.outcomes import Outcome, Output
from quayline.storage.bulk import in_bulk
from quayline.storage.database import FencedError, Guard, StorageError, migrations
from quayline.storage.postgres.server import AwayError, Server
from quayline.storage.postgres.store import PostgresStore
from quayline.storage.queues import Delivery, Queues
from tests.support.databases import Postgres
from tests.support.stores import arrival
from tests.support.wire import Wire


def run(url, work):
    async def with_store():
        with closing(PostgresStore(url)) as store:
            store.open("configuration")
            await work(store)

    asyncio.run(with_store())


async def loaded(store, channel_id="feed"):
    queues = Queues(store.channel_file(channel_id))
    await queues.load()
    return queues


def routed(batch):
    return [Outcome(it.id, ["source"], [Output("out", "binary", "", it.body)]) for it in batch]


async def bodies(queues):
    return [body for (body,) in await queues.read("SELECT body FROM messages ORDER BY id")]


def test_a_commit_whose_answer_was_lost_is_counted_and_not_done_again(postgres):
    async def work(store):
        queues = await loaded(store)
        await queues.append([arrival(b"one")], {})
        outcomes = routed(await queues.next_inbound(9))
        wire.cut(1, at_answer=True)
        with pytest.raises(AwayError):
            await queues.record(outcomes, "1")
        wire.mend()
        await queues.append([arrival(b"two")], {})
        assert not await queues.record(outcomes, "1")
        assert await bodies(queues) == [b"one", b"two"]
        assert [each.body for each in await queues.next_outbound("out")] == [b"one"]
        counts = queues.counts
        assert (counts.received, counts.inbound, counts.waiting) == (2, 1, {"out": 1})

    with closing(Wire(postgres.port)) as wire:
        run(postgres.new_database().replace(f":{postgres.port}/", f":{wire.port}/"), work)


def test_a_crash_keeps_what_was_synced_and_nothing_lost_is_vouched_for_or_marked():
    async def work(store):
        queues, other = await loaded(store), await loaded(store, "other")
        await queues.append([arrival(b"synced")], {})
        await queues.file.sync()
        await queues.record(routed(await queues.next_inbound(9)), "1")
        loads, sent = queues.loads, await queues.next_outbound("out")
        await other.append([arrival(b"not synced")], {})
        server.kill()
        server.start()
        await asyncio.sleep(0)  # as the loop would have run meanwhile
        with pytest.raises(StorageError):
            await other.file.sync()
        for _ in range(2):  # the first finds out, and the second counts afresh
            with pytest.raises(StorageError):
                await queues.settle(sent, Delivery(), 1, {}, loads)
        assert await bodies(queues) == [b"synced"]
        assert queues.counts.inbound + queues.counts.waiting["out"] == 1
        assert len(await bodies(other)) == other.counts.received

    # Such a server holds a commit in memory until something makes it write.
    with Postgres(synchronous_commit="off", wal_writer_delay="10s") as server:
        run(server.new_database(), work)


def test_a_writer_that_was_replaced_writes_nothing_and_its_guard_keeps_it_out(postgres):
    async def work(store):
        former = await loaded(store)
        former.file.guard = Guard("?", (True,))
        await former.append([arrival(b"before")], {})
        present = await loaded(store)
        with pytest.raises(FencedError):
            await former.append([arrival(b"late")], {})
        former.file.guard = Guard("?", (False,))
        with pytest.raises(FencedError):
            await former.append([arrival(b"later")], {})
        await present.append([arrival(b"after")], {})
        assert await bodies(present) == [b"before", b"after"]

    run(postgres.new_database(), work)


async def until_a_session_waits(postgres, event):
    while not postgres.sql("SELECT 1 FROM pg_stat_activity WHERE wait_event = %s", event):
        await asyncio.sleep(0.01)


@pytest.mark.parametrize("lost", ["token", "lease"])
def test_a_writer_without_the_right_marks_nothing(postgres, lost):
    async def work(store):
        former = await loaded(store)
        await former.append([arrival(b"one")], {})
        await former.record(routed(await former.next_inbound(9)), "1")
        sent = await former.next_outbound("out")
        if lost == "token":
            await loaded(store)
        else:
            former.file.guard = Guard("?", (False,))
        with pytest.raises(FencedError):
            await former.settle(sent, Delivery(b"ACK"), 1, {}, former.loads)
        present = await loaded(store)
        assert await present.next_outbound("out") == sent
        assert await present.read("SELECT body FROM responses") == []

    run(postgres.new_database(), work)


@pytest.mark.parametrize("write", ["mark", "arrival"])
def test_a_write_that_waited_for_anothers_claim_is_fenced(postgres, write):
    async def work(store):
        former = await loaded(store)
        for body in (b"one", b"two"):  # so that the statements are prepared
            await former.append([arrival(body)], {})
        await former.record(routed(await former.next_inbound(9)), "1")
        first, second = await former.next_outbound("out")
        await former.settle([first], Delivery(), 1, {}, former.loads)
        with store.connect() as other, other.transaction():
            other.execute("SET search_path = quayline_messages_feed")
            other.execute("SELECT quayline.claim('quayline_messages_feed', 7)")
            late = asyncio.create_task(
                former.settle([second], Delivery(), 1, {}, former.loads)
                if write == "mark"
                else former.append([arrival(b"late")], {})
            )
            await until_a_session_waits(postgres, "relation")
        with pytest.raises(FencedError):
            await late
        present = await loaded(store)
        assert await present.next_outbound("out") == [second]
        assert await bodies(present) == [b"one", b"two"]

    run(postgres.new_database(), work)


def test_a_writer_that_is_stuck_in_a_transaction_does_not_hold_up_the_next(postgres):
    async def work(store):
        former = await loaded(store)
        async with former.turn() as writes:
            writes.add_message(None, "{}", "", b"stuck")
            writes.rows["SELECT FROM pg_sleep(100)"].append(())
            stuck = asyncio.create_task(writes.commit())
            await until_a_session_waits(postgres, "PgSleep")
            present = await loaded(store)
            with pytest.raises(AwayError, match="is away"):
                await stuck
        await present.append([arrival(b"next")], {})
        assert await bodies(present) == [b"next"]

    run(postgres.new_database(), work)


def test_connections_do_not_grow_with_channels(postgres):
    async def feed(queues):
        for _ in range(3):
            await queues.append([arrival(b"x")], {})
            await queues.file.sync()

    async def work(store):
        channels = [await loaded(store, f"feed-{number}") for number in range(15)]
        await asyncio.gather(*map(feed, channels))
        statement = "SELECT count(*) FROM pg_stat_activity WHERE datname = %s"
        assert postgres.sql(statement, store.server.arguments["dbname"])[0][0] <= 7
        assert {len(await bodies(each)) for each in channels} == {3}

    run(postgres.new_database(), work)


def test_nodes_that_start_together_migrate_once(postgres):
    def start(url):
        with closing(PostgresStore(url)) as store:
            return store.open("configuration").version()

    with ThreadPoolExecutor(3) as threads:
        versions = list(threads.map(start, [postgres.new_database()] * 3))
    assert versions == [len(migrations("configuration"))] * 3


@pytest.mark.parametrize(
    "url",
    [
        "",
        "mysql://user:hunter2@localhost/name",
        "host=localhost password=hunter2 dbname=name",
        "postgresql://user:hunter2@localhost",
        "postgresql://user:hun@ter2@localhost/name",
        "postgresql://user:hun/ter2@localhost/name",
        "postgresql://user:hun%ter2@localhost/name",
        "postgresql://user:hunter2@localhost/name?hunter2=1",
    ],
)
def test_a_faulty_url_is_explained_and_never_quoted(url):
    with pytest.raises(InvalidError, match="%40 for @") as refusal:
        Server(url)
    assert "ter2" not in refusal.value.describe(with_data=True)


def test_another_machine_is_reached_by_verified_tls_unless_the_url_says_otherwise(postgres):
    assert Server("postgresql://db.example.org/name").arguments["sslmode"] == "verify-full"
    assert Server("postgresql://db.example.org/x?sslmode=disable").arguments["sslmode"] == "disable"
    url, authority = postgres.new_database(), postgres.folder / "authority.pem"
    authority.write_text(postgres.authority.certificate)
    with pytest.raises(StorageError, match="TLS cannot be verified"):
        Server(f"{url}?sslmode=verify-full&sslrootcert=system").connect()

    async def work(store):
        queues = await loaded(store)
        await queues.append([arrival(bytes(5_000_000))], {})
        assert await bodies(queues) == [bytes(5_000_000)]
        assert await queues.one("SELECT ssl FROM pg_stat_ssl WHERE pid = pg_backend_pid()")

    run(f"{url}?sslmode=verify-full&sslrootcert={authority}", work)


def test_keys_that_leave_a_cache_together_are_found_by_its_index(postgres):
    keys = ["plain", 'a "quoted", {braced} one', "with\0nul", "long" * 1000, "stays"]
    removing = {"DELETE FROM cache WHERE key = ?": [(each,) for each in keys[:4]]}

    async def work(store):
        queues = await loaded(store)
        await queues.file.write({"INSERT INTO cache VALUES (?, '', 0)": [(it,) for it in keys]})
        [(statement, [row])] = in_bulk(removing)
        assert "Index Cond" in str(await queues.read(f"EXPLAIN {statement}", *row))
        await queues.file.write(removing)
        assert await queues.cache_keys() == ["stays"]

    run(postgres.new_database(), work)
