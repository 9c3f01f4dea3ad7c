"""Takes a backup. It runs in the command's own process, so it costs the engine no memory."""

import shutil
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path

from quayline import system
from quayline.backups import Report, files
from quayline.backups.manifest import Listed, Manifest, digests
from quayline.errors import InvalidError, UnavailableError
from quayline.file_paths import outside
from quayline.limits import MIB
from quayline.storage import mark_journal
from quayline.storage.folder import DataFolder
from quayline.storage.snapshots import Snapshot, at_one_instant

_SQLITE_ENDINGS = (".db", ".db-wal", ".db-shm", ".db-journal", f".db{mark_journal.ENDING}")


def take_backup(
    folder: DataFolder, target: Path, *, with_key: bool, wal_limit: int, report: Report
) -> Manifest:
    """The manifest is written last, so a backup that has one is finished."""
    target = outside(folder.path, target)
    system.allow_many_open_files()
    with files.explaining(target), ExitStack() as undo:
        if target.exists() and (target.is_file() or any(target.iterdir())):
            remedy = "name a new folder for each backup"
            raise InvalidError("something is here already", place=str(target), remedy=remedy)
        target.mkdir(mode=0o700, parents=True, exist_ok=True)
        undo.callback(shutil.rmtree, target, ignore_errors=True)
        target.chmod(0o700)
        time = datetime.now(UTC).isoformat(timespec="seconds")
        # The head goes first: one that is ahead of the log would look like tampering.
        _copy_plain(folder, target, [folder.audit_head, *[folder.key] * with_key])
        _copy_marks(folder, target)
        _copy_databases(folder, target, wal_limit, report)
        beside = _message_files(folder)
        _copy_plain(folder, target, [it for it in beside if not it.name.endswith(_SQLITE_ENDINGS)])
        files.sync_all(target)
        manifest = Manifest(version("quayline"), time, _listed(target, report))
        manifest.write(target)
        system.sync_folder(target.parent)
        undo.pop_all()
    return manifest


def _message_files(folder: DataFolder) -> list[Path]:
    return sorted(each for each in (folder.path / "messages").rglob("*") if each.is_file())


def _databases(folder: DataFolder) -> list[Path]:
    """In the order of locking. The audit log is last, as its writer has the least patience."""
    messages = [each for each in _message_files(folder) if each.suffix == ".db"]
    others = sorted(set(folder.path.glob("*.db")) - {folder.audit})
    # One that is still empty is being made, and holds nothing yet.
    return [each for each in (*others, *messages, folder.audit) if each.stat().st_size]


def _copy_plain(folder: DataFolder, target: Path, paths: list[Path]) -> None:
    for path in filter(Path.exists, paths):
        list(files.copy(path, files.place_for(target, path.relative_to(folder.path))))


def _copy_marks(folder: DataFolder, target: Path) -> None:
    """Without those that a killed engine left, a restore would repeat a run of deliveries."""
    for path in (folder.path / "messages").glob(f"*.db{mark_journal.ENDING}"):
        with suppress(FileNotFoundError):  # a running engine has committed them
            _copy_plain(folder, target, [path])


def _copy_databases(folder: DataFolder, target: Path, wal_limit: int, report: Report) -> None:
    with ExitStack() as stack:
        held = at_one_instant(lambda: _databases(folder))
        for snapshot in held:
            stack.enter_context(closing(snapshot))
        total, done = sum(each.size for each in held), 0
        files.require_room(target, total)
        shares_disk = target.stat().st_dev == folder.path.stat().st_dev
        room = shutil.disk_usage(folder.path).free - total * shares_disk
        wal_limit = min(wal_limit, room // 2)
        while held:
            # The WALs grow least in all if the small and busy files are let go first.
            snapshot = max(held, key=lambda each: (each.wal_growth + 1) / each.size)
            for copied in _copy(snapshot, folder, target):
                _require_short_wals(held, wal_limit)
                report("copying", done + copied, total)
            held.remove(snapshot)
            report("copying", done := done + snapshot.size, total)


def _copy(snapshot: Snapshot, folder: DataFolder, target: Path) -> Iterator[int]:
    copy = files.place_for(target, snapshot.path.relative_to(folder.path))
    for step, copied in enumerate(snapshot.copy_to(copy), 1):
        if step % 4 == 0:  # one great sync at the end would hold up the engine's own
            files.sync(copy)
        yield copied
    snapshot.close()


def _require_short_wals(held: list[Snapshot], limit: int) -> None:
    if sum(each.wal_growth for each in held) > limit:
        raise UnavailableError(
            f"the backup gave up, as over {limit // MIB:,} MiB of new writes were waiting for it",
            remedy="choose a quieter hour or a faster disk, or allow more with --wal-limit",
        )


def _listed(target: Path, report: Report) -> list[Listed]:
    paths = sorted(each for each in target.rglob("*") if each.is_file())
    sized = [Listed(each.relative_to(target).as_posix(), each.stat().st_size, "") for each in paths]
    pairs = zip(sized, digests(target, sized, report), strict=True)
    return [replace(each, sha256=digest) for each, digest in pairs]
