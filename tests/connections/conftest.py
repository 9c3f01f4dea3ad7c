import asyncio

import pytest
import uvloop

from quayline.connections.database.settings import DatabaseSettings
from quayline.connections.web_service.settings import WebServiceSettings
from quayline.limits import Limits
from quayline.validation import validate


@pytest.fixture
def anyio_backend():
    return "asyncio", {"loop_factory": uvloop.new_event_loop}


@pytest.fixture
def data_folder(tmp_path):
    (tmp_path / "data").mkdir()
    return tmp_path / "data"


@pytest.fixture
async def open_client(data_folder):
    """Opens a client from settings as a user writes them."""
    clients = []

    def open_client(settings, *, limit=Limits.message_bytes, **more):
        settings = settings | more
        declared = WebServiceSettings if settings["url"].startswith("http") else DatabaseSettings
        clients.append(validate(declared, settings).open(Limits(message_bytes=limit), data_folder))
        return clients[-1]

    yield open_client
    await asyncio.gather(*(client.close() for client in clients))
