"""Test runs that nobody attends to, with real runners and a clock that the test moves."""

import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace

import psutil

from quayline.content import Content
from quayline.runtime.resources import Environment, Resources
from quayline.runtime.trials import Trials
from quayline.runtime.workers import LocalWorkers
from quayline.storage.folder import DataFolder
from tests.support.channels import channel, destination, mapping
from tests.support.hl7 import admission
from tests.support.pipeline import plan_of

SAMPLE = Content(admission("1"), "sample", {"sampleId": "one"})


@asynccontextmanager
async def run_before_a_loop(folder):
    plan = plan_of(channel(mapping("for (;;);"), destination()))
    resources, clock = Resources(Environment(DataFolder(folder))), SimpleNamespace(now=0)
    trials = Trials(resources, LocalWorkers(resources.environment, lock=-1), lambda: clock.now)
    try:
        trial = await trials.start("token", plan, SAMPLE)
        while trial.is_running:
            await trials.wait(trial)
        yield trials, trial, plan, clock
    finally:
        await resources.close()


def test_half_an_hour_of_disuse_closes_a_run(tmp_path):
    async def scenario():
        async with run_before_a_loop(tmp_path) as (trials, trial, _, clock):
            clock.now = 29 * 60
            await trials.wait(trials.of("token"))
            clock.now += 29 * 60
            assert trials.find("token") is trial
            clock.now += 2 * 60
            assert trials.find("token") is None

    asyncio.run(scenario())


def test_a_step_that_nobody_asks_after_for_a_minute_is_killed(tmp_path):
    async def scenario():
        others = set(psutil.Process().children())
        async with run_before_a_loop(tmp_path) as (trials, trial, plan, clock):
            [runner] = set(psutil.Process().children()) - others
            stepping = asyncio.create_task(trials.advance(trial, plan, None))
            await asyncio.sleep(0.2)
            clock.now = 59
            trials.expire()
            assert trial.is_running
            clock.now = 61
            trials.expire()
            await stepping
            assert (trial.is_running, trial.end_reason) == (False, "stopped")
            async with asyncio.timeout(20):
                while runner.is_running():
                    await asyncio.sleep(0.02)
            assert await trials.start("token", plan, SAMPLE) is not trial

    asyncio.run(scenario())
