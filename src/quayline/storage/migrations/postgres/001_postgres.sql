-- What PostgreSQL needs beside the schemas that mirror SQLite's files. This is not translated.

CREATE TABLE notes (name text PRIMARY KEY, data bytea NOT NULL);

-- Who writes each channel. A crash or a failover empties an unlogged table, and that is how a
-- writer learns that commits which it did not sync may be gone.
CREATE UNLOGGED TABLE writers (part text PRIMARY KEY, token bigint NOT NULL);

CREATE FUNCTION require(holds boolean) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE 'the right to write was lost' USING ERRCODE = 'QY001';
    END IF;
    RETURN true;
END $$;

-- Each of a writer's transactions locks its outbound table for writing before it reads the token.
-- The former writer may be frozen in the middle of one, so it is not waited for.
CREATE FUNCTION claim(name text, held bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_terminate_backend(pid) FROM pg_locks
    WHERE relation = to_regclass('outbound') AND mode = 'RowExclusiveLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
    LOCK TABLE outbound IN SHARE ROW EXCLUSIVE MODE;
    INSERT INTO quayline.writers VALUES (name, held) ON CONFLICT (part) DO UPDATE SET token = held;
END $$;

-- An index takes at most about 2,700 bytes of a key.
CREATE FUNCTION digest(text) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN sha256(convert_to($1, 'UTF8'));

-- PostgreSQL refuses JSON that spells a NUL or half a surrogate pair anywhere. The fields that
-- statements read hold neither.
CREATE FUNCTION field(text, text) RETURNS text LANGUAGE sql IMMUTABLE STRICT
RETURN replace(replace(nullif($1, ''), '\u0000', '\u0001'), '\ud', '\u0')::json ->> $2;
