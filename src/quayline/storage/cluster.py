"""Who is in a cluster, and the statements that shut out a node which no longer is."""

from collections.abc import Mapping
from typing import NamedTuple

from quayline.errors import InvalidError
from quayline.storage.database import Guard

CHANGES = "quayline_cluster"
"""What to LISTEN to, so as to hear of a change before the next heartbeat."""

TERM_STANDS = "EXISTS (SELECT 1 FROM quayline.nodes WHERE term = {})"
# A restored copy of the database has the same rows, and may be on the same server.
ITS_SESSIONS = "pg_stat_activity WHERE application_name = sessions AND datname = current_database()"
IS_CONNECTED = f"EXISTS (SELECT 1 FROM {ITS_SESSIONS})"
# After the server's restart every node is overdue, through no fault of its own.
IS_OVERDUE = "greatest(renewed_at, pg_postmaster_start_time()) + lease < clock_timestamp()"
# Each release asks this before it migrates, so these columns must stay as they are.
OTHER_RELEASES = f"""SELECT release FROM quayline.nodes
    WHERE release != ? AND {IS_CONNECTED} AND NOT {IS_OVERDUE}"""


class Member(NamedTuple):
    name: str
    line: str
    joined_at: float


class Lease(NamedTuple):
    term: int
    fence: int


class Roster(NamedTuple):
    members: Mapping[int, Member]
    """By term, oldest first."""
    holders: Mapping[str, int]
    """By channel."""

    @property
    def leader(self) -> int | None:
        return next(iter(self.members), None)


def mixed_releases(theirs: str, ours: str) -> InvalidError:
    cause = f"the running nodes have Quayline {theirs}, and this one has {ours}"
    return InvalidError(cause, remedy="stop them all, then start each upgraded")


def lease_guard(channel_id: str, fence: int) -> Guard:
    held = "SELECT 1 FROM quayline.leases WHERE channel_id = ? AND fence = ?"
    return Guard(f"EXISTS ({held})", (channel_id, fence))


def leader_guard(term: int | None) -> Guard:
    """For a change to what runs. A command on a stopped node has no term, and needs all stopped."""
    if term is None:
        running = f"SELECT 1 FROM quayline.nodes WHERE {IS_CONNECTED}"
        return Guard(f"NOT EXISTS ({running})", ())
    return Guard(TERM_STANDS.format("?"), (term,))
