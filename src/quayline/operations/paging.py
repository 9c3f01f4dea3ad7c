"""Pages of a list, and parts of a long text."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, TypeVar

from annotated_types import Ge

from quayline.errors import InvalidError
from quayline.operations.call import Arguments, Call

if TYPE_CHECKING:
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV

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
        """Encrypted, since a place in a log tells how long its lines are."""
        sealed = _cipher(call).encrypt(position.to_bytes(8) + key.encode(), self._listing(call))
        return base64.urlsafe_b64encode(sealed).decode()

    def place(self, call: Call) -> tuple[int, str]:
        """The position and key that `cursor_at` was given."""
        if self.cursor is None:
            return 0, ""
        from cryptography.exceptions import InvalidTag

        try:
            plain = _cipher(call).decrypt(
                base64.urlsafe_b64decode(self.cursor), self._listing(call)
            )
        except (ValueError, InvalidTag):
            cause = "the cursor is not from this listing"
            remedy = "repeat the other arguments unchanged, or start again without a cursor"
            raise InvalidError(cause, place="cursor", remedy=remedy) from None
        return int.from_bytes(plain[:8]), plain[8:].decode()

    def page(
        self, call: Call, items: Sequence[T], key: Callable[[T], str], usual: int | None = None
    ) -> tuple[Sequence[T], str | None]:
        """A cursor names the next item, so that changes before it skip and repeat nothing."""
        position, wanted = self.place(call)
        start = next((at for at, item in enumerate(items) if key(item) == wanted), position)
        end = start + self.page_size(call, usual)
        cursor = self.cursor_at(call, end, key(items[end])) if end < len(items) else None
        return items[start:end], cursor

    def _listing(self, call: Call) -> list[bytes]:
        filters = vars(replace(self, limit=None, cursor=None))
        return [f"{call.operation.name} {filters!r}".encode(errors="replace")]


def _cipher(call: Call) -> "AESSIV":
    from cryptography.hazmat.primitives.ciphers.aead import AESSIV  # late: it takes 7 MB

    return AESSIV(call.engine.keys.derive("cursors"))


def count_parts(text: str) -> int:
    return max(-(-len(text) // PART_CHARACTERS), 1)


def part_of(text: str, part: int) -> str:
    if part > count_parts(text):
        raise InvalidError("there is no such part", place="part", remedy="stay within parts")
    return text[(part - 1) * PART_CHARACTERS : part * PART_CHARACTERS]
