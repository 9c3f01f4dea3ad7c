"""A disk that loses power, made from strace's record of what an engine wrote and synced.

It keeps only what POSIX promises. A sync of a file covers the writes that had returned when it
began. A sync of a folder covers the names in it, and nothing else covers those.
"""

import codecs
import os
import re
import shutil
from pathlib import Path
from typing import NamedTuple

_CALLS = (
    "open|openat|mkdir|mkdirat|link|linkat|rename|renameat|renameat2|unlink|unlinkat|rmdir"
    "|write|writev|pwrite64|ftruncate|sendto|sendmsg|fsync|fdatasync"
)
_TEXT = re.compile(rb'"([^"\\]*+(?:\\.[^"\\]*+)*+)"')
_START = re.compile(rb"(\w+)\((?:\d+<([^>]*)>(\(deleted\))?)?")


def recording(trace):
    """What to put before a command."""
    options = ["-f", "-qq", "-y", "--seccomp-bpf", "-s", "16000000", "-e", "signal=none"]
    return ["strace", *options, "-e", f"trace=/^({_CALLS})$", "-o", trace]


class Step(NamedTuple):
    kind: str
    path: str = ""
    data: bytes = b""
    detail: object = None
    """An offset, a new name, or the thread that syncs."""


def steps_in(trace):
    """A send counts from when its call began, and a change from when its call returned."""
    begun = {}
    with trace.open("rb") as lines:
        for line in lines:
            thread, text = line.rstrip().split(maxsplit=1)
            if text.startswith(b"<..."):
                text = begun.pop(thread, b"") + text.partition(b"resumed>")[2]
            else:
                yield from _at_start(thread, text)
            if text.endswith(b" <unfinished ...>"):
                begun[thread] = text.removesuffix(b" <unfinished ...>")
            else:
                yield from _at_return(thread, text)


def _strings(text):
    return [codecs.escape_decode(each)[0] for each in _TEXT.findall(text)]


def _at_start(thread, text):
    if start := _START.match(text):
        if start[1].endswith(b"sync") and not start[3]:
            yield Step("begin sync", start[2].decode(), detail=thread)
        elif (start[2] or b"").startswith(b"socket:"):
            yield Step("send", data=b"".join(_strings(text)))


def _at_return(thread, text):
    call, _, result = text.rpartition(b" = ")
    start = _START.match(call)
    if not (start and result[:1].isdigit()) or start[3]:
        return
    name, path = re.sub("at2?$", "", start[1].decode()), (start[2] or b"").decode()
    last = call.rstrip(b") ").rpartition(b" ")[2]
    if name.endswith("sync"):
        yield Step("end sync", path, detail=thread)
    elif "write" in name and path.startswith("/"):
        data = b"".join(_strings(call))[: int(result)]
        yield Step("write", path, data, int(last) if name == "pwrite64" else None)
    elif name == "ftruncate":
        yield Step("truncate", path, detail=int(last))
    elif name == "open":
        path = os.fsdecode(_strings(call)[0])
        if b"O_CREAT" in call:
            yield Step("create", path)
        if b"O_TRUNC" in call:
            yield Step("truncate", path, detail=0)
        if b"O_RDONLY" not in call:
            yield Step("seek", path, detail=None if b"O_APPEND" in call else 0)
    elif name in ("mkdir", "link", "rename", "unlink", "rmdir"):
        paths = [os.fsdecode(each) for each in _strings(call)]
        yield Step(name, paths[0], detail=paths[-1])


class _File:
    def __init__(self, content=b"", modified=None):
        self.changes = [(0, content)]
        """Each is an offset and its bytes. With None for the bytes, the file ends there."""
        self.size, self.modified = len(content), modified
        self.synced = 1
        self.position = None
        """Of its last opening for writing. With None, that appends."""

    def change(self, offset, data):
        if offset is None and self.position is None:
            offset = self.size
        elif offset is None:
            offset, self.position = self.position, self.position + len(data)
        self.changes.append((offset, data))
        self.size = offset if data is None else max(self.size, offset + len(data))

    def content(self, *, whole):
        content = bytearray()
        for offset, data in self.changes[: None if whole else self.synced]:
            content += bytes(max(offset - len(content), 0))
            content[offset : None if data is None else offset + len(data)] = data or b""
        return content


class _Folder:
    def __init__(self):
        self.names = {}
        self.name_changes = 0
        self.synced = (0, {})


class Disk:
    def __init__(self, root, files):
        """`files` were on it before: a path's content and time of change, in nanoseconds."""
        self._root, self._top, self._syncs = root, _Folder(), {}
        for path, (content, modified) in files.items():
            folder = self._top
            for name in path.relative_to(root).parts:
                new = _File(content, modified) if name == path.name else _Folder()
                folder.synced[1][name] = folder.names.setdefault(name, new)
                folder = folder.names[name]

    def apply(self, step):  # noqa: C901 (a case for each call)
        if not f"{step.path}/".startswith(f"{self._root}/"):
            return
        match step.kind, node := self._find(step.path):
            case "create" | "mkdir", None:
                self._name(step.path, _File() if step.kind == "create" else _Folder())
            case "begin sync", _File():
                self._syncs[step.detail] = node, len(node.changes)
            case "begin sync", _Folder():
                self._syncs[step.detail] = node, (node.name_changes, dict(node.names))
            case "end sync", _ if step.detail in self._syncs:
                node, covered = self._syncs.pop(step.detail)
                node.synced = max(node.synced, covered)
            case "write", _File():
                node.change(step.detail, step.data)
            case "truncate", _File():
                node.change(step.detail, None)
            case "seek", _File():
                node.position = step.detail
            case "link", _:
                self._name(step.detail, node)
            case "rename", _:
                self._name(step.path, None)
                self._name(step.detail, node)
            case "unlink" | "rmdir", _:
                self._name(step.path, None)

    def files_that_were_synced(self):
        """With all that was written to them, to compare with the real ones."""
        for path, node in self._walk(self._root, self._top, all_names=True):
            if isinstance(node, _File) and node.synced > 1:
                yield path, node.content(whole=True)

    def cut_power(self, *, all_names, is_spared):
        """Replaces the real folder. A system may write more than it was asked to: with
        `all_names` every change of a name is kept, and a file that `is_spared` is kept whole."""
        shutil.rmtree(self._root)
        written = {}
        for path, node in self._walk(self._root, self._top, all_names):
            if isinstance(node, _Folder):
                path.mkdir(0o700)
            elif node in written:
                path.hardlink_to(written[node])
            else:
                written[node] = path
                path.touch(0o600)
                path.write_bytes(node.content(whole=is_spared(path)))
                if node.modified:
                    os.utime(path, ns=(node.modified, node.modified))

    def _find(self, path):
        node = self._top
        for name in str(path).removeprefix(str(self._root)).split("/")[1:]:
            node = node and node.names.get(name)
        return node

    def _name(self, path, node):
        folder, name = self._find(Path(path).parent), Path(path).name
        folder.name_changes += 1
        if node:
            folder.names[name] = node
        else:
            folder.names.pop(name, None)

    def _walk(self, path, node, all_names):
        yield path, node
        if isinstance(node, _Folder):
            for name, child in (node.names if all_names else node.synced[1]).items():
                yield from self._walk(path / name, child, all_names)
