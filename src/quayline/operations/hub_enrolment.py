"""What a site's administrator decides about its Hub. No tool and no Hub can do any of it."""

import asyncio
import re
from dataclasses import dataclass, field, replace
from typing import Annotated, Literal

from annotated_types import MaxLen

from quayline.access.enrolment import Ceiling, Enrolment, seal_secret
from quayline.access.own_address import https_origin
from quayline.connections.tls import ClientTls, Pem
from quayline.declarations import Declared
from quayline.errors import InvalidError, NotFoundError, UnavailableError
from quayline.operations.accounts import require_zones
from quayline.operations.call import Arguments, Call
from quayline.operations.declare import Effect, administration

_CLOSED = Ceiling(access="read", all_zones=False, zones={})


@dataclass(frozen=True, kw_only=True)
class HubLink(Declared):
    state: Literal["none", "connecting", "connected", "cut_off", "stopped"]
    """It is stopped while the engine is."""
    content_switch: bool
    """Whether patient data can leave, through a Hub as through MCP."""
    fault: str | None = None
    """Why the last try to connect failed."""
    url: str | None = None
    engine_id: str | None = None
    access: str | None = None
    all_zones: bool | None = None
    zones: dict[str, str] | None = None


@administration(Effect.READS)
async def get_hub_link(call: Call, arguments: Arguments) -> HubLink:
    """Gives the engine's Hub, the state of the link, and the most that the Hub may do here."""
    return _shown(call)


@dataclass(frozen=True, kw_only=True)
class SetHubCeiling(Arguments):
    access: Literal["read", "manage", "full"] | None = None
    all_zones: bool | None = None
    """Every zone, later ones too, and for the Hub's administrators the engine's log."""
    zones: dict[str, Literal["view", "manage", "edit"]] | None = None
    """The most that the Hub may do in each zone. It replaces the zones that were allowed."""

    def __post_init__(self) -> None:
        if self.all_zones and self.zones:
            raise InvalidError("both all zones and some are named", remedy="choose one")

    def applied(self, call: Call, before: Ceiling) -> Ceiling:
        require_zones(call, self.zones or ())
        ceiling = replace(before, access=self.access or before.access)
        if self.all_zones is not None or self.zones is not None:
            ceiling = replace(ceiling, all_zones=bool(self.all_zones), zones={**(self.zones or {})})
        zones = " ".join(f"{zone}={right}" for zone, right in ceiling.zones.items())
        call.ids |= {"access": ceiling.access, "zones": "(all)" if ceiling.all_zones else zones}
        return ceiling


@dataclass(frozen=True, kw_only=True)
class EnrolWithHub(SetHubCeiling):
    url: Annotated[str, MaxLen(300)]
    """The Hub's https address."""
    code: Annotated[str, MaxLen(200)] = field(repr=False)
    ca: Annotated[Pem, MaxLen(100_000)] | None = None
    """The authority to trust for the Hub in place of the system's, as PEM text."""


@administration(Effect.ADDS)
async def enrol_with_hub(call: Call, arguments: EnrolWithHub) -> HubLink:
    """Joins a Hub with its one-time code. Unless you say more, it may read, and in no zone."""
    from quayline.hub_link.dialling import dial  # late: most engines have no Hub
    from quayline.hub_link.frames import ENROL_PATH

    _require_no_hub(call)
    url, ceiling = https_origin(arguments.url.strip(), "url"), arguments.applied(call, _CLOSED)
    call.ids["hub"] = url
    code = re.sub("[^0-9a-z]", "", arguments.code.lower())
    tls = await asyncio.to_thread(ClientTls(ca=arguments.ca).context)
    async with dial(url, code or "none", tls, ENROL_PATH) as (_, welcome):
        if not welcome.secret:
            raise UnavailableError("what answers is not a Quayline Hub")
    _require_no_hub(call)
    sealed = seal_secret(welcome.secret, url, call.engine.keys)
    enrolment = Enrolment(
        url=url, engine_id=welcome.engine_id, ca=arguments.ca, sealed_secret=sealed, ceiling=ceiling
    )
    return _changed(call, enrolment)


@administration(Effect.CHANGES)
async def set_hub_ceiling(call: Call, arguments: SetHubCeiling) -> HubLink:
    """Sets the most that the Hub may do here, from its next call on."""
    enrolment = _enrolment(call)
    return _changed(call, replace(enrolment, ceiling=arguments.applied(call, enrolment.ceiling)))


@administration(Effect.CHANGES)
async def cut_off_hub(call: Call, arguments: Arguments) -> HubLink:
    """Closes the link at once, and keeps it closed until it is resumed here."""
    return _changed(call, replace(_enrolment(call), cut_off=True))


@administration(Effect.CHANGES)
async def resume_hub_link(call: Call, arguments: Arguments) -> HubLink:
    """Lets a Hub that was cut off in again, under the same ceiling."""
    return _changed(call, replace(_enrolment(call), cut_off=False))


@administration(Effect.CHANGES)
async def leave_hub(call: Call, arguments: Arguments) -> HubLink:
    """Closes the link and forgets the Hub. Coming back takes a new code."""
    _enrolment(call)
    Enrolment.forget(call.engine.configuration)
    call.engine.duties.follow_hub()
    return _shown(call)


def _enrolment(call: Call) -> Enrolment:
    if (enrolment := Enrolment.stored(call.engine.configuration)) is None:
        raise NotFoundError("this engine has no Hub", remedy="see quayline hub-link enrol --help")
    call.ids["hub"] = enrolment.url
    return enrolment


def _require_no_hub(call: Call) -> None:
    if Enrolment.stored(call.engine.configuration):
        remedy = "leave that one first, with: quayline hub-link leave"
        raise InvalidError("this engine already has a Hub", remedy=remedy)


def _changed(call: Call, enrolment: Enrolment) -> HubLink:
    enrolment.store(call.engine.configuration)
    call.engine.duties.follow_hub()
    return _shown(call)


def _shown(call: Call) -> HubLink:
    enrolment, uplink = Enrolment.stored(call.engine.configuration), call.engine.duties.uplink
    shown = HubLink(state="none", content_switch=call.engine.settings.mcp.return_message_content)
    if enrolment is None:
        return shown
    shown = replace(shown, url=enrolment.url, engine_id=enrolment.engine_id)
    shown = replace(shown, **vars(enrolment.ceiling))
    if enrolment.cut_off:
        return replace(shown, state="cut_off")
    if uplink is None:
        return replace(shown, state="stopped")
    if uplink.is_connected:
        return replace(shown, state="connected")
    return replace(shown, state="connecting", fault=uplink.fault)
