CREATE TABLE audit (number INTEGER PRIMARY KEY, entry TEXT NOT NULL, mac TEXT NOT NULL);

-- The latest link, sealed. Only nodes that share a database keep it here as well as in a file.
CREATE TABLE head (only_row INTEGER PRIMARY KEY, sealed BLOB NOT NULL);
