"""Makes a data folder from a backup."""

import os
import shutil
from contextlib import ExitStack, closing
from pathlib import Path

import apsw

from quayline import system
from quayline.access.audit import AuditLog
from quayline.access.callers import FOLDER_OWNER
from quayline.access.keys import Keys
from quayline.backups import Report, files
from quayline.backups.manifest import USE_ANOTHER, Manifest
from quayline.errors import InvalidError, UnavailableError
from quayline.storage.configuration import Configuration
from quayline.storage.folder import DataFolder
from quayline.storage.objects import ChannelState

_HARMLESS = {"lost+found", "engine.lock"}


def check_backup(backup: Path, report: Report) -> Manifest:
    with files.explaining(backup):
        manifest = Manifest.read(backup)
        if not manifest.has(DataFolder(backup).configuration.name):
            raise InvalidError("it lists no configuration", place=str(backup), remedy=USE_ANOTHER)
        manifest.check(backup, report)
        for each in manifest.files:
            if each.path.endswith(".db"):
                _check_database(backup / each.path)
    return manifest


def restore_backup(
    backup: Path, folder: DataFolder, key_file: Path | None, report: Report
) -> Manifest:
    """All is made ready apart and then moved in, so that a failure leaves the folder empty."""
    with files.explaining(folder.path), ExitStack() as stack:
        _require_empty(folder.path)
        manifest = check_backup(backup, report)
        if not (manifest.has(folder.key.name) or key_file or os.environ.get("QUAYLINE_KEY")):
            remedy = "set QUAYLINE_KEY as it was, or name the old secret.key with --key-file"
            raise InvalidError("the backup does not hold its key", place=str(backup), remedy=remedy)
        folder.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.path.chmod(0o700)
        if (lock := folder.lock(patience=0)) is None:
            raise UnavailableError("the folder is in use", place=str(folder.path))
        stack.callback(os.close, lock)
        _require_empty(folder.path)
        files.require_room(folder.path, manifest.size)
        staged = DataFolder(folder.path / "restoring")
        stack.callback(shutil.rmtree, staged.path, ignore_errors=True)
        staged.create()
        _copy(backup, manifest, staged.path, report)
        if key_file:
            list(files.copy(key_file, staged.key))
        _make_ready(staged, manifest)
        files.sync_all(staged.path)
        for path in sorted(staged.path.iterdir(), key=lambda each: each == staged.configuration):
            path.rename(folder.path / path.name)
        for each in (folder.path, folder.path.parent):
            system.sync_folder(each)
    return manifest


def _require_empty(path: Path) -> None:
    if path.exists() and {each.name for each in path.iterdir()} - _HARMLESS:
        remedy = "name a new one with --data; a restore never replaces anything"
        raise InvalidError("the data folder is not empty", place=str(path), remedy=remedy)


def _check_database(path: Path) -> None:
    """Its digest shows only that it is what was copied, and the original may have been damaged."""
    flags = apsw.SQLITE_OPEN_READONLY | apsw.SQLITE_OPEN_URI
    try:
        with closing(apsw.Connection(f"{path.resolve().as_uri()}?immutable=1", flags)) as database:
            is_sound = database.pragma("quick_check") == "ok"
    except (apsw.CorruptError, apsw.NotADBError):
        is_sound = False
    if not is_sound:
        cause = "the file was damaged before it was backed up"
        raise InvalidError(cause, place=str(path), remedy="use an earlier backup")


def _copy(backup: Path, manifest: Manifest, target: Path, report: Report) -> None:
    done, total = 0, manifest.size
    for each in manifest.files:
        for copied in files.copy(backup / each.path, files.place_for(target, Path(each.path))):
            report("copying", done + copied, total)
        done += each.size


def _make_ready(folder: DataFolder, manifest: Manifest) -> None:
    """Channels are stopped, since the engine that was backed up may still be running them."""
    configuration = Configuration(folder)
    with closing(configuration.database):
        try:
            keys = Keys(folder, configuration)
        except InvalidError as error:
            error.place = "the key"  # the staged file's path would only mislead
            raise
        with configuration.database:
            for each in configuration.objects.deployments().values():
                configuration.objects.set_deployment(each.id, each.revision, ChannelState.STOPPED)
        audit = AuditLog(folder, keys.derive("audit"), configuration)
        with closing(audit.rows.database):
            audit.record("RESTORED", FOLDER_OWNER, backupTime=manifest.time)
