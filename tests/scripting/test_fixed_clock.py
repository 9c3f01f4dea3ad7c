import time
import uuid
from datetime import UTC, datetime

import pytest

from quayline import clock
from tests.scripting.scripts import result_of
from tests.support.pipeline import logged, scripted

MOMENT = datetime(2001, 6, 15, 12, 0, 7, 250_000, UTC).timestamp()
FRESH = "Promise;"


@pytest.mark.parametrize("runtime", ["", FRESH])
def test_every_way_to_read_the_time_gives_the_fixed_one(runtime):
    script = """
        class Own extends Date {}
        return [
            [Date.now(), +new Date(), +new Own(), +new (new Date().constructor)()],
            [Date(), qie.formatDate('yyyy'), qie.evaluateTemplate('{SYSTEM_DATE[yyyy]}'),
             qie.createHL7Message().getValue('MSH-7'), qie.createASTMMessage().toString()],
            [+new Date(5), Date.UTC(1970, 0, 2), new Own() instanceof Date],
        ];
    """
    with clock.fixed(MOMENT, "a"):
        numbers, texts, others = result_of(runtime + script)
    assert numbers == [MOMENT * 1000] * 4
    assert [text for text in texts if "2001" not in text] == []
    assert others == [5, 86_400_000, True]


@pytest.mark.parametrize("runtime", ["", FRESH])
def test_the_seed_decides_ids_and_random_numbers(runtime):
    def drawn(seed, first=""):
        with clock.fixed(MOMENT, seed):
            return result_of(
                f"{runtime}{first}return [qie.getUUID(), qie.getUUID(), Math.random()]"
            )

    one, other, number = drawn("a")
    assert uuid.UUID(one).version == 4
    assert one != other
    assert 0 <= number < 1
    assert drawn("a") == [one, other, number]
    assert set(drawn("b")).isdisjoint([one, other, number])
    assert drawn("a", "Math.random();")[:2] == [one, other]


def test_a_script_that_loops_until_time_has_passed_still_ends():
    script = "const t = Date.now(); while (Date.now() < t + 50); return Date.now() - t;"
    with clock.fixed(MOMENT, "a"):
        assert result_of(script) == 51


def test_the_same_program_goes_back_to_the_real_clock():
    graph = scripted("qie.info(Date.now())")
    with clock.fixed(MOMENT, "a"):
        assert logged(graph.run()) == [str(round(MOMENT * 1000))]
    before = time.time()
    assert int(logged(graph.run())[0]) / 1000 >= before - 1
