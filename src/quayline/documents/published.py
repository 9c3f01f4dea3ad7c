"""JavaScript functions that a zone's scripts share."""

from dataclasses import dataclass
from typing import ClassVar, Literal, NamedTuple

from quayline.documents.base import Document, Script


@dataclass(frozen=True, kw_only=True)
class PublishedFunctions(Document):
    """Functions that every script in the zone can call."""

    EXAMPLE: ClassVar = {
        "kind": "function",
        "id": "names",
        "script": "function initials(given, family) { return given[0] + family[0]; }",
    }

    kind: Literal["function"]
    script: Script
    """JavaScript. Each function, class and constant at its top level is published."""


class Globals(NamedTuple):
    """A script, and the names that it gives to other scripts."""

    id: str
    script: str
    names: tuple[str, ...]
