"""The engine's settings. Only an administrator changes them, and never through MCP."""

from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Annotated, Any

from annotated_types import Interval

from quayline.declarations import Declared, camel_case
from quayline.errors import InvalidError, suggest
from quayline.limits import KIB, MIB, Limits
from quayline.validation import validate


@dataclass(frozen=True, kw_only=True)
class McpSettings(Declared):
    enabled: bool = True
    """Whether /mcp answers at all."""
    return_message_content: bool = False
    """The content switch: whether anything that can hold patient data leaves through MCP."""
    show_computed_cache_keys: bool = False
    """Show cache keys that scripts made from data, even while the content switch is off."""
    max_page_size: Annotated[int, Interval(ge=1, le=10_000)] = 100
    """The most items in one page of a list."""
    max_request_bytes: Annotated[int, Interval(ge=KIB, le=256 * MIB)] = 4 * MIB
    """The largest request."""


@dataclass(frozen=True, kw_only=True)
class ScriptSettings(Declared):
    folders: str = ""
    """The full paths, with commas between, of the folders in which scripts may use files."""

    def __post_init__(self) -> None:
        if not all(Path(each).is_absolute() for each in self.listed_folders):
            raise InvalidError(
                "a folder is not a full path", place="folders", remedy="start it with /"
            )

    @property
    def listed_folders(self) -> tuple[str, ...]:
        return tuple(each.strip() for each in self.folders.split(",") if each.strip())


@dataclass(frozen=True, kw_only=True)
class SessionSettings(Declared):
    idle_minutes: Annotated[int, Interval(ge=1, le=720)] = 30
    """How long a browser stays signed in without being used."""


@dataclass(frozen=True, kw_only=True)
class OauthSettings(Declared):
    client_documents: bool = True
    """Whether a client may name itself by an address, which the engine then fetches."""
    internal_hosts: str = ""
    """The hosts on your own network, with commas between, that may serve such documents."""

    @property
    def listed_hosts(self) -> set[str]:
        return {each.strip().lower() for each in self.internal_hosts.split(",")} - {""}


@dataclass(frozen=True, kw_only=True)
class Settings(Declared):
    mcp: McpSettings = field(default_factory=McpSettings)
    limits: Limits = field(default_factory=Limits)
    scripts: ScriptSettings = field(default_factory=ScriptSettings)
    sessions: SessionSettings = field(default_factory=SessionSettings)
    oauth: OauthSettings = field(default_factory=OauthSettings)

    @classmethod
    def of(cls, stored: dict[str, Any]) -> "Settings":
        """From values under dotted keys. Raises `InvalidError`."""
        grouped: dict[str, dict[str, Any]] = {}
        for key in cls().flat().keys() & stored.keys():
            group, name = key.split(".")
            grouped.setdefault(group, {})[name] = stored[key]
        return validate(cls, grouped)

    def flat(self) -> dict[str, Any]:
        return {
            f"{group}.{camel_case(each.name)}": getattr(values, each.name)
            for group, values in vars(self).items()
            for each in fields(values)
        }

    def changed(self, key: str, value: Any) -> "Settings":
        current = self.flat()
        if key not in current:
            raise InvalidError("unknown setting", remedy=suggest(key, current), data=key)
        return self.of(current | {key: value})
