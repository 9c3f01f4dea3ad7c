"""A backlog of heavy messages is shared among runners, and nobody can tell."""

from itertools import count

import pytest

from quayline import system
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.peers import send

SCRIPT = """
    const id = Number(message.getValue('MSH-10')), place = id % 200;
    for (const end = Date.now() + 8; Date.now() < end; );
    if (place === 70) throw new Error('planned');
    if (place >= 90 && place < 100) message.setValue('MSH-10', `n${channelCache.increment('n')}`);
    if (place >= 160 && place < 170) qie.spawnNewMessage(message);
"""


@pytest.mark.skipif(system.core_count() < 2, reason="one core has one runner")
def test_order_counts_errors_and_spawned_messages_are_as_with_one_runner(own_engine, receiver):
    script = {"type": "script", "script": SCRIPT}
    document = channel(mapping(script), destination(mllp(receiver.port)))
    own_engine.deploy(document)
    send(document, b"".join(map(admission, range(400))))
    expected, counter = [], count(1)
    for number in range(400):
        name = f"n{next(counter)}" if 90 <= number % 200 < 100 else str(number)
        expected += [name] * ((number % 200 != 70) + (160 <= number % 200 < 170))
    eventually(lambda: receiver.ids, expected, seconds=120)
    assert own_engine.errors(document["id"]) == {("script", "map"): 2}
    assert len(own_engine.processes("worker")[0].children()) > 1
