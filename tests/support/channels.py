"""Short ways to write channel documents."""

from itertools import count

from tests.support.engine import free_port

_NUMBERS = count(1)


def mllp(port, **settings):
    return {"type": "mllp", "port": port, **settings}


def destination(connector=None, name="out", **keys):
    return {
        "id": name,
        "type": "destination",
        "connector": connector or {"type": "discard"},
        **keys,
    }


def mapping(*functions, name="map", then=("out",)):
    functions = [
        {"type": "script", "script": each} if isinstance(each, str) else each for each in functions
    ]
    return {"id": name, "type": "mapping", "functions": functions, "next": list(then)}


def channel(*nodes, source=None, first=None, **keys):
    """The source leads to the first node, and listens on a free port unless it is given."""
    nodes = nodes or [destination()]
    return {
        "kind": "channel",
        "id": f"feed-{next(_NUMBERS)}",
        "source": {"connector": source or mllp(free_port()), "next": first or [nodes[0]["id"]]},
        "nodes": list(nodes),
        **keys,
    }


def port_of(document):
    return document["source"]["connector"]["port"]
