"""The settings that all file connectors share, and those of the local one."""

import os
import posixpath
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from annotated_types import Interval, MinLen

from quayline.connectors.base import (
    Batching,
    ConnectorSettings,
    DestinationSettings,
    Inbox,
    Seconds,
    Services,
    Source,
)
from quayline.connectors.files import local, probing
from quayline.connectors.files.base import FileSystem
from quayline.connectors.files.paths import TaggedPath, is_pattern, may_be_file, tagged_path
from quayline.connectors.files.poller import FilePoller
from quayline.connectors.files.writer import FileWriter
from quayline.connectors.polling import PollSettings
from quayline.declarations import Checked, Declared
from quayline.errors import InvalidError
from quayline.file_paths import outside

_LocalPath = Annotated[str, MinLen(1), Checked("outgoing"), Checked("folder")]


@dataclass(frozen=True, kw_only=True)
class Archive(Declared):
    path: _LocalPath
    """The folder that finished files move to. It may hold node tags."""


@dataclass(frozen=True, kw_only=True)
class FolderSettings(ConnectorSettings):
    takes_backslashes: ClassVar[bool] = False

    path: str
    timeout_seconds: Seconds = 30
    """How long one step may take, such as signing in, a rename, or moving a mebibyte."""

    def __post_init__(self) -> None:
        self.check_path(self.path, "path")

    def check_path(self, path: str, place: str) -> None:
        """Raises `InvalidError`."""

    def tagged(self, path: str) -> TaggedPath:
        return tagged_path(path, backslashes=self.takes_backslashes)

    def where(self) -> str:
        """Follows the path in an address."""
        return ""

    def file_system(self, data_folder: Path) -> FileSystem:
        """It may load a library, so call it off the event loop."""
        return local.LocalFiles(data_folder)


@dataclass(frozen=True, kw_only=True)
class FolderSource(FolderSettings, PollSettings):
    settle_seconds: Annotated[float, Interval(ge=0, le=86_400)] = 2
    """How long a file's size and time must stay the same before it counts as finished."""
    order: Literal["modified", "name"] = "modified"
    """Which file is read first."""
    after: Literal["archive", "delete", "leave"] = "archive"
    """What becomes of a file once its messages are stored."""
    archive: Archive | None = None
    """Where files are archived. By default, the folder `archive` inside the source's."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.archive:
            self.check_path(self.archive.path, "archive.path")
            own = posixpath.dirname(self.path) if is_pattern(self.path) else self.path
            if posixpath.normpath(self.archive.path) == posixpath.normpath(own):
                raise self.archive_is_source()

    @staticmethod
    def archive_is_source() -> InvalidError:
        cause = "the archive is the source's own folder, so files would be read again"
        return InvalidError(cause, remedy="choose another folder")

    @property
    def archive_has_own_account(self) -> bool:
        return False

    def archive_system(self, data_folder: Path) -> FileSystem:
        return self.file_system(data_folder)

    def addresses(self) -> list[str]:
        archived = [f"archives files in {self.archive.path}{self.where()}"] if self.archive else []
        return [f"reads files from {self.path}{self.where()}, to {self.after} them", *archived]

    def open(self, inbox: Inbox) -> Source:
        return FilePoller(self, inbox)

    async def test(self, services: Services, *, write: bool) -> None:
        await (await probing.of_source(self, services)).test(write=write)


@dataclass(frozen=True, kw_only=True)
class FolderDestination(FolderSettings, DestinationSettings):
    overwrite: bool = False
    """Replace a file of the same name. Otherwise the new file's name gets a number."""
    batch: Annotated[Batching, Checked("batch")] | None = None
    """Write many messages to one file."""

    @property
    def batching(self) -> Batching | None:
        return self.batch

    def addresses(self) -> list[str]:
        replacing = ", replacing any there" * self.overwrite
        return [f"writes files to {self.path}{self.where()}{replacing}"]

    def open(self, services: Services) -> FileWriter:
        return FileWriter(self, services.data_folder)

    async def test(self, services: Services, *, write: bool) -> None:
        await (await probing.of_destination(self, services)).test(write=write)


@dataclass(frozen=True, kw_only=True)
class FileSourceSettings(FolderSource):
    """Reads the files that appear in a folder."""

    EXAMPLE: ClassVar = {"type": "file", "path": "/srv/feeds/in/*.hl7"}

    type: Literal["file"]
    path: _LocalPath
    """A folder, which may hold node tags, and end in a pattern such as /in/*.hl7."""

    def prepare(self, data_folder: Path) -> None:
        _make_fixed_folder(self.tagged(self.path), data_folder)


@dataclass(frozen=True, kw_only=True)
class FileDestinationSettings(FolderDestination):
    """Writes messages to files."""

    EXAMPLE: ClassVar = {"type": "file", "path": "/srv/feeds/out/{MESSAGE_ID}.hl7"}

    type: Literal["file"]
    path: _LocalPath
    """A folder, or a file name with node tags such as /out/{PID-3.1}-{MESSAGE_ID}.hl7."""

    def prepare(self, data_folder: Path) -> None:
        _make_fixed_folder(self.tagged(self.path), data_folder)


def _make_fixed_folder(path: TaggedPath, data_folder: Path) -> None:
    whole = path.folder + path.rest.fixed_start
    ends_in_name = path.tags or is_pattern(whole) or may_be_file(whole)
    local.prepare_folder(
        outside(data_folder, (path.folder or os.curdir) if ends_in_name else whole)
    )
