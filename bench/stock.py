"""Makes a large store quickly, by copying the rows of messages that really went through."""

from contextlib import closing

import apsw

from tests.support.engine import Engine

SEED = 1000
# For each table: its columns, with the ids moved on by `step`.
COPIES = {
    "messages": "id + step, received_at, parent_id, metadata, context, body",
    "routes": "message_id + step, revision, path, discarded_by",
    "outputs": """id + step, message_id + step, node, rank + step, order_key, queued_at, format,
        context, body""",
    "outbound": "node, rank + step, output_id + step, order_key",
    "responses": "output_id + step, time, accepted, attempts, body",
    "errors": "NULL, message_id + step, NULL, time, kind, node, held_key, facts, text, stack",
    "log": "NULL, time, level, node, message_id + step, text",
}


def multiply(engine: Engine, channel_id: str, messages: int) -> None:
    """The engine is stopped, and the channel holds `SEED` messages, which are indexed."""
    steps = [(step,) for step in range(SEED, messages, SEED)]
    with (
        closing(apsw.Connection(str(engine.data / "messages" / f"{channel_id}.db"))) as store,
        store,
    ):
        for table, columns in COPIES.items():
            store.execute(f"CREATE TEMP TABLE seed_{table} AS SELECT * FROM {table}")
            rows = f"SELECT {columns} FROM seed_{table}, (SELECT ? AS step)"
            store.executemany(f"INSERT INTO {table} {rows}", steps)
        store.execute("UPDATE totals SET count = count * ?", (len(steps) + 1,))
    with closing(apsw.Connection(str(engine.data / "search" / f"{channel_id}.db"))) as index, index:
        index.execute("CREATE TEMP TABLE seed AS SELECT * FROM entries WHERE field = 0")
        statement = "INSERT INTO entries SELECT value, message_id + ?, field FROM seed"
        index.executemany(statement, steps)
        index.execute("UPDATE progress SET up_to = ?", (messages,))
