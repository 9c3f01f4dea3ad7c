"""OAuth clients, their codes and the approvals that people gave them, as they are stored."""

import time
from dataclasses import astuple, dataclass

from quayline.storage.database import Database


@dataclass(frozen=True)
class StoredClient:
    sealed: bytes
    stored_at: float


@dataclass(frozen=True)
class StoredCode:
    user: str
    request: str
    """What the person approved, as JSON."""
    expires_at: float
    token_id: str | None = None
    """The token that it was exchanged for."""


@dataclass(frozen=True)
class Approval:
    """A connected client. Its row in `tokens` keeps one id, and holds its current access token."""

    token_id: str
    client_id: str
    client_name: str
    access: str
    resource: str
    family_hash: str
    """Of the part that all of its refresh tokens share."""
    refresh_hash: str
    access_expires_at: float
    expires_at: float


class OAuthRows:
    def __init__(self, database: Database) -> None:
        self._database = database

    def client(self, client_id: str) -> StoredClient | None:
        statement = "SELECT sealed, stored_at FROM oauth_clients WHERE id = ?"
        rows = self._database.run(statement, (client_id,))
        return StoredClient(*rows[0]) if rows else None

    def put_client(self, client_id: str, sealed: bytes, most_unapproved: int) -> None:
        """Anyone may register, so the oldest clients that nobody approved make room."""
        with self._database:
            self._database.run(
                """INSERT INTO oauth_clients VALUES (?1, ?2, ?3, 0)
                ON CONFLICT (id) DO UPDATE SET sealed = ?2, stored_at = ?3""",
                (client_id, sealed, time.time()),
            )
            self._database.run(
                """DELETE FROM oauth_clients WHERE id IN (SELECT id FROM oauth_clients
                WHERE approved = 0 ORDER BY stored_at DESC LIMIT -1 OFFSET ?)""",
                (most_unapproved,),
            )

    def add_code(self, digest: str, client_id: str, code: StoredCode) -> None:
        with self._database:
            self._database.run("DELETE FROM oauth_codes WHERE expires_at < ?", (time.time(),))
            self._database.run("UPDATE oauth_clients SET approved = 1 WHERE id = ?", (client_id,))
            row = (digest, *astuple(code))
            self._database.run("INSERT INTO oauth_codes VALUES (?, ?, ?, ?, ?)", row)

    def code(self, digest: str) -> StoredCode | None:
        statement = (
            "SELECT user_name, request, expires_at, token_id FROM oauth_codes WHERE hash = ?"
        )
        return next((StoredCode(*row) for row in self._database.run(statement, (digest,))), None)

    def spend_code(self, digest: str, token_id: str) -> None:
        self._database.run("UPDATE oauth_codes SET token_id = ? WHERE hash = ?", (token_id, digest))

    def put_approval(self, approval: Approval) -> None:
        statement = "INSERT OR REPLACE INTO oauth_approvals VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)"
        self._database.run(statement, astuple(approval))

    def approval(self, token_id: str) -> Approval | None:
        rows = self._database.run("SELECT * FROM oauth_approvals WHERE token_id = ?", (token_id,))
        return Approval(*rows[0]) if rows else None

    def approval_of_family(self, digest: str) -> Approval | None:
        rows = self._database.run("SELECT * FROM oauth_approvals WHERE family_hash = ?", (digest,))
        return Approval(*rows[0]) if rows else None

    def remove_lapsed(self) -> None:
        self._database.run(
            """DELETE FROM tokens
            WHERE id IN (SELECT token_id FROM oauth_approvals WHERE expires_at < ?)""",
            (time.time(),),
        )
