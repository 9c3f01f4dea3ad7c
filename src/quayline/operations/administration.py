"""Settings and the audit log."""

from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from quayline.access.audit import entry_of
from quayline.access.settings import Settings
from quayline.declarations import Declared, attribute_help
from quayline.documents.base import Json
from quayline.errors import InvalidError
from quayline.operations import rollout
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, administration
from quayline.operations.paging import Paged
from quayline.operations.searching import patient_hashes

MOST_ENTRIES_READ = 50_000


@dataclass(frozen=True, kw_only=True)
class SettingList(Declared):
    settings: Json


def _values(call: Call) -> Json:
    every = call.engine.settings.flat().items()
    return {key: value for key, value in every if call.engine.has_setting(key)}


@administration(Effect.READS)
async def list_settings(call: Call, arguments: Arguments) -> SettingList:
    """Gives every setting's value."""
    return SettingList(settings=_values(call))


@dataclass(frozen=True, kw_only=True)
class Setting(Declared):
    key: str
    description: str
    value: bool | float | str
    default: bool | float | str


@dataclass(frozen=True, kw_only=True)
class DescribedSettings(Declared):
    settings: list[Setting]
    engine_url: str


@administration(Effect.READS)
async def describe_settings(call: Call, arguments: Arguments) -> DescribedSettings:
    """Gives every setting with what it means, and the address that the engine is known by."""
    values, defaults = _values(call), Settings().flat()
    settings = [
        Setting(key=key, description=text, value=values[key], default=defaults[key])
        for group, members in vars(call.engine.settings).items()
        for name, text in attribute_help(type(members)).items()
        if (key := f"{group}.{name}") in values
    ]
    return DescribedSettings(settings=settings, engine_url=call.engine.url)


@dataclass(frozen=True, kw_only=True)
class SetSetting(Arguments):
    key: str
    value: Any

    def locate(self, call: Call) -> None:
        value = call.engine.settings.changed(self.key, self.value).flat()[self.key]
        if not call.engine.has_setting(self.key):
            raise InvalidError("only an engine has this setting, and only its site can change it")
        call.ids["setting"] = f"{self.key}={str(value).lower()}"


@administration(Effect.CHANGES)
async def set_setting(call: Call, arguments: SetSetting) -> SettingList:
    """Changes a setting, from the next response on."""
    settings = call.engine.settings.changed(arguments.key, arguments.value)
    with call.engine.in_charge():
        call.engine.configuration.set_setting(arguments.key, settings.flat()[arguments.key])
    await rollout.use_settings(call.engine, settings)
    return SettingList(settings=_values(call))


@administration(Effect.READS_CONTENT)
async def record_backup(call: Call, arguments: Arguments) -> Arguments:
    """Puts in the audit log that a backup, which holds every message, is about to be taken."""
    call.engine.audit.record("CONTENT_READ", call.caller, tool=call.operation.name, kind="backup")
    return arguments


@dataclass(frozen=True, kw_only=True)
class AuditPage(Declared):
    entries: list[Json]
    next_cursor: str | None = None


@dataclass(frozen=True, kw_only=True)
class ListAudit(Paged):
    patient: str | None = field(default=None, repr=False)
    """Only the entries that concern this patient's id."""


@administration(Effect.READS)
async def list_audit(call: Call, arguments: ListAudit) -> AuditPage:
    """Gives the audit log, oldest first. For a patient, a call reads 50,000 entries at most, so a
    page can be short, or empty, and still have a nextCursor."""
    rows, size, after = call.engine.audit.rows, arguments.page_size(call), arguments.place(call)[0]
    mark = patient_hashes(call.engine, [arguments.patient]) if arguments.patient else ""
    if mark:
        end = rows.ahead(after, MOST_ENTRIES_READ)
        found = rows.holding(mark, after, end or 2**63 - 1, size + 1)
    else:
        end, found = None, list(islice(rows.after(after), size + 1))
    if len(found) > size:
        end = found[size - 1].number
    return AuditPage(
        entries=[each for each in map(entry_of, found[:size]) if mark in each.get("patients", "")],
        next_cursor=arguments.cursor_at(call, end) if end else None,
    )


@dataclass(frozen=True, kw_only=True)
class AuditVerdict(Declared):
    entries: int
    problems: list[str]


@administration(Effect.READS)
async def verify_audit(call: Call, arguments: Arguments) -> AuditVerdict:
    """Finds entries of the audit log that were changed or removed."""
    count, problems = await call.engine.audit.verify()
    return AuditVerdict(entries=count, problems=problems)
