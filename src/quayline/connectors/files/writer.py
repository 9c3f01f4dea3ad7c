"""The file destination: writes under a temporary name, syncs, then renames."""

import asyncio
import errno
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, ClassVar, Literal

from annotated_types import MinLen

from quayline import system
from quayline.connectors.base import (
    Delivered,
    DestinationSettings,
    Outgoing,
    Result,
    Services,
    Transient,
)
from quayline.connectors.files import local
from quayline.declarations import Checked
from quayline.errors import InvalidError
from quayline.expressions.escaping import for_file_name
from quayline.expressions.tags import Template, compile_template
from quayline.file_paths import outside

_DEFAULT_NAME = "{CHANNEL_ID}-{MESSAGE_ID}"
# What a message's own values can cause. Waiting would not mend these.
_NAME_FAULTS = (errno.ENAMETOOLONG, errno.EILSEQ, errno.EISDIR)


@dataclass(frozen=True, kw_only=True)
class FileDestinationSettings(DestinationSettings):
    """Writes each message to a file."""

    EXAMPLE: ClassVar = {"type": "file", "path": "/srv/feeds/out/{MESSAGE_ID}.hl7"}

    type: Literal["file"]
    path: Annotated[str, MinLen(1), Checked("outgoing"), Checked("folder")]
    """A folder, or a file name with node tags such as /out/{PID-3.1}-{MESSAGE_ID}.hl7."""
    overwrite: bool = False
    """Replace a file of the same name. Otherwise the new file's name gets a number."""

    def addresses(self) -> list[str]:
        return [f"writes files to {self.path}" + (", replacing any there" * self.overwrite)]

    def prepare(self, data_folder: Path) -> None:
        local.prepare_folder(outside(data_folder, _divide(self.path)[0]))

    def open(self, services: Services) -> "FileWriter":
        return FileWriter(self, services.data_folder)


def _divide(path: str) -> tuple[str, Template | None]:
    """The folder that the path's fixed part names, and the template of the rest, if any."""
    template = compile_template(path)
    start = template.fixed_start
    if not template.tags and (path.endswith("/") or not Path(path).suffix or Path(path).is_dir()):
        return start, None
    folder, slash, name_start = start.rpartition("/")
    rest = (name_start, *template.parts[1:]) if start else template.parts
    return folder + slash, replace(template, parts=rest)


class FileWriter:
    def __init__(self, settings: FileDestinationSettings, data_folder: Path) -> None:
        self._overwrite = settings.overwrite
        self._data_folder = data_folder
        self._folder, self._template = _divide(settings.path)

    async def send(self, outgoing: Outgoing) -> Result:
        try:
            await asyncio.to_thread(self._write, self._name(outgoing), outgoing)
        except OSError as error:
            if error.errno in _NAME_FAULTS:
                cause = f"the file cannot have this name: {system.describe(error)}"
                raise InvalidError(cause, remedy="check the tags in the path") from None
            return Transient(f"cannot write to the folder: {system.describe(error)}")
        return Delivered()

    async def close(self) -> None:
        """No file stays open between messages."""

    def _name(self, outgoing: Outgoing) -> str:
        name = self._template.fill(outgoing.resolve, for_file_name) if self._template else ""
        if not name or name.endswith("/"):
            name += compile_template(_DEFAULT_NAME).fill(outgoing.resolve, for_file_name)
            name += f".{outgoing.format.extension}"
        if ".." in name.split("/"):  # a [raw] value may add folders, but never climbs out
            raise InvalidError("the file name leads out of its folder", data=name)
        # A blank value must not hide the file, as a name that starts with a dot would.
        folders, slash, last = name.lstrip("/").rpartition("/")
        return folders + slash + ("_" * last.startswith(".")) + last

    def _write(self, name: str, outgoing: Outgoing) -> None:
        folder = Path(os.path.expanduser(self._folder))  # noqa: PTH111
        # A missing folder may be a share that is not mounted, so it is waited for, not made.
        folder.stat()
        target = outside(self._data_folder, folder / name)
        local.make_folder(target.parent)
        names = None if self._overwrite else local.other_names(target, outgoing.number)
        local.write_whole(target, outgoing.body, names)
