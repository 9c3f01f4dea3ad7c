"""The values in a document that may be patient data, and the placeholder that stands for them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from quayline.content import WITHHELD
from quayline.documents.base import Json


class Slot(NamedTuple):
    holder: Json
    key: str
    place: str
    name: str
    """The same in every revision that has this value."""

    @property
    def value(self) -> Any:
        return self.holder[self.key]

    @property
    def is_placeholder(self) -> bool:
        return isinstance(self.value, str) and self.value == WITHHELD


def slots(document: Json) -> Iterator[Slot]:
    """The document need not be valid."""
    if document["kind"] == "variable" and document.get("type") in ("text", "table"):
        key = "rows" if document["type"] == "table" else "value"
        if key in document:
            yield Slot(document, key, key, key)
    if document["kind"] != "channel":
        return
    cache, variables = document.get("cache"), document.get("scriptVariables")
    for index, entry in enumerate(cache if isinstance(cache, list) else ()):
        if isinstance(entry, dict) and "value" in entry:
            yield Slot(entry, "value", f"cache[{index}].value", f"cache value {entry.get('key')}")
    for key in variables if isinstance(variables, dict) else ():
        yield Slot(variables or {}, key, "scriptVariables", f"script variable {key}")
