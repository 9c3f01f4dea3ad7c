"""The status in Prometheus's text format. It shows each caller what `get_status` would."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric

from quayline.access.callers import Caller
from quayline.documents.base import Json
from quayline.operations.engine import Engine
from quayline.operations.invoke import invoke
from quayline.runtime.alerts.survey import Disk

CONTENT_TYPE = "text/plain; version=0.0.4; charset=utf-8"

_CHANNEL_STATES = ("started", "paused", "stopped", "undeployed")
_DESTINATION_STATES = ("running", "retrying", "paused", "held", "stopped")
_NODE_STATES = ("leading", "running", "lost")
_HELP = {
    "channel_state": "1 for the state that a channel is in.",
    "channel_fault": "1 while something keeps a channel from receiving or routing.",
    "received_total": "Messages that a channel has stored.",
    "discarded_total": "Messages that reached no destination.",
    "refused_total": "Messages turned away unstored, since the channel's worker started.",
    "queue_messages": "Messages in a channel's inbound, outbound or error queue.",
    "inbound_oldest_seconds": "How long the first message of the inbound queue has waited.",
    "errors": "Messages in the error queue, by kind and node.",
    "destination_state": "1 for the state that a destination is in.",
    "destination_waiting_messages": "Messages in a destination's queue.",
    "destination_oldest_seconds": "How long a destination's first message has waited.",
    "delivered_total": "Messages that a destination has delivered.",
    "alerts": "Current alerts, by condition and by what they are about.",
    "cluster_node_state": "1 for the state that a node of the cluster is in.",
    "cluster_node_channels": "Channels that a node of the cluster runs.",
    "disk_free_bytes": "Free space on the data folder's disk.",
    "disk_size_bytes": "The size of the data folder's disk.",
}

_Sample = tuple[str, dict[str, str], float]


class _Families:
    def __init__(self, samples: Iterator[_Sample]) -> None:
        self._families: dict[str, Any] = {}
        for name, labels, value in samples:
            if name not in self._families:
                family = CounterMetricFamily if name.endswith("_total") else GaugeMetricFamily
                self._families[name] = family(f"quayline_{name}", _HELP[name], labels=[*labels])
            self._families[name].add_metric(labels.values(), value)

    def collect(self) -> list[Metric]:
        return list(self._families.values())


async def metrics_for(engine: Engine, caller: Caller) -> bytes:
    pages = [await invoke(engine, caller, "get_status", {})]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(await invoke(engine, caller, "get_status", {"cursor": cursor}))
    return generate_latest(_Families(_samples(pages, Disk.of(engine.folder.path))))


def _samples(pages: list[Json], disk: Disk) -> Iterator[_Sample]:
    yield "disk_free_bytes", {}, disk.free
    yield "disk_size_bytes", {}, disk.size
    keys = ("condition", "kind", "id", "zone")
    alerts = Counter(tuple(each.get(key, "") for key in keys) for each in pages[0]["alerts"])
    for values, count in alerts.items():
        yield "alerts", dict(zip(keys, values, strict=True)), count
    for node in pages[0].get("nodes", ()):
        for state in _NODE_STATES:
            labels = {"name": node["name"], "state": state}
            yield "cluster_node_state", labels, state == node["state"]
        yield "cluster_node_channels", {"name": node["name"]}, node["channels"]
    for page in pages:
        for channel in page["channels"]:
            yield from _of_channel(channel)


def _of_channel(channel: Json) -> Iterator[_Sample]:
    labels = {"channel": channel["id"], "zone": channel["zone"]}
    for state in _CHANNEL_STATES:
        yield "channel_state", labels | {"state": state}, state == channel["state"]
    yield "channel_fault", labels, "fault" in channel
    if "fault" in channel and not (channel["received"] or channel["destinations"]):
        return  # its worker is not answering, and a zero would look like a counter's reset
    for total in ("received", "discarded", "refused"):
        yield f"{total}_total", labels, channel[total]
    for queue, depth in channel["queues"].items():
        yield "queue_messages", labels | {"queue": queue}, depth
    yield "inbound_oldest_seconds", labels, channel.get("oldestInboundSeconds", 0)
    for group in channel["errors"]:
        yield "errors", labels | {"kind": group["kind"], "node": group["node"]}, group["count"]
    for destination in channel["destinations"]:
        its = labels | {"node": destination["node"]}
        for state in dict.fromkeys([*_DESTINATION_STATES, destination["state"]]):
            yield "destination_state", its | {"state": state}, state == destination["state"]
        yield "destination_waiting_messages", its, destination["waiting"]
        yield "destination_oldest_seconds", its, destination.get("oldestSeconds", 0)
        yield "delivered_total", its, destination["delivered"]
