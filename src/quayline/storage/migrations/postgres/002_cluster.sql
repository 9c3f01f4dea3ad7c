-- A node gets a new term each time that it joins, and the lowest term leads.
CREATE TABLE nodes (
    term BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    release TEXT NOT NULL,
    lease INTERVAL NOT NULL,
    sessions TEXT NOT NULL DEFAULT current_setting('application_name'), -- labels its connections
    line TEXT NOT NULL DEFAULT '', -- where calls reach it
    joined_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp(),
    renewed_at TIMESTAMPTZ NOT NULL DEFAULT clock_timestamp()
);

-- A lease ends with its node's term, or when the leader moves the channel.
CREATE TABLE leases (
    channel_id TEXT PRIMARY KEY,
    term BIGINT NOT NULL REFERENCES nodes ON DELETE CASCADE,
    fence BIGINT GENERATED ALWAYS AS IDENTITY
);

-- Nodes that went without being stopped, and have not come back.
CREATE TABLE lost_nodes (name TEXT PRIMARY KEY, lost_at TIMESTAMPTZ NOT NULL);
