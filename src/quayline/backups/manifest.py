"""The list of a backup's files, by which it can be shown to be whole."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from quayline.backups import Report
from quayline.errors import InvalidError
from quayline.limits import MIB
from quayline.storage.folder import write_privately

FORMAT = 1
_NAME = "manifest.json"
USE_ANOTHER = "copy the backup here again, or use another"


@dataclass(frozen=True)
class Listed:
    path: str
    size: int
    sha256: str

    def __post_init__(self) -> None:
        path = PurePosixPath(self.path)
        if path.is_absolute() or ".." in path.parts or "\0" in self.path or self.size < 0:
            raise ValueError


@dataclass(frozen=True)
class Manifest:
    release: str
    time: str
    files: list[Listed]

    @property
    def size(self) -> int:
        return sum(each.size for each in self.files)

    def has(self, path: str) -> bool:
        return any(each.path == path for each in self.files)

    def write(self, backup: Path) -> None:
        content = {"format": FORMAT, **asdict(self)}
        write_privately(backup / _NAME, json.dumps(content, indent=2).encode())

    @classmethod
    def read(cls, backup: Path) -> "Manifest":
        try:
            content = json.loads((backup / _NAME).read_bytes())
            if content["format"] > FORMAT:
                cause = "a newer release of Quayline made this backup"
                raise InvalidError(cause, place=str(backup), remedy="upgrade Quayline")
            files = [Listed(**each) for each in content["files"]]
            return cls(content["release"], content["time"], files)
        except (FileNotFoundError, NotADirectoryError):
            cause = f"there is no {_NAME}, so this is not a finished backup"
            remedy = "name the folder that quayline backup made"
            raise InvalidError(cause, place=str(backup), remedy=remedy) from None
        except (ValueError, LookupError, TypeError):
            place = str(backup / _NAME)
            raise InvalidError("the file is damaged", place=place, remedy=USE_ANOTHER) from None

    def check(self, folder: Path, report: Report) -> None:
        for each, digest in zip(self.files, digests(folder, self.files, report), strict=True):
            if digest != each.sha256:
                cause = "the file is damaged" if digest else "the file is missing"
                raise InvalidError(cause, place=str(folder / each.path), remedy=USE_ANOTHER)


def digests(folder: Path, files: list[Listed], report: Report) -> Iterator[str]:
    """Empty for a file that is missing."""
    done, total = 0, sum(each.size for each in files)
    for each in files:
        if not (folder / each.path).is_file():
            yield ""
            continue
        digest = hashlib.sha256()
        with (folder / each.path).open("rb") as file:
            while chunk := file.read(4 * MIB):
                digest.update(chunk)
                report("checking", done := done + len(chunk), total)
        yield digest.hexdigest()
