"""Users, zones, rights and tokens, as they are stored."""

import time
from dataclasses import dataclass

from quayline.storage.database import Database
from quayline.storage.oauth import OAuthRows
from quayline.storage.sign_ins import SignIns

_TOKENS = "SELECT id, user_name, access, audience, created_at FROM tokens"


@dataclass(frozen=True)
class User:
    name: str
    administrator: bool
    grants: dict[str, str]
    """A right for each zone."""


@dataclass(frozen=True)
class Token:
    id: str
    user: str
    access: str
    audience: str
    created_at: float


class Accounts:
    def __init__(self, database: Database) -> None:
        self._database = database
        self.sign_ins = SignIns(database)
        self.oauth = OAuthRows(database)

    def zones(self) -> list[str]:
        return [name for (name,) in self._database.run("SELECT name FROM zones ORDER BY name")]

    def add_zone(self, name: str) -> None:
        self._database.run("INSERT INTO zones VALUES (?)", (name,))

    def user_names(self) -> list[str]:
        return [name for (name,) in self._database.run("SELECT name FROM users ORDER BY name")]

    def user(self, name: str) -> User | None:
        administrator = self._database.one(
            "SELECT administrator FROM users WHERE name = ?", (name,)
        )
        if administrator is None:
            return None
        statement = "SELECT zone, level FROM grants WHERE user_name = ? ORDER BY zone"
        return User(name, bool(administrator), dict(self._database.run(statement, (name,))))

    def put_user(self, user: User) -> None:
        with self._database:
            self._database.run(
                """INSERT INTO users (name, administrator) VALUES (?, ?)
                ON CONFLICT (name) DO UPDATE SET administrator = excluded.administrator""",
                (user.name, user.administrator),
            )
            self._database.run("DELETE FROM grants WHERE user_name = ?", (user.name,))
            grants = [(user.name, zone, right) for zone, right in user.grants.items()]
            self._database.run_many("INSERT INTO grants VALUES (?, ?, ?)", grants)

    def remove_user(self, name: str) -> None:
        self._database.run("DELETE FROM users WHERE name = ?", (name,))

    def add_token(self, token_id: str, digest: str, user: str, access: str, audience: str) -> None:
        row = (token_id, digest, user, access, audience, time.time())
        self._database.run("INSERT INTO tokens VALUES (?, ?, ?, ?, ?, ?)", row)

    def token(self, digest: str) -> Token | None:
        rows = self._database.run(f"{_TOKENS} WHERE hash = ?", (digest,))
        return Token(*rows[0]) if rows else None

    def token_by_id(self, token_id: str) -> Token | None:
        rows = self._database.run(f"{_TOKENS} WHERE id = ?", (token_id,))
        return Token(*rows[0]) if rows else None

    def renew_token(self, token_id: str, digest: str, access: str) -> None:
        statement = "UPDATE tokens SET hash = ?, access = ? WHERE id = ?"
        self._database.run(statement, (digest, access, token_id))

    def tokens(self) -> list[Token]:
        return [Token(*row) for row in self._database.run(f"{_TOKENS} ORDER BY created_at")]

    def remove_token(self, token_id: str) -> bool:
        return bool(self._database.run("DELETE FROM tokens WHERE id = ? RETURNING id", (token_id,)))
