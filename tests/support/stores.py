"""Which database the engines of this test run keep their data in.

With QUAYLINE_TEST_DATABASE=postgresql, each gets an empty database on one throw-away server.
"""

import atexit
import os
from functools import cache

import pytest

from quayline.content import Secret
from quayline.pipeline.intake import Member
from quayline.storage.folder import DataFolder
from quayline.storage.queues import Arrival

ON_POSTGRESQL = {"sqlite": False, "postgresql": True}[
    os.environ.get("QUAYLINE_TEST_DATABASE", "sqlite")
]

sqlite_only = pytest.mark.skipif(ON_POSTGRESQL, reason="it is about SQLite's own files")


@cache
def database_for(path):
    """The URL for a data folder, or "" for SQLite."""
    return _server().new_database() if ON_POSTGRESQL else ""


def data_folder(path, url=None):
    url = database_for(path) if url is None else url
    return DataFolder(path, Secret(url) if url else None)


def arrival(body):
    return Arrival(body, "{}", [Member(body)])


@cache
def _server():
    from tests.support.databases import Postgres  # which imports the engine, and so this

    server = Postgres().__enter__()
    atexit.register(server.__exit__)
    return server
