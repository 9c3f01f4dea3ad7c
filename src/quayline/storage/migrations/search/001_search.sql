-- All of this can be made again from the channel's messages.
CREATE TABLE entries (
    value TEXT NOT NULL,
    message_id INTEGER NOT NULL,
    field INTEGER NOT NULL,
    PRIMARY KEY (value, message_id, field)
) WITHOUT ROWID;
CREATE INDEX entries_by_message ON entries (message_id);

CREATE TABLE progress (recipe TEXT NOT NULL, up_to INTEGER NOT NULL, pruned_at REAL NOT NULL);
INSERT INTO progress VALUES ('', 0, 0);
