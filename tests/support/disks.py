"""A disk that is full, as far as an engine's workers can tell."""

import resource
import sys
from contextlib import contextmanager, suppress

import psutil
import pytest

_TRIGGER = "CREATE OR REPLACE FUNCTION disk() RETURNS trigger LANGUAGE plpgsql AS $$BEGIN {}; END$$"


def disk_full(engine):
    return _database_full(engine) if engine.database else files_limited(engine, 1)


@contextmanager
def _database_full(engine):
    """Each row written to a channel's tables gets the error that a full disk gives."""
    with engine.store.connect() as database:
        database.execute(_TRIGGER.format("RAISE disk_full"))
        tables = "SELECT schemaname, tablename FROM pg_tables WHERE schemaname ~ '_messages_'"
        for schema, table in database.execute(tables).fetchall():
            database.execute(
                f"""CREATE OR REPLACE TRIGGER disk AFTER INSERT OR UPDATE OR DELETE
                ON "{schema}".{table} FOR EACH ROW EXECUTE FUNCTION disk()"""
            )
        try:
            yield
        finally:
            database.execute(_TRIGGER.format("RETURN NULL"))


@contextmanager
def files_limited(engine, size):
    if sys.platform != "linux":
        pytest.skip("only Linux can limit another process")
    workers = engine.processes("worker")
    for worker in workers:
        worker.rlimit(resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))
    try:
        yield
    finally:
        for worker in workers:
            with suppress(psutil.NoSuchProcess):
                worker.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)
