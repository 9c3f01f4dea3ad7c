"""Paths with node tags, whose values stay inside the folder that the fixed part names."""

import posixpath
import re
from dataclasses import dataclass, replace
from functools import lru_cache

from quayline.content import WITHHELD
from quayline.errors import InvalidError
from quayline.expressions.escaping import for_file_name
from quayline.expressions.tags import Resolve, Tag, Template, compile_template

_GLOB = re.compile(r"[*?\[]")
# Windows takes a backslash for a slash, and overlooks the spaces that end a name.
_CLIMB = re.compile(r"(?:\A|[/\\])\.\. *(?:[/\\]|\Z)")
_CONTROL = re.compile(r"[\x00-\x1f]")
_LONGEST_NAME = 255


@dataclass(frozen=True)
class TaggedPath:
    folder: str
    """The last that the fixed part names, with its slash."""
    rest: Template

    @property
    def tags(self) -> list[Tag]:
        return self.rest.tags

    def below(self, resolve: Resolve) -> str:
        """The rest, filled in. A [raw] value may add folders, but never climbs out."""
        rest = self.rest.fill(resolve, for_file_name).lstrip("/")
        if self.tags and _CLIMB.search(rest):
            raise InvalidError("the path leads out of its folder", remedy="check its tags")
        too_long = any(len(_as_bytes(name)) > _LONGEST_NAME for name in rest.split("/"))
        if too_long or _CONTROL.search(rest):
            cause = "a name in the path is too long, or holds a control character"
            raise InvalidError(cause, remedy="check its tags")
        return rest

    def filled(self, resolve: Resolve) -> str:
        return self.folder + self.below(resolve)

    def shown(self, resolve: Resolve) -> str:
        filled = self.filled(lambda tag: "\ue000" if tag.is_password else resolve(tag))
        return filled.replace("\ue000", WITHHELD)

    def lenient(self) -> "TaggedPath":
        """For where there is no message, and so no value for a tag that requires one."""
        parts = (replace(p, required=False) if isinstance(p, Tag) else p for p in self.rest.parts)
        return replace(self, rest=Template(tuple(parts)))


@lru_cache(maxsize=1024)
def tagged_path(text: str, *, backslashes: bool = False) -> TaggedPath:
    parts = [
        part.replace("\\", "/") if backslashes and isinstance(part, str) else part
        for part in compile_template(text).parts
    ]
    start = parts.pop(0) if parts and isinstance(parts[0], str) else ""
    folder, slash, name_start = str(start).rpartition("/")
    return TaggedPath(folder + slash, Template((name_start, *parts)))


def inside(folder: str, name: str) -> str:
    return f"{folder.removesuffix('/')}/{name}"


def is_pattern(path: str) -> bool:
    return bool(_GLOB.search(posixpath.basename(path)))


def may_be_file(path: str) -> bool:
    """Only the file system can tell /in/orders.csv from the folder /in/lab.results."""
    return bool(posixpath.splitext(path)[1])


def printable(name: str) -> str:
    return _as_bytes(name).decode(errors="replace")


def _as_bytes(name: str) -> bytes:
    return name.encode(errors="surrogateescape")
