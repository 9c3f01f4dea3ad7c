import asyncio
import threading

import pytest

from quayline.runtime.search import ChannelSearch


@pytest.mark.anyio
async def test_a_cancelled_read_ends_only_with_its_thread_so_that_the_store_can_be_closed():
    may_end = threading.Event()
    reading = asyncio.create_task(ChannelSearch.read(may_end.wait, 60))
    await asyncio.sleep(0)
    reading.cancel()
    ended, _ = await asyncio.wait([reading], timeout=0.05)
    may_end.set()
    await asyncio.wait([reading])
    assert (ended, reading.cancelled()) == (set(), True)
