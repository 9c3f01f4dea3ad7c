"""The data folder: what is where, and the lock that keeps a second engine out."""

import json
import os
import stat
import time
from dataclasses import dataclass
from pathlib import Path

from quayline import system
from quayline.content import Secret
from quayline.errors import InvalidError, UnavailableError


@dataclass(frozen=True)
class Address:
    """How the folder's owner reaches the engine that is running on it."""

    url: str
    token: str


@dataclass(frozen=True)
class DataFolder:
    path: Path
    database: Secret | None = None
    """A PostgreSQL URL. With one, the folder holds only the key, the log and the audit's head."""

    @property
    def configuration(self) -> Path:
        return self.path / "configuration.db"

    @property
    def audit(self) -> Path:
        return self.path / "audit.db"

    @property
    def audit_head(self) -> Path:
        return self.path / "audit.head"

    @property
    def shared_cache(self) -> Path:
        return self.path / "shared-cache.db"

    @property
    def database_note(self) -> Path:
        """Names the PostgreSQL database that has this engine's data, if one does."""
        return self.path / "database.txt"

    @property
    def key(self) -> Path:
        return self.path / "secret.key"

    @property
    def _address(self) -> Path:
        return self.path / "engine.json"

    def search_index(self, channel_id: str) -> Path:
        return self.path / "search" / f"{channel_id}.db"

    def messages(self, channel_id: str) -> Path:
        return self.path / "messages" / f"{channel_id}.db"

    def require_own_storage(self) -> None:
        """To start on the wrong one would look like losing everything, or send messages again."""
        is_moved = self.database_note.exists()
        if is_moved and not self.database:
            cause = f"this engine's data is in {self.database_note.read_text().strip()}"
            remedy = "give that database's URL in QUAYLINE_DATABASE, or to serve with --database"
            raise InvalidError(cause, place=str(self.path), remedy=remedy)
        if self.database and not is_moved and self.configuration.exists():
            cause = "this engine's data is in SQLite files, and not in a database"
            remedy = "move it with quayline move-to-postgresql, or name a new folder with --data"
            raise InvalidError(cause, place=str(self.path), remedy=remedy)

    def create(self) -> None:
        """The folder's own mode shuts others out of all that is in it."""
        try:
            self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._refuse_if_shared()
            self.path.chmod(0o700)
            for name in ("messages", "search"):
                (self.path / name).mkdir(mode=0o700, exist_ok=True)
            for folder in (self.path, self.path.parent):
                system.sync_folder(folder)
        except OSError as error:
            cause = f"cannot use the data folder: {system.describe(error)}"
            raise UnavailableError(cause, place=str(self.path), remedy="choose another") from None

    def _refuse_if_shared(self) -> None:
        """Making a folder like /tmp private would break every other program that uses it."""
        if self.path.stat().st_mode & stat.S_ISVTX and any(self.path.iterdir()):
            cause = "this folder is shared with others, and a data folder must be private"
            raise UnavailableError(cause, place=str(self.path), remedy="name a new folder in it")

    def lock(self, patience: float) -> int | None:
        """A descriptor that holds the folder, or None if another process still does."""
        descriptor = os.open(self.path / "engine.lock", os.O_RDWR | os.O_CREAT, 0o600)
        deadline = time.monotonic() + patience
        while not system.try_lock(descriptor):
            if time.monotonic() >= deadline:
                os.close(descriptor)
                return None
            time.sleep(0.02)
        self._address.unlink(missing_ok=True)
        return descriptor

    def publish(self, address: Address) -> None:
        write_privately(self._address, json.dumps(vars(address)).encode())

    def address(self) -> Address | None:
        try:
            return Address(**json.loads(self._address.read_bytes()))
        except FileNotFoundError:
            return None


def create_privately(path: Path) -> None:
    """SQLite gives its WAL the mode of the database file, so that file is made first."""
    if not path.exists():  # closing any descriptor of an open database would drop its locks
        path.touch(mode=0o600)


def write_privately(path: Path, data: bytes) -> None:
    partial = path.with_suffix(".part")
    with open(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as file:  # noqa: PTH123
        file.write(data)
        file.flush()
        system.sync_file(file.fileno())
    partial.replace(path)
    system.sync_folder(path.parent)
