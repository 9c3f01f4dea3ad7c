"""Kills, loops and slow services cost no count, no spawned message and no other channel."""

import random
import re
import time

from tests.support.assistant import Assistant
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission, control_id_of
from tests.support.objects import service
from tests.support.peers import send
from tests.support.web import HANG, Answer


def test_kills_during_splits_counts_and_hand_overs_double_and_lose_none(engine):
    parents, children = 60, 10
    last = channel(
        mapping("channelCache.increment('n');"), destination(), source={"type": "channel"}
    )
    count = "channelCache.increment('parents'); qie.pause(60);"
    number = "message.setValue('MSH-10', channelCache.increment('children')); qie.pause(1);"
    first = channel(
        mapping(count, {"type": "split", "path": "OBX"}, then=["number"]),
        mapping(number, name="number"),
        destination({"type": "channel", "channelId": last["id"]}),
    )
    engine.deploy(last)
    engine.deploy(first)
    results = b"".join(b"OBX|%d\r" % each for each in range(2, children + 1))
    batch = b"".join(admission("1", f"P{each}") + results for each in range(parents))
    assert send(first, batch) == ["AA"]

    def counted(document, key):
        rows = engine.stored(document["id"], f"SELECT value FROM cache WHERE key = '{key}'")
        return int(rows[0][0]) if rows else 0

    chance = random.Random(4)
    for victim in ["runner", "worker", "supervisor"] * 2:
        before = counted(first, "children")
        eventually(lambda before=before: counted(first, "children") > before)
        time.sleep(chance.uniform(0, 0.1))
        assert counted(first, "children") < parents * children
        if victim == "supervisor":
            engine.kill()
            engine.start()
        for process in engine.processes(victim):
            process.kill()
    eventually(lambda: counted(last, "n") >= parents * children, seconds=90)

    bodies = [
        body for (body,) in engine.stored(last["id"], "SELECT body FROM messages ORDER BY id")
    ]
    assert list(map(control_id_of, bodies)) == [str(n + 1) for n in range(parents * children)]
    parts = [re.search(rb"P(\d+)\^.*OBX\|(\d+)", body, re.DOTALL).groups() for body in bodies]
    assert parts == [(b"%d" % p, b"%d" % (c + 1)) for p in range(parents) for c in range(children)]
    assert (counted(first, "parents"), counted(last, "n")) == (parents, parents * children)
    assert engine.errors(first["id"]) == engine.errors(last["id"]) == {}


def test_a_loop_and_a_slow_service_hold_up_neither_a_third_channel_nor_mcp(engine, receiver, web):
    web.on("/", HANG)
    engine.save(slow := service(web.url, whenAway="fail", timeoutSeconds=600))
    mark = f"qie.callRESTWebService('{slow['id']}', 'looping', 'GET');"
    web.on("/looping", Answer())
    looping = channel(mapping(mark + "for (;;);"), destination())
    waiting = channel(mapping({"type": "webService", "connection": slow["id"]}), destination())
    flowing = channel(mapping("channelCache.increment('n');"), destination(mllp(receiver.port)))
    for document in (looping, waiting, flowing):
        engine.deploy(document)
    send(looping, admission("1"))
    send(waiting, admission("1"))
    eventually(lambda: len(web.seen), 2)

    ids = [str(number) for number in range(50)]
    send(flowing, *map(admission, ids))
    receiver.gets(*ids)
    with Assistant(engine) as assistant:
        assert (
            assistant.run(flowing["id"], assistant.push(flowing["id"], admission("1")))[-1][
                "endReason"
            ]
            == "destination"
        )
        for stuck in (looping, waiting):
            [status] = assistant.call("get_status", channelId=stuck["id"])["channels"]
            assert (status["queues"]["inbound"], status["errors"]) == (1, [])
    engine.control(looping["id"], "stop")


def test_a_loop_a_memory_bomb_recursion_or_a_runaway_pattern_costs_only_its_message(
    own_engine, receiver
):
    own_engine.set("limits.scriptSeconds", 1)
    own_engine.set("limits.scriptMemoryBytes", 16 * 1024 * 1024)
    script = """
        const id = message.getValue('MSH-10');
        message.setValue('MSH-10', channelCache.increment('n'));
        if (id == 'loop') for (;;);
        if (id == 'bomb') for (const all = []; ; ) all.push(new Uint8Array(1e6));
        if (id == 'deep') (function down() { down(); })();
        if (id == 'pattern') /(a+)+$/.test('a'.repeat(60) + 'b');"""
    own_engine.deploy(document := channel(mapping(script), destination(mllp(receiver.port))))
    ids = ["good", "loop", "good", "bomb", "deep", "pattern", "good"]
    send(document, b"".join(map(admission, ids)))
    receiver.gets("1", "2", "3")
    expected = {("timeout", "map"): 2, ("memory", "map"): 1, ("script", "map"): 1}
    assert own_engine.errors(document["id"]) == expected
