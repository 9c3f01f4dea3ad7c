"""A sample message, as a channel's file lists it."""

from dataclasses import dataclass, field
from typing import Any, Literal

from quayline.content import WITHHELD
from quayline.declarations import Declared
from quayline.documents.base import Description, Id, Json
from quayline.documents.expectations import Expect, FormatName
from quayline.documents.stubs import Stubs

__all__ = ["CHECK_KEYS", "Checks", "FormatName", "Sample", "checks_in", "without_withheld_checks"]

CHECK_KEYS = ("expect", "stubs")


@dataclass(frozen=True, kw_only=True)
class Checks(Declared):
    expect: Expect | None = field(default=None, repr=False)
    """What must come of the sample. Without this it proves nothing."""
    stubs: Stubs | None = field(default=None, repr=False)
    """What it gets in place of connections, caches, variables and the clock."""


@dataclass(frozen=True, kw_only=True)
class _Body(Declared):
    id: Id | None = None
    """Without one, the description tells which stored sample this updates."""
    description: Description = ""
    """Assistants can read this, so name no patient."""
    format: FormatName | None = None
    """By default the channel's."""
    encoding: Literal["base64"] | None = None
    """Set when the body is the message's exact bytes in Base64, whatever its format."""
    body: str = field(repr=False)
    """The message."""


@dataclass(frozen=True, kw_only=True)
class Sample(Checks, _Body):  # the last base's fields come first
    pass


def checks_in(given: Json) -> Json:
    """Its `expect` and `stubs`, as they were written."""
    return {key: given[key] for key in CHECK_KEYS if given.get(key) is not None}


def without_withheld_checks(samples: Any) -> Any:
    """The list need not be valid."""

    def kept(sample: Json) -> Json:
        return {key: it for key, it in sample.items() if key not in CHECK_KEYS or it != WITHHELD}

    if not isinstance(samples, list):
        return samples
    return [kept(each) if isinstance(each, dict) else each for each in samples]
