import gc

import pytest
from hypothesis import HealthCheck, settings

from tests.support.console import chromium, open_console  # noqa: F401 (fixtures)
from tests.support.databases import mariadb, postgres  # noqa: F401 (fixtures)
from tests.support.engine import Engine
from tests.support.file_servers import (  # noqa: F401
    file_server,
    ftp_server,
    local_files,
    openssh,
    remote_server,
    samba,
)
from tests.support.peers import Receiver
from tests.support.web import WebServer
from tests.support.wheel import installed  # noqa: F401

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """A full collection would otherwise stall every peer in this process, to walk all tests."""
    gc.freeze()


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """Shared by a module's tests, each of which uses channels of its own."""
    with Engine(tmp_path_factory.mktemp("engine")) as running:
        yield running


@pytest.fixture
def own_engine(tmp_path):
    with Engine(tmp_path) as running:
        yield running


@pytest.fixture
def receiver():
    with Receiver() as listening:
        yield listening


@pytest.fixture
def web():
    with WebServer() as serving:
        yield serving
