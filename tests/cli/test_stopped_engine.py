"""Commands on a data folder whose engine is stopped, and the audit log's proof of itself."""

import json
import shutil
from contextlib import closing

import apsw
import pytest

from tests.support.engine import Engine, quayline


@pytest.fixture(scope="module")
def used_folder(tmp_path_factory):
    """With six audit entries."""
    with Engine(tmp_path_factory.mktemp("used")) as engine:
        for name in ("one", "two", "three"):
            engine.call("add_zone", name=name)
    return engine.data


@pytest.fixture
def stopped(used_folder, tmp_path):
    shutil.copytree(used_folder, tmp_path / "data")
    return Engine(tmp_path)


def tamper(engine, statement):
    with closing(apsw.Connection(str(engine.data / "audit.db"))) as database:
        database.execute(statement)


def test_what_is_set_up_while_stopped_holds_once_started(stopped):
    stopped.cli("settings", "set", "mcp.maxPageSize", "7")
    assert "start one with: quayline serve" in stopped.cli("status", succeeds=False)
    with stopped as running:
        assert json.loads(running.cli("settings", "list", "--json"))["mcp.maxPageSize"] == 7
        assert running.cli("audit", "verify") == "The audit log is intact. Entries: 8.\n"
        tamper(running, "DELETE FROM audit WHERE number = 8")
        assert "entry 8 is missing" in running.cli("audit", "verify", succeeds=False)


def test_a_folder_where_no_engine_has_run_is_not_made(tmp_path):
    done = quayline("zone", "list", "--data", tmp_path / "typo")
    assert "no engine has run here" in done.stderr
    assert not (tmp_path / "typo").exists()


def test_the_audit_log_is_listed_oldest_first(stopped):
    entries = json.loads(stopped.cli("audit", "list", "--json"))
    assert [each["number"] for each in entries] == [1, 2, 3, 4, 5, 6]
    assert [each["zone"] for each in entries[1::2]] == ["one", "two", "three"]
    last_line = stopped.cli("audit", "list").splitlines()[-1]
    assert " ".join(last_line.split()[2:]) == "TOOL_OUTCOME admin cli add_zone ok call=5 zone=three"


@pytest.mark.parametrize(
    ("statement", "finding"),
    [
        ("UPDATE audit SET entry = replace(entry, 'two', 'six')", "entry 4 was changed"),
        ("UPDATE audit SET entry = 'x' WHERE number = 6", "entry 6 was changed"),
        ("DELETE FROM audit WHERE number = 3", "entry 3 is missing"),
        ("DELETE FROM audit", "entries 1 to 6 are missing"),
        ("DROP TABLE audit", "the audit log is damaged"),
    ],
)
def test_verify_finds_an_edit_or_a_removal(stopped, statement, finding):
    tamper(stopped, statement)
    assert finding in stopped.cli("audit", "verify", succeeds=False)


def test_a_cut_off_tail_stays_in_sight_under_later_entries(stopped):
    tamper(stopped, "DELETE FROM audit WHERE number > 4")
    stopped.cli("zone", "add", "four")
    verdict = json.loads(stopped.cli("audit", "verify", "--json", succeeds=False))
    assert verdict == {"entries": 6, "problems": ["entries 5 to 6 are missing"]}


@pytest.mark.parametrize("files", ["audit.head", "audit.*"])
def test_deleting_the_head_or_the_whole_log_is_found(stopped, files):
    for file in stopped.data.glob(files):
        file.unlink()
    assert "the head was lost" in stopped.cli("audit", "verify", succeeds=False)


def test_another_key_is_refused(stopped):
    printed = stopped.cli("audit", "verify", env={"QUAYLINE_KEY": "A" * 43}, succeeds=False)
    assert "not the key that the data folder was made with" in printed
