from contextlib import closing

import apsw

from quayline.storage.sqlite import SqliteDatabase


def test_a_statement_with_a_bound_limit_is_compiled_once(tmp_path):
    actions = []
    with closing(SqliteDatabase(tmp_path / "a.db", "messages", sync_each_commit=False)) as database:
        database.connection.authorizer = lambda action, *_: actions.append(action) or apsw.SQLITE_OK
        for _ in range(3):
            database.run("SELECT id FROM messages LIMIT ?", (64,))
    assert actions.count(apsw.SQLITE_SELECT) == 1
