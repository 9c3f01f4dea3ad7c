"""Feeds a live channel, saves a change to it, and replays."""

import copy

from tests.support.engine import eventually
from tests.support.peers import send


def fed(engine, document, messages):
    engine.deploy(document)
    send(document, *messages)
    eventually(
        lambda: engine.call("search_messages", channelId=document["id"], queue="inbound"),
        {"matches": []},
    )
    return document


def with_script(document, script, node=0):
    changed = copy.deepcopy(document)
    changed["nodes"][node]["functions"].append({"type": "script", "script": script})
    return changed


def replayed(engine, document, **arguments):
    """Saves the document, and gives the replay once it has ended."""
    engine.save(document)
    result = engine.call("replay_channel", channelId=document["id"], **arguments)
    while result["status"] == "running":
        result = engine.call(
            "replay_channel", channelId=document["id"], replayId=result["replayId"]
        )
    return result


def report_of(engine, document, **arguments):
    result = replayed(engine, document, **arguments)
    assert result["status"] == "done", result
    return result["report"]


def counts(report):
    return {(it["kind"], it["place"], it["detail"]): it["count"] for it in report["groups"]}
