"""What is stored comes back the same, on SQLite and on PostgreSQL."""

import asyncio
import json
from contextlib import closing

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from quayline.pipeline.outcomes import Outcome, Output
from quayline.scripting.changes import CacheWrite, NewMessage
from quayline.storage.queues import Queues
from quayline.storage.store import store_of
from quayline.storage.stored_messages import Filter, StoredMessages
from tests.support.stores import arrival, data_folder

AWKWARD = st.text(st.sampled_from("\x00\x01\x02aB_ é\\\"'{},%?;😀"), max_size=6)


@pytest.fixture(scope="module", params=["sqlite", "postgresql"])
def store(request, tmp_path_factory, postgres):
    url = postgres.new_database() if request.param == "postgresql" else ""
    folder = data_folder(tmp_path_factory.mktemp("store"), url)
    folder.create()
    with closing(store_of(folder)) as opened:
        opened.open("configuration").close()
        yield opened


def with_queues(store, channel_id, work):
    async def run():
        queues = Queues(store.channel_file(channel_id))
        try:
            await queues.load()
            return await work(queues)
        finally:
            await queues.file.close()
            store.close()

    return asyncio.run(run())


@settings(max_examples=30)
@given(st.dictionaries(AWKWARD, AWKWARD, min_size=1))
@example({"".join(chr(0x4E00 + number * 7919 % 20_000) for number in range(3000)): "long key"})
def test_any_text_comes_back_whole_and_sorts_by_code_point(store, entries):
    with closing(store.open("shared_cache")) as database:
        database.run("DELETE FROM entries")
        statement = "INSERT OR REPLACE INTO entries VALUES ('', '', ?, 0, 0, NULL, ?)"
        database.run_many(statement, [*((key, "old") for key in entries), *entries.items()])
        assert database.run("SELECT key, value FROM entries ORDER BY key") == sorted(
            entries.items()
        )
        key = max(entries)
        assert database.one("SELECT value FROM entries WHERE key = ?", (key,)) == entries[key]
        listed = "SELECT count(*) FROM entries WHERE key IN (SELECT value FROM json_each(?))"
        assert database.one(listed, (json.dumps([*entries][1:]),)) == len(entries) - 1


def test_wide_keys_exact_times_and_all_bytes_survive(store):
    keys, body = [2**63 - 1, -(2**63)], bytes(range(256))

    async def work(queues):
        await queues.append([arrival(body), arrival(b"")], {})
        outcomes = [
            Outcome(each.id, ["source"], [Output("out", "binary", "", each.body)], order_key=key)
            for each, key in zip(await queues.next_inbound(9), keys, strict=True)
        ]
        await queues.record(outcomes, "1")
        async with queues.turn() as writes:
            writes.now = 1_798_761_600.1234567
            writes.add_effects(1, Outcome(1, changes=[CacheWrite("\x00", "1", False)]))
            writes.add_note(1, "noted")
            await writes.commit()
        moment = await queues.one("SELECT time FROM log")
        return await queues.next_outbound("out"), moment, await queues.cached("\x00")

    queued, moment, cached = with_queues(store, "wide", work)
    assert [(each.order_key, each.body) for each in queued] == [(keys[0], body), (keys[1], b"")]
    assert (moment, cached) == (1_798_761_600.1234567, "1")


def test_a_context_that_spells_a_nul_or_half_a_pair_can_be_searched(store):
    tags = {"tags": [["PID-5", "a\x00\ud800\\u0000"]]}

    async def work(queues):
        async with queues.turn() as writes:
            for context in (tags, tags | {"after": "split"}):
                writes.add_message(None, "{}", json.dumps(context), b"x")
            await writes.commit()

    with_queues(store, "contexts", work)
    with closing(StoredMessages(store, "contexts")) as stored:
        assert [each.id for each in stored.summaries([1, 2], Filter(arrivals_only=True))] == [1]


@pytest.mark.parametrize(("long_from", "looked_at"), [(2, [4, 3, 2, 1]), (3, [4, 3, 2])])
def test_a_long_queue_is_searched_from_the_newest_message_with_the_same_result(
    store, monkeypatch, long_from, looked_at
):
    async def work(queues):
        await queues.append([arrival(b"x")] * 4, {})
        [first] = await queues.next_inbound(1)
        await queues.record([Outcome(first.id, ["source"], discarded_by="source")], "1")

    monkeypatch.setattr("quayline.storage.stored_messages._LONG_QUEUE", long_from)
    with_queues(store, name := f"long-{long_from}", work)
    with closing(StoredMessages(store, name)) as stored:
        wanted = Filter(queue="inbound")
        assert stored.ids_below(99, wanted) == looked_at
        assert [each.id for each in stored.summaries(looked_at, wanted)] == [4, 3, 2]


SIZES = st.lists(st.sampled_from([0, 10, 200_000, 600_000]), max_size=4)


@settings(max_examples=25)
@given(st.lists(st.tuples(SIZES, st.integers(1, 5), st.booleans()), max_size=6))
def test_routing_gets_the_stored_queue_whatever_part_of_it_is_in_memory(store, steps):
    stored = """SELECT id, metadata, context, body FROM inbound JOIN messages ON id = message_id
        ORDER BY id"""

    async def work(queues):
        for sizes, most, adds_another in steps:
            await queues.append([arrival(bytes(size)) for size in sizes], {})
            batch, waiting = await queues.next_inbound(most), await queues.read(stored)
            assert batch == waiting[: max(len(batch), 1)][:most]
            added = [NewMessage(b"added", '{"a": "b"}', "{}")] * adds_another
            await queues.record([Outcome(it.id, ["source"], changes=added) for it in batch], "1")

    store.remove_channel("tail")
    with_queues(store, "tail", work)


def test_large_messages_are_read_a_few_at_a_time(store):
    async def work(queues):
        await queues.append([arrival(bytes([each]) * 3_000_000) for each in range(4)], {})
        return [each.id for each in await queues.next_inbound(64)]

    assert with_queues(store, "large", work) == [1]
    with closing(StoredMessages(store, "large")) as stored:
        bodies = stored.bodies([4, 99, 2, 1])
    assert [(each.id, each.body[:1]) for each in bodies] == [(4, b"\3"), (99, b""), (2, b"\1")]


def test_channels_whose_long_ids_begin_alike_are_kept_apart(store):
    first, second = "x" * 63 + "1", "x" * 63 + "2"
    with_queues(store, first, lambda queues: queues.append([arrival(b"first")], {}))
    assert with_queues(store, second, lambda queues: queues.next_inbound(1)) == []
    store.remove_channel(second)
    assert (store.has_messages(first), store.has_messages(second)) == (True, False)


def test_a_transaction_that_raises_stores_nothing(store):
    def add_and_fail():
        with database:
            database.run("INSERT INTO zones VALUES ('north')")
            raise KeyError

    with closing(store.open("configuration")) as database:
        with pytest.raises(KeyError):
            add_and_fail()
        assert database.run("SELECT name FROM zones") == [("default",)]
