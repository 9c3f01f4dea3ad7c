"""How each user signs in, their set-up link and their browser sessions, as they are stored."""

import time
from dataclasses import dataclass, field

from quayline.storage.database import Database


@dataclass(frozen=True)
class Credentials:
    """A password, or else an identity at an OpenID provider."""

    user: str
    password_hash: str | None = field(default=None, repr=False)
    sealed_totp: bytes | None = field(default=None, repr=False)
    issuer: str | None = None
    subject: str | None = None


@dataclass(frozen=True)
class Session:
    id: str
    user: str
    created_at: float
    used_at: float


class SignIns:
    def __init__(self, database: Database) -> None:
        self._database = database

    def credentials(self, user: str) -> Credentials | None:
        statement = """SELECT user_name, password_hash, sealed_totp, issuer, subject
            FROM credentials WHERE user_name = ?"""
        return next((Credentials(*row) for row in self._database.run(statement, (user,))), None)

    def user_known_as(self, issuer: str, subject: str) -> str | None:
        statement = "SELECT user_name FROM credentials WHERE issuer = ? AND subject = ?"
        user: str | None = self._database.one(statement, (issuer, subject))
        return user

    def start_afresh(self, new: Credentials) -> None:
        """Nothing that the user's earlier credentials opened stays open."""
        with self._database:
            for table in ("credentials", "set_up_links", "sessions", "oauth_codes"):
                self._database.run(f"DELETE FROM {table} WHERE user_name = ?", (new.user,))
            self._database.run(
                """DELETE FROM tokens
                WHERE user_name = ? AND id IN (SELECT token_id FROM oauth_approvals)""",
                (new.user,),
            )
            self._database.run(
                """INSERT INTO credentials (user_name, password_hash, issuer, subject)
                VALUES (?, ?, ?, ?)""",
                (new.user, new.password_hash, new.issuer, new.subject),
            )

    def set_password(self, user: str, password_hash: str) -> None:
        statement = "UPDATE credentials SET password_hash = ? WHERE user_name = ?"
        self._database.run(statement, (password_hash, user))

    def set_totp(self, user: str, sealed: bytes | None, used_step: int = 0) -> None:
        statement = "UPDATE credentials SET sealed_totp = ?, totp_step = ? WHERE user_name = ?"
        self._database.run(statement, (sealed, used_step, user))

    def use_totp_step(self, user: str, step: int) -> bool:
        """False if this step's code, or a later one, has been used."""
        statement = """UPDATE credentials SET totp_step = ?1
            WHERE user_name = ?2 AND totp_step < ?1 RETURNING 1"""
        return bool(self._database.run(statement, (step, user)))

    def put_link(self, user: str, digest: str, expires_at: float) -> None:
        statement = "INSERT OR REPLACE INTO set_up_links VALUES (?, ?, ?)"
        self._database.run(statement, (user, digest, expires_at))

    def user_of_link(self, digest: str) -> str | None:
        statement = "SELECT user_name FROM set_up_links WHERE hash = ? AND expires_at > ?"
        user: str | None = self._database.one(statement, (digest, time.time()))
        return user

    def add_session(self, session_id: str, digest: str, user: str, drop_before: float) -> None:
        with self._database:
            self._database.run("DELETE FROM sessions WHERE created_at < ?", (drop_before,))
            row = (session_id, digest, user, time.time())
            self._database.run("INSERT INTO sessions VALUES (?1, ?2, ?3, ?4, ?4)", row)

    def session(self, digest: str) -> Session | None:
        statement = "SELECT id, user_name, created_at, used_at FROM sessions WHERE hash = ?"
        return next((Session(*row) for row in self._database.run(statement, (digest,))), None)

    def touch_session(self, session_id: str) -> None:
        statement = "UPDATE sessions SET used_at = ? WHERE id = ?"
        self._database.run(statement, (time.time(), session_id))

    def remove_session(self, session_id: str) -> None:
        self._database.run("DELETE FROM sessions WHERE id = ?", (session_id,))

    def remove_other_sessions(self, user: str, kept_id: str) -> None:
        self._database.run("DELETE FROM sessions WHERE user_name = ? AND id != ?", (user, kept_id))
