CREATE TABLE settings (key TEXT PRIMARY KEY, value TEXT NOT NULL);

CREATE TABLE zones (name TEXT PRIMARY KEY);
INSERT INTO zones VALUES ('default');

CREATE TABLE users (name TEXT PRIMARY KEY, administrator INTEGER NOT NULL);
INSERT INTO users VALUES ('admin', 1);

CREATE TABLE grants (
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    zone TEXT NOT NULL REFERENCES zones,
    level TEXT NOT NULL CHECK (level IN ('view', 'manage', 'edit')),
    PRIMARY KEY (user_name, zone)
);

CREATE TABLE tokens (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    access TEXT NOT NULL CHECK (access IN ('read', 'manage', 'full')),
    audience TEXT NOT NULL CHECK (audience IN ('mcp', 'api')),
    created_at REAL NOT NULL
);

CREATE TABLE credentials (
    user_name TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    password_hash TEXT,
    sealed_totp BLOB,
    totp_step INTEGER NOT NULL DEFAULT 0, -- of the latest code that was used
    issuer TEXT,
    subject TEXT,
    UNIQUE (issuer, subject),
    CHECK ((password_hash IS NULL) != (subject IS NULL))
);

CREATE TABLE set_up_links (
    user_name TEXT PRIMARY KEY REFERENCES users ON DELETE CASCADE,
    hash TEXT NOT NULL UNIQUE,
    expires_at REAL NOT NULL
);

CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at REAL NOT NULL,
    used_at REAL NOT NULL
);

CREATE TABLE oauth_clients (
    id TEXT PRIMARY KEY,
    sealed BLOB NOT NULL, -- its metadata, which may hold a secret
    stored_at REAL NOT NULL,
    approved INTEGER NOT NULL
);
CREATE INDEX oauth_clients_by_age ON oauth_clients (approved, stored_at);

CREATE TABLE oauth_codes (
    hash TEXT PRIMARY KEY,
    user_name TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    request TEXT NOT NULL,
    expires_at REAL NOT NULL,
    token_id TEXT REFERENCES tokens ON DELETE CASCADE
);

CREATE TABLE oauth_approvals (
    token_id TEXT PRIMARY KEY REFERENCES tokens ON DELETE CASCADE,
    client_id TEXT NOT NULL,
    client_name TEXT NOT NULL,
    access TEXT NOT NULL CHECK (access IN ('read', 'manage', 'full')),
    resource TEXT NOT NULL,
    family_hash TEXT NOT NULL UNIQUE,
    refresh_hash TEXT NOT NULL,
    access_expires_at REAL NOT NULL,
    expires_at REAL NOT NULL
);

CREATE TABLE revisions (
    token TEXT PRIMARY KEY,
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    number INTEGER NOT NULL,
    saved_at REAL NOT NULL,
    saved_by TEXT NOT NULL,
    via TEXT NOT NULL,
    from_assistant INTEGER NOT NULL, -- all of a variable's values came through MCP
    stamp TEXT NOT NULL, -- changes when withheld values or secrets may have
    document TEXT NOT NULL,
    UNIQUE (kind, id, number)
);

CREATE TABLE objects (
    kind TEXT NOT NULL,
    id TEXT NOT NULL,
    zone TEXT NOT NULL REFERENCES zones,
    revision TEXT NOT NULL REFERENCES revisions,
    PRIMARY KEY (kind, id)
);

CREATE TABLE deployments (
    channel_id TEXT PRIMARY KEY,
    revision TEXT NOT NULL REFERENCES revisions,
    state TEXT NOT NULL CHECK (state IN ('started', 'paused', 'stopped'))
);

-- Samples are kept apart from revisions, so that deleting one leaves no copy behind.
CREATE TABLE samples (
    channel_id TEXT NOT NULL,
    id TEXT NOT NULL,
    position INTEGER NOT NULL,
    description TEXT NOT NULL,
    format TEXT NOT NULL,
    origin TEXT NOT NULL CHECK (origin IN ('mcp', 'console')),
    added_by TEXT NOT NULL,
    exportable INTEGER NOT NULL,
    is_text INTEGER NOT NULL,
    body BLOB NOT NULL,
    expect TEXT,
    stubs TEXT,
    checks_exportable INTEGER NOT NULL DEFAULT 1,
    PRIMARY KEY (channel_id, id)
);

-- Passwords and keys, encrypted. Only a saved or deployed revision keeps its own.
CREATE TABLE secrets (revision TEXT PRIMARY KEY REFERENCES revisions, sealed BLOB NOT NULL);

-- A Hub's engines. One that is invited has a code, and one that has enrolled has a secret.
CREATE TABLE fleet (
    id TEXT PRIMARY KEY,
    zone TEXT NOT NULL REFERENCES zones,
    description TEXT NOT NULL,
    code_hash TEXT UNIQUE,
    code_expires_at DOUBLE PRECISION,
    secret_hash TEXT UNIQUE,
    seen_at DOUBLE PRECISION,
    version TEXT,
    parting TEXT -- how its link last ended, if the site chose that
);
