"""The nodes that share the database, and which of them holds each channel.

Only the database's clock is read. Each transaction is one round trip, so a node that freezes keeps
no lock that others' heartbeats need.
"""

from quayline.errors import InvalidError
from quayline.storage.cluster import (
    CHANGES,
    IS_CONNECTED,
    IS_OVERDUE,
    ITS_SESSIONS,
    OTHER_RELEASES,
    Lease,
    Member,
    Roster,
    leader_guard,
    mixed_releases,
)
from quayline.storage.database import Row, StorageError
from quayline.storage.postgres.pools import BlockingPool
from quayline.storage.postgres.server import SECONDS_TO_ANSWER, Server
from quayline.storage.postgres.session import COMMON, DURABLY, ONCE, Step

_ANNOUNCE: Step = (f"SELECT FROM pg_notify('{CHANGES}', '')", ONCE)
_IS_OURS = "sessions = current_setting('application_name')"

_END_OVERDUE = f"""
    WITH ended AS (
        DELETE FROM nodes WHERE {IS_OVERDUE}
        RETURNING name, sessions),
    noted AS (
        INSERT INTO lost_nodes SELECT name, clock_timestamp() FROM ended
        ON CONFLICT (name) DO UPDATE SET lost_at = excluded.lost_at)
    SELECT name, (SELECT count(pg_terminate_backend(pid)) FROM {ITS_SESSIONS} AND NOT {_IS_OURS})
    FROM ended"""
# Nodes join one at a time, so that no term appears below one that already leads.
_JOIN = f"""
    SELECT FROM pg_advisory_xact_lock(20826, 0);
    DELETE FROM nodes WHERE name = ? AND ({_IS_OURS} OR NOT {IS_CONNECTED});
    INSERT INTO nodes (name, release, lease) SELECT ?1, ?2, make_interval(secs => ?3)
    WHERE NOT EXISTS (SELECT 1 FROM nodes WHERE name = ?1 OR (release != ?2 AND {IS_CONNECTED}))
    RETURNING term;
    DELETE FROM lost_nodes WHERE name IN (SELECT name FROM nodes)"""
_GRANT = """
    INSERT INTO leases (channel_id, term) SELECT ?, term FROM nodes WHERE term = ? FOR KEY SHARE
    ON CONFLICT (channel_id) DO UPDATE SET term = excluded.term, fence = DEFAULT RETURNING fence"""


class NameTakenError(InvalidError):
    """It may be by a node that has died or frozen, and so be free once its lease runs out."""

    renewed_at: object = None


class Registry:
    """The heartbeat's thread and the event loop both use it."""

    def __init__(self, server: Server) -> None:
        self.server = server
        self._pool = BlockingPool(server, 2, SECONDS_TO_ANSWER)

    def join(self, name: str, release: str, lease_seconds: float) -> int:
        """Gives the new term. The last one under this name ends at once if nobody is using it."""
        self.end_overdue()
        for (term,) in self._change((_JOIN, [(name, name, release, lease_seconds)])):
            return int(term)
        for (other,) in self._run(OTHER_RELEASES, release):
            raise mixed_releases(other, release)
        cause = f'a running node is named "{name}"'
        taken = NameTakenError(cause, place="--name", remedy="give each node its own")
        for (renewed_at,) in self._run("SELECT renewed_at FROM nodes WHERE name = ?", name):
            taken.renewed_at = renewed_at
        raise taken

    def renew(self, term: int, line: str) -> None:
        statement = "UPDATE nodes SET renewed_at = clock_timestamp(), line = ? WHERE term = ?"
        self._run(statement, line, term)

    def leave(self, term: int) -> None:
        self._change(("DELETE FROM nodes WHERE term = ?", [(term,)]))

    def end_overdue(self) -> list[str]:
        """Gives their names. Their sessions end too, and with those any lock that they hold."""
        if names := [name for name, _ in self._transact(DURABLY, (_END_OVERDUE, ONCE))]:
            self.announce()
        return names

    def roster(self) -> Roster:
        members = self._run(
            "SELECT term, name, line, date_part('epoch', joined_at) FROM nodes ORDER BY term"
        )
        holders = {channel_id: lease.term for channel_id, lease in self.leases().items()}
        return Roster({term: Member(*rest) for term, *rest in members}, holders)

    def lost(self) -> dict[str, float]:
        """Since when, by name. One that stays away for a day is taken to be gone for good."""
        statement = """SELECT name, date_part('epoch', lost_at) FROM lost_nodes
            WHERE lost_at > clock_timestamp() - interval '1 day'"""
        return dict(self._run(statement))

    def leases(self) -> dict[str, Lease]:
        rows = self._run("SELECT channel_id, term, fence FROM leases")
        return {channel_id: Lease(term, fence) for channel_id, term, fence in rows}

    def grant(self, channel_id: str, term: int, leader: int) -> Lease:
        for (fence,) in self._change(leader_guard(leader).step, (_GRANT, [(channel_id, term)])):
            return Lease(term, fence)
        raise StorageError("a node has just left the cluster", remedy="try again")

    def revoke(self, channel_id: str, lease: Lease, leader: int) -> None:
        statement = "DELETE FROM leases WHERE channel_id = ? AND fence = ?"
        self._change(leader_guard(leader).step, (statement, [(channel_id, lease.fence)]))

    def announce(self) -> None:
        self._transact(_ANNOUNCE)

    def close(self) -> None:
        self._pool.close()

    def _run(self, statement: str, *parameters: object) -> list[Row]:
        return self._transact((statement, [parameters]))

    def _change(self, *steps: Step) -> list[Row]:
        return self._transact(DURABLY, *steps, _ANNOUNCE)

    def _transact(self, *steps: Step) -> list[Row]:
        session = self._pool.take()
        try:
            return session.run(COMMON, steps, SECONDS_TO_ANSWER)
        finally:
            self._pool.give_back(session)
