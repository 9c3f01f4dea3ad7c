"""The soak's five channels. Each revision differs from the last, but gives the same output."""

from pathlib import Path
from typing import Any

from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import free_port

Document = dict[str, Any]

MOST_LANES = 4

_ADT = """
    if (message.getValue('PID-5.1') == 'Unfit') throw new Error('meant to fail');
    channelCache.increment('seen');
    message.setValue('MSH-5', 'LAB');"""


def connections(folder: Path, web_url: str) -> list[Document]:
    registry = {"id": "registry", "type": "database", "url": f"sqlite:///{folder}/registry.db"}
    portal = {"id": "portal", "type": "webService", "url": web_url}
    return [{"kind": "connection", **each} for each in (registry, portal)]


def channels(folder: Path, lab_port: int) -> dict[str, Document]:
    """In the order of their deploys."""

    def files(name: str) -> Document:
        return destination({"type": "file", "path": f"{folder}/{name}/{{MESSAGE_ID}}.txt"})

    poll = {"pollSeconds": 0.2}
    orders = {
        "type": "database",
        "connection": "registry",
        "query": "SELECT id, name, test FROM orders WHERE sent = 0 ORDER BY id",
        "mark": "UPDATE orders SET sent = 1 WHERE id = :id",
    }
    results = {"type": "file", "path": f"{folder}/results/*.csv", "order": "name"}
    insert = "INSERT INTO results (line) VALUES ({m:name} || ',' || {m:value})"
    documents = [
        channel(files("archive"), id="archive", source={"type": "channel"}),
        channel(
            mapping(_ADT, then=["out", "copy"]),
            destination(mllp(lab_port)),
            destination({"type": "channel", "channelId": "archive"}, "copy"),
            id="adt",
            orderKey="PID-3.1",
            lanes=MOST_LANES,
        ),
        channel(
            mapping({"type": "set", "path": "CLM-2", "value": "99"}),
            files("claims"),
            id="claims",
            format="x12",
            source={"type": "http", "port": free_port()},
        ),
        channel(
            mapping("message.setValue('/test', message.getValue('/test').toUpperCase());"),
            destination({"type": "http", "connection": "portal"}),
            id="orders",
            format="json",
            source=orders | poll,
        ),
        channel(
            mapping({"type": "split"}),
            destination({"type": "database", "connection": "registry", "statements": [insert]}),
            id="results",
            format="csv",
            source=results | poll | {"settleSeconds": 0.1, "after": "delete"},
        ),
    ]
    return {each["id"]: each | {"retention": {"maxSize": "20 MB"}} for each in documents}


def revised(document: Document, revision: int) -> Document:
    """With a new script in front, which runners must compile."""
    first = mapping(f"const revision = {revision};", name="new", then=document["source"]["next"])
    lanes = {"lanes": revision % MOST_LANES + 1} if "lanes" in document else {}
    source = document["source"] | {"next": ["new"]}
    return document | lanes | {"source": source, "nodes": [first, *document["nodes"]]}
