-- What PostgreSQL needs beside the schemas that mirror SQLite's files. This is not translated.

CREATE TABLE notes (name text PRIMARY KEY, data bytea NOT NULL);

-- Who writes each channel. A crash or a failover empties an unlogged table, and that is how a
-- writer learns that commits which it did not sync may be gone.
CREATE UNLOGGED TABLE writers (part text PRIMARY KEY, token bigint NOT NULL);

CREATE FUNCTION require(holds boolean) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    IF holds IS NOT TRUE THEN
        RAISE 'the right to write was lost' USING ERRCODE = 'QY001';
    END IF;
END $$;

-- Part of each transaction of a channel's writer. The token is read only once the lock is held.
CREATE FUNCTION enter(name text, lock_id integer, held bigint, is_allowed boolean)
RETURNS boolean LANGUAGE plpgsql AS $$
DECLARE
    locked text := pg_advisory_xact_lock_shared(20825, lock_id);
BEGIN
    PERFORM FROM quayline.writers WHERE part = name AND token = held;
    IF (FOUND AND is_allowed) IS NOT TRUE THEN
        PERFORM quayline.require(false);
    END IF;
    RETURN true;
END $$;

-- The former writer may be frozen in the middle of a transaction, so it is not waited for.
CREATE FUNCTION claim(name text, lock_id integer, held bigint) RETURNS void LANGUAGE plpgsql AS $$
BEGIN
    PERFORM pg_terminate_backend(pid) FROM pg_locks
    WHERE locktype = 'advisory' AND classid = 20825 AND objid = lock_id AND objsubid = 2
        AND mode = 'ShareLock'
        AND database = (SELECT oid FROM pg_database WHERE datname = current_database());
    PERFORM pg_advisory_xact_lock(20825, lock_id);
    INSERT INTO quayline.writers VALUES (name, held) ON CONFLICT (part) DO UPDATE SET token = held;
END $$;

-- An index takes at most about 2,700 bytes of a key.
CREATE FUNCTION digest(text) RETURNS bytea LANGUAGE sql IMMUTABLE STRICT
RETURN sha256(convert_to($1, 'UTF8'));

-- PostgreSQL refuses JSON that spells a NUL or half a surrogate pair anywhere. The fields that
-- statements read hold neither.
CREATE FUNCTION field(text, text) RETURNS text LANGUAGE sql IMMUTABLE STRICT
RETURN replace(replace(nullif($1, ''), '\u0000', '\u0001'), '\ud', '\u0')::json ->> $2;
