import asyncio

import pytest

from quayline.runtime.runners import Runners
from quayline.runtime.verifying_files import reports_of


@pytest.fixture(scope="session")
def verify_texts():
    """What `quayline verify` does, without starting a process each time."""

    def verify(texts, **limits):
        files = {name: it if isinstance(it, bytes) else it.encode() for name, it in texts.items()}
        return loop.run_until_complete(reports_of(runners, files, limits))

    loop, runners = asyncio.new_event_loop(), Runners()
    yield verify
    loop.run_until_complete(runners.close())
    loop.close()
