"""What one delimited message's delimiters mean. Each format fills this in."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Mapping
from enum import IntEnum
from typing import ClassVar

from quayline.errors import PathError
from quayline.formats.delimited.paths import Path, Step


class Level(IntEnum):
    SEGMENT = 0
    FIELD = 1
    REPETITION = 2
    COMPONENT = 3
    SUBCOMPONENT = 4


class Syntax(ABC):
    compile_path: ClassVar[Callable[[str], Path]]
    first_field: ClassVar[int] = 1
    """The number of the field after the segment's name."""
    first_field_of: ClassVar[Mapping[str, int]] = {}
    """The same for segments that differ, as MSH does."""
    delimiter_fields: ClassVar[Mapping[str, tuple[int, ...]]] = {}
    """Fields that declare delimiters: read as they stand, and never set."""
    headers: ClassVar[frozenset[str]] = frozenset()
    """Segments that open a message or its envelope. No group reaches past one."""
    trailers: ClassVar[frozenset[str]] = frozenset()
    """Segments that close a message or its envelope. New segments go before them."""
    group_leaders: ClassVar[frozenset[str]] = frozenset()
    """Segments that own those after them, so that a new one goes last, not after its namesake."""
    notes: ClassVar[frozenset[str]] = frozenset()
    """Segments that belong to the one before, and are not parted from it."""

    terminator: str
    """What is written after each segment."""
    field: str
    repetition: str
    """Empty where fields do not repeat."""
    inner: tuple[str, ...]
    """The component separator, then any subcomponent separator."""

    split: Callable[[str, str], list[str]] = staticmethod(str.split)

    @abstractmethod
    def unescape(self, node: str, encoding: Callable[[], str]) -> str: ...

    @abstractmethod
    def escape(self, value: str) -> str: ...

    @abstractmethod
    def confine(self, node: str, level: Level) -> str:
        """Escape the delimiters of `level` and above, so that the node cannot spill out."""

    def tag_of(self, segment: str) -> str:
        return segment[:9].partition(self.field)[0].upper()

    def is_tag(self, name: str) -> bool:
        try:
            return type(self).compile_path(name) == Path((Step(name, ()),))
        except PathError:
            return False

    def group_enders(self, leader: str) -> Container[str]:
        """The segments that end a group, besides the leader's own namesakes."""
        return () if leader in self.headers else self.headers

    def separators(self, level: Level) -> str:
        """The separators from the field's down to that of `level`."""
        return "".join((self.field, self.repetition, *self.inner)[:level])
