"""Shows the nodes of a cluster."""

from dataclasses import dataclass

from quayline.declarations import Declared
from quayline.operations.call import Call
from quayline.operations.searching import time_text


@dataclass(frozen=True, kw_only=True)
class NodeStatus(Declared):
    name: str
    state: str
    """leading, running, or lost: it went within the last day without being stopped."""
    since: str
    """When it joined, or was lost."""
    channels: int = 0
    """How many it runs, of those that you can view."""


def nodes_of(call: Call) -> list[NodeStatus] | None:
    if (node := call.engine.node) is None:
        return None
    roster, saved = node.registry.roster(), call.engine.catalog.library.objects
    channels = call.viewable(each for (kind, _), each in saved.items() if kind == "channel")
    holders = [roster.holders.get(each.id) for each in channels]
    running = [
        NodeStatus(
            name=member.name,
            state="leading" if term == roster.leader else "running",
            since=time_text(member.joined_at),
            channels=holders.count(term),
        )
        for term, member in roster.members.items()
    ]
    lost = [
        NodeStatus(name=name, state="lost", since=time_text(since))
        for name, since in node.registry.lost().items()
    ]
    return sorted(running + lost, key=lambda each: each.name)
