"""A long job rests only while workers are busy."""

import asyncio
from types import SimpleNamespace

import pytest

from quayline import system
from quayline.runtime import giving_way


@pytest.mark.parametrize(("share", "rests"), [(0.01, []), (0.5, [0.5625, 0.5625])])
def test_a_long_job_rests_between_steps_only_while_workers_are_busy(monkeypatch, share, rests):
    clock, taken = SimpleNamespace(now=0.0), []

    async def sleep(seconds):
        taken.append(seconds)
        clock.now += seconds

    async def worker_seconds():
        return clock.now * share * system.core_count()

    async def job():
        pace = giving_way.GivingWay(worker_seconds)
        for _ in range(6):
            clock.now += 1 / 32
            await pace.between_steps()

    monkeypatch.setattr(giving_way, "time", SimpleNamespace(monotonic=lambda: clock.now))
    monkeypatch.setattr(giving_way, "asyncio", SimpleNamespace(sleep=sleep))
    asyncio.run(job())
    assert taken == rests
