"""Sums up an engine's status for its Hub, as far as the ceiling lets the Hub see."""

from importlib.metadata import version

from quayline.access.callers import FOLDER_OWNER, Right
from quayline.access.enrolment import Ceiling
from quayline.hub_link.frames import LONGEST_TROUBLE, MOST_TROUBLES, Report, Trouble
from quayline.operations import OPERATIONS
from quayline.operations.call import Call
from quayline.operations.channels import ChannelStatus, GetStatus, get_status
from quayline.operations.engine import Engine

_VERSION = version("quayline")


async def report_of(engine: Engine, ceiling: Ceiling) -> Report:
    """Not through `invoke`, which would fill the audit log with an entry every few seconds."""
    caller = ceiling.lower(FOLDER_OWNER, Right.VIEW, engine.configuration.accounts.zones())
    call = Call(engine, caller, OPERATIONS["get_status"])
    page = await get_status(call, GetStatus())
    channels = list(page.channels)
    while page.next_cursor:
        page = await get_status(call, GetStatus(cursor=page.next_cursor))
        channels += page.channels
    alerted = {each.id for each in page.alerts if each.kind == "channel"}
    troubles = [
        (each.id or each.kind, each.text.removeprefix(f"{each.kind} {each.id}: "))
        for each in page.alerts
    ]
    troubles += [(it.id, text) for it in channels if it.id not in alerted for text in _faults(it)]
    ages = [each.oldest_inbound_seconds for each in channels]
    ages += [node.oldest_seconds for each in channels for node in each.destinations]
    return Report(
        version=_VERSION,
        access=ceiling.access,  # type: ignore[arg-type]
        all_zones=ceiling.all_zones,
        zones=tuple(ceiling.zones)[:100],
        mcp_enabled=engine.settings.mcp.enabled,
        content_switch=engine.settings.mcp.return_message_content,
        channels=len(channels),
        started=sum(each.state == "started" for each in channels),
        waiting=sum(each.queues.inbound + each.queues.outbound for each in channels),
        oldest_seconds=int(max([0, *filter(None, ages)])),
        errors=sum(each.queues.error for each in channels),
        trouble_count=len(troubles),
        troubles=tuple(
            Trouble(about=about, text=text[:LONGEST_TROUBLE])
            for about, text in troubles[:MOST_TROUBLES]
        ),
    )


def _faults(channel: ChannelStatus) -> list[str]:
    stuck = (each for each in channel.destinations if each.state in ("retrying", "held"))
    destinations = [
        ": ".join(filter(None, [f"{each.node} is {each.state}", each.reason])) for each in stuck
    ]
    return [channel.fault, *destinations] if channel.fault else destinations
