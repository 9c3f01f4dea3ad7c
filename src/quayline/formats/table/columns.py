"""Finds a column by its name, whatever the letter case and the spaces round it."""

import unicodedata
from collections.abc import Iterable

from quayline.errors import NodeError


class Columns:
    def __init__(self, names: Iterable[str]) -> None:
        self.names = [name.strip() for name in names]
        self._by_folded: dict[str, list[int]] = {}
        for index, name in enumerate(self.names):
            self._by_folded.setdefault(folded(name), []).append(index)

    def find(self, name: str) -> int | None:
        found = self._by_folded.get(folded(name))
        if found and len(found) > 1:
            found = [index for index in found if self.names[index] == name]
            if len(found) != 1:
                cause = "several columns have this name"
                raise NodeError(cause, remedy="use the column's number", data=name)
        return found[0] if found else None


def folded(name: str) -> str:
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())
