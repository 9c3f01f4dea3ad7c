"""What the database lets a node do once its lease is gone."""

import asyncio
from contextlib import ExitStack, closing

import psycopg
import pytest

from quayline.errors import InvalidError
from quayline.pipeline.intake import Member
from quayline.storage.cluster import lease_guard
from quayline.storage.database import FencedError
from quayline.storage.postgres.registry import Registry
from quayline.storage.postgres.store import PostgresStore
from quayline.storage.queues import Arrival, Queues
from tests.support.engine import eventually

HOUR = 3600


@pytest.fixture
def node(postgres, monkeypatch):
    """Gives the store and the registry of the node with some name."""
    url = postgres.new_database()
    with ExitStack() as stack:

        def named(name, database=url, kind="configuration"):
            monkeypatch.setenv("PGAPPNAME", name)
            store = stack.enter_context(closing(PostgresStore(database)))
            store.open(kind)
            return store, stack.enter_context(closing(Registry(store.server)))

        yield named


def lapse(store, name):
    store.common.run("UPDATE nodes SET lease = interval '0' WHERE name = ?", (name,))


def test_a_node_whose_lease_lapsed_can_neither_store_nor_grant(node, postgres):
    (store, north), (_, south) = node("north"), node("south")
    term, other = north.join("north", "1", HOUR), south.join("south", "1", HOUR)
    lease, queues = north.grant("adt", term, term), Queues(store.channel_file("adt"))
    queues.file.guard = lease_guard("adt", lease.fence)
    message = [Arrival(b"one", "{}", [Member(b"one")])]

    async def store_before_and_after():
        await queues.load()
        await queues.append(message, {})
        store.pool.close()  # as when it wakes, it connects anew
        lapse(store, "north")
        assert south.end_overdue() == ["north"]
        sessions = "SELECT pid FROM pg_stat_activity WHERE application_name = 'north'"
        eventually(lambda: postgres.sql(sessions), [])
        for _ in range(2):  # the second time it tries to claim the channel back
            with pytest.raises(FencedError):
                await queues.append(message, {})
        store.pool.close()

    asyncio.run(store_before_and_after())
    assert store.open("messages", "adt").one("SELECT count(*) FROM messages") == 1
    with pytest.raises(FencedError):
        north.grant("adt", other, term)
    assert south.grant("adt", other, other).fence > lease.fence
    assert (south.roster().leader, list(south.lost())) == (other, ["north"])


def test_a_node_that_froze_in_a_transaction_loses_its_locks_with_its_lease(node, postgres):
    (store, north), (other_store, south) = node("north"), node("south")
    bystander = node("north", postgres.new_database())[0].connect()
    north.join("north", "1", HOUR)
    with bystander, closing(store.connect()) as frozen:
        frozen.execute("BEGIN; LOCK TABLE quayline.notes")
        lapse(other_store, "north")
        south.end_overdue()
        other_store.set_note("free", b"yes")
        with pytest.raises(psycopg.OperationalError):
            frozen.execute("COMMIT")
        bystander.execute("SELECT 1")


def test_a_node_of_another_release_is_refused_while_others_run(node):
    (_, north), (_, south) = node("north"), node("south")
    term = north.join("north", "1.0", HOUR)
    with pytest.raises(InvalidError, match=r"have Quayline 1\.0, and this one has 1\.1"):
        south.join("south", "1.1", HOUR)
    north.leave(term)
    assert south.join("south", "1.1", HOUR) > term


def test_another_release_migrates_nothing_under_running_nodes(node):
    store, north = node("north")
    north.join("north", "0.0.0", HOUR)
    with pytest.raises(InvalidError, match=r"running nodes have Quayline 0\.0\.0"):
        node("south", kind="audit")
    assert store.schema("audit").version() == 0
    lapse(store, "north")
    node("south", kind="audit")
    assert store.schema("audit").version()
