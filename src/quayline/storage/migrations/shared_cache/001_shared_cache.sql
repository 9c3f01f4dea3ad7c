CREATE TABLE entries (
    zone TEXT NOT NULL, -- empty for the global scope
    namespace TEXT NOT NULL,
    key TEXT NOT NULL,
    namespace_is_literal INTEGER NOT NULL,
    key_is_literal INTEGER NOT NULL,
    expires_at REAL,
    value TEXT NOT NULL,
    PRIMARY KEY (zone, namespace, key)
);
CREATE INDEX entries_by_expiry ON entries (expires_at) WHERE expires_at IS NOT NULL;
