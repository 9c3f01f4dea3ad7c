"""Pages of a list, and parts of a long text."""

import base64
import hmac
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Annotated, TypeVar

from annotated_types import Ge

from quayline.errors import InvalidError
from quayline.operations.call import Arguments, Call

T = TypeVar("T")

PART_CHARACTERS = 40_000
_PAGE_FOR_PEOPLE = 1000

Part = Annotated[int, Ge(1)]


@dataclass(frozen=True, kw_only=True)
class Paged(Arguments):
    limit: Annotated[int, Ge(1)] | None = None
    cursor: str | None = None
    """A result's nextCursor."""

    def page_size(self, call: Call, usual: int | None = None) -> int:
        most = (
            call.engine.settings.mcp.max_page_size if call.caller.is_assistant else _PAGE_FOR_PEOPLE
        )
        return min(self.limit or usual or most, most)

    def cursor_at(self, call: Call, position: int, key: str = "") -> str:
        return base64.urlsafe_b64encode(f"{self._seal(call)} {position} {key}".encode()).decode()

    def place(self, call: Call) -> tuple[int, str]:
        """The position and key that `cursor_at` was given."""
        try:
            seal, position, key = base64.urlsafe_b64decode(self.cursor or "").decode().split(" ", 2)
            if seal == self._seal(call) and 0 <= int(position) < 2**63:
                return int(position), key
        except ValueError:
            if self.cursor is None:
                return 0, ""
        remedy = "repeat the other arguments unchanged, or start again without a cursor"
        raise InvalidError("the cursor is not from this listing", place="cursor", remedy=remedy)

    def page(
        self, call: Call, items: Sequence[T], key: Callable[[T], str], usual: int | None = None
    ) -> tuple[Sequence[T], str | None]:
        """A cursor names the next item, so that changes before it skip and repeat nothing."""
        position, wanted = self.place(call)
        start = next((at for at, item in enumerate(items) if key(item) == wanted), position)
        end = start + self.page_size(call, usual)
        cursor = self.cursor_at(call, end, key(items[end])) if end < len(items) else None
        return items[start:end], cursor

    def _seal(self, call: Call) -> str:
        filters = f"{call.operation.name} {vars(replace(self, limit=None, cursor=None))!r}"
        # Keyed, since a search's arguments are content.
        key = call.engine.keys.derive("cursors")
        return hmac.digest(key, filters.encode(errors="replace"), "sha256").hex()[:8]


def count_parts(text: str) -> int:
    return max(-(-len(text) // PART_CHARACTERS), 1)


def part_of(text: str, part: int) -> str:
    if part > count_parts(text):
        raise InvalidError("there is no such part", place="part", remedy="stay within parts")
    return text[(part - 1) * PART_CHARACTERS : part * PART_CHARACTERS]
