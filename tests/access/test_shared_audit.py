"""One audit chain for nodes that share a database, and what shows when that is changed."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from quayline.access.callers import FOLDER_OWNER
from quayline.access.shared_audit import SharedAuditLog
from quayline.storage.configuration import Configuration
from quayline.storage.store import store_of
from tests.support.stores import data_folder


@pytest.fixture
def nodes(postgres, tmp_path):
    url = postgres.new_database()
    folders = [data_folder(tmp_path / name, url) for name in "ab"]
    for folder in folders:
        folder.create()
    with closing(store_of(folders[0])), closing(store_of(folders[1])):
        yield [SharedAuditLog(each, b"key", Configuration(each)) for each in folders]


def write(log, count):
    return [log.record("TOOL_CALL", FOLDER_OWNER) for _ in range(count)]


def problems(log):
    return asyncio.run(log.verify())[1]


def test_nodes_that_write_at_once_make_one_chain(nodes):
    with ThreadPoolExecutor() as threads:
        first, second = threads.map(write, nodes, [20, 20])
    assert sorted(first + second) == list(range(1, 41))
    assert [asyncio.run(each.verify()) for each in nodes] == [(40, [])] * 2


def test_a_cut_off_end_shows_on_a_node_that_wrote_none_of_it_and_stays_in_sight(nodes):
    write(nodes[0], 5)
    nodes[0].rows.database.run("DELETE FROM audit WHERE number > 3")
    assert problems(nodes[1]) == ["entries 4 to 5 are missing"]
    write(nodes[1], 1)
    assert problems(nodes[1]) == ["entries 4 to 5 are missing"]


def test_a_deleted_head_shows(nodes):
    write(nodes[0], 2)
    nodes[0].rows.database.run("DELETE FROM head")
    assert problems(nodes[1]) == ["the record of the latest entry is missing or was changed"]
    write(nodes[1], 1)
    assert problems(nodes[0]) == ["the head was lost before entry 3, so some may be gone"]


def test_a_log_that_is_set_back_with_its_old_head_shows_on_the_node_that_wrote_last(nodes):
    write(nodes[0], 2)
    old = nodes[0].rows.shared_head()
    write(nodes[0], 2)
    nodes[0].rows.database.run("DELETE FROM audit WHERE number > 2")
    nodes[0].rows.set_shared_head(old)
    write(nodes[1], 3)
    assert problems(nodes[0]) == ["entry 4 is not the one that was written"]
    write(nodes[0], 1)
    assert problems(nodes[1]) == ["the head was lost before entry 6, so some may be gone"]
