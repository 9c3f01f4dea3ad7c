-- Wide rows are written once and never updated. Queues are narrow tables that point at them, so
-- that moving a message on touches one page.

CREATE TABLE messages (
    id INTEGER PRIMARY KEY,
    received_at REAL NOT NULL,
    parent_id INTEGER,
    metadata TEXT NOT NULL,
    context TEXT NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX messages_by_parent ON messages (parent_id) WHERE parent_id IS NOT NULL;

CREATE TABLE inbound (message_id INTEGER PRIMARY KEY);

-- Spawned messages run before all of the inbound, lowest position first.
CREATE TABLE spawned (
    position INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL UNIQUE,
    node TEXT NOT NULL
);

-- Messages from the error queue that are to run again. Their errors stay until they have.
CREATE TABLE reruns (message_id INTEGER PRIMARY KEY, rank INTEGER NOT NULL);
CREATE INDEX reruns_in_order ON reruns (rank);

-- A person discarded the message while it still waited for these destinations, a JSON list. If one
-- of them then rejects it, a resubmission goes nowhere else.
CREATE TABLE given_up (message_id INTEGER PRIMARY KEY, except_for TEXT NOT NULL);

-- A person's correction, which a rerun reads in place of the bytes as received.
CREATE TABLE edits (message_id INTEGER PRIMARY KEY, body BLOB NOT NULL);

-- Stored messages that a backfill has yet to copy into the inbound queue.
CREATE TABLE backfill (message_id INTEGER PRIMARY KEY);

CREATE TABLE replies (message_id INTEGER PRIMARY KEY, body BLOB NOT NULL);

CREATE TABLE cache (key TEXT PRIMARY KEY, value TEXT NOT NULL, key_is_literal INTEGER NOT NULL);

CREATE TABLE routes (
    message_id INTEGER PRIMARY KEY,
    revision TEXT NOT NULL,
    path TEXT NOT NULL,
    discarded_by TEXT
);
CREATE INDEX routes_discarded ON routes (message_id) WHERE discarded_by IS NOT NULL;

CREATE TABLE outputs (
    id INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL,
    node TEXT NOT NULL,
    rank INTEGER NOT NULL,
    order_key INTEGER NOT NULL,
    queued_at REAL NOT NULL,
    format TEXT NOT NULL,
    context TEXT NOT NULL,
    body BLOB NOT NULL
);
CREATE INDEX outputs_by_message ON outputs (message_id);

-- The rank is the id of the message that arrived, so a resubmitted one takes its old place.
CREATE TABLE outbound (
    node TEXT NOT NULL,
    rank INTEGER NOT NULL,
    output_id INTEGER NOT NULL,
    order_key INTEGER NOT NULL,
    PRIMARY KEY (node, rank, output_id)
) WITHOUT ROWID;

CREATE TABLE responses (
    output_id INTEGER NOT NULL,
    time REAL NOT NULL,
    accepted INTEGER NOT NULL,
    attempts INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (output_id, time)
) WITHOUT ROWID;

CREATE TABLE errors (
    id INTEGER PRIMARY KEY,
    message_id INTEGER NOT NULL,
    output_id INTEGER UNIQUE,
    time REAL NOT NULL,
    kind TEXT NOT NULL,
    node TEXT NOT NULL,
    held_key INTEGER, -- outputs with this order key wait for as long as the error stands
    facts TEXT NOT NULL,
    text TEXT NOT NULL,
    stack TEXT NOT NULL
);
CREATE INDEX errors_by_message ON errors (message_id);
CREATE INDEX errors_by_group ON errors (kind, node);
CREATE INDEX errors_that_hold ON errors (node, held_key) WHERE held_key IS NOT NULL;

CREATE TABLE log (
    id INTEGER PRIMARY KEY,
    time REAL NOT NULL,
    level TEXT NOT NULL,
    node TEXT NOT NULL,
    message_id INTEGER,
    text TEXT NOT NULL
);
CREATE INDEX log_by_message ON log (message_id);
CREATE INDEX log_by_level ON log (level);

CREATE TABLE totals (
    name TEXT NOT NULL,
    node TEXT NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (name, node)
) WITHOUT ROWID;

-- What a node remembers across restarts: a source's bookmarks, a destination's pause.
CREATE TABLE node_state (
    node TEXT NOT NULL,
    key TEXT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (node, key)
) WITHOUT ROWID;

CREATE VIEW message_queues AS
SELECT id AS message_id,
    CASE
        WHEN EXISTS (SELECT 1 FROM inbound WHERE inbound.message_id = messages.id) THEN 'inbound'
        WHEN EXISTS (SELECT 1 FROM spawned WHERE spawned.message_id = messages.id) THEN 'inbound'
        WHEN EXISTS (SELECT 1 FROM reruns WHERE reruns.message_id = messages.id) THEN 'inbound'
        WHEN EXISTS (SELECT 1 FROM errors WHERE errors.message_id = messages.id) THEN 'error'
        WHEN EXISTS (
            SELECT 1 FROM outputs CROSS JOIN outbound
                ON (outbound.node, outbound.rank, output_id) = (outputs.node, outputs.rank, outputs.id)
            WHERE outputs.message_id = messages.id
        ) THEN 'outbound'
        WHEN EXISTS (
            SELECT 1 FROM routes WHERE routes.message_id = messages.id AND discarded_by IS NOT NULL
        ) THEN 'discarded'
        ELSE 'completed'
    END AS queue
FROM messages;
