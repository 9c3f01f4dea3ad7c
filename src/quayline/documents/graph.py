"""Checks a channel's graph. It reads the raw document, so that other faults hide none of these."""

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from quayline.documents.base import Json
from quayline.documents.nodes import SOURCE
from quayline.errors import InvalidError, suggest
from quayline.validation import label

_LINK_KEYS = ("next", "pass", "fail")
_MOST_VISITS = 10_000

Links = dict[str, list[list[str]]]
"""For each node, its lists of next nodes. A message takes one of them."""


def graph_problems(raw: Json) -> Iterator[InvalidError]:
    holders: dict[str, Any] = {SOURCE: raw.get("source")}
    places = {SOURCE: SOURCE}
    for index, node in enumerate(_listed(raw.get("nodes"))[:1001]):
        if not isinstance(node, dict) or not isinstance(node.get("id"), str | int):
            continue
        if (name := str(node["id"])) in holders:
            cause = "this id is the source's" if name == SOURCE else "another node has this id"
            yield InvalidError(cause, place=f"nodes[{index}].id", remedy="rename it", data=name)
        else:
            holders[name], places[name] = node, f"nodes[{label(node, index)}]"

    links: Links = {name: [] for name in holders}
    known = [name for name in holders if places[name] == f"nodes[{name}]"]
    for name, holder in holders.items():
        for key in _LINK_KEYS if isinstance(holder, dict) else ():
            targets = [str(target) for target in _listed(holder.get(key))[:1001]]
            links[name].append([each for each in targets if each in holders and each != SOURCE])
            yield from _link_problems(targets, holders, known, f"{places[name]}.{key}")
    yield from _shape_problems(links, places)


def _listed(value: Any) -> list[Any]:
    """A lone name is reported as no list elsewhere. Here it still counts as the link it means."""
    return value if isinstance(value, list) else [value] if isinstance(value, str) else []


def _link_problems(
    targets: list[str], holders: dict[str, Any], known: list[str], place: str
) -> Iterator[InvalidError]:
    seen = set()
    for index, target in enumerate(targets):
        if target not in holders or target == SOURCE:
            cause, remedy = "no node has this id", suggest(target, known)
        elif target in seen:
            cause, remedy = "this node is listed twice", "remove one"
        else:
            seen.add(target)
            continue
        yield InvalidError(cause, place=f"{place}[{index}]", remedy=remedy, data=target)


def _shape_problems(links: Links, places: dict[str, str]) -> Iterator[InvalidError]:
    onward = {name: {each for way in ways for each in way} for name, ways in links.items()}
    reached, frontier = {SOURCE}, [SOURCE]
    while frontier:
        new = onward[frontier.pop()] - reached
        reached |= new
        frontier += new
    for name in links:
        if name not in reached:
            remedy = "list it under a next, pass or fail, or remove it"
            yield InvalidError("no path leads to this node", place=places[name], remedy=remedy)

    visits: dict[str, int] = {}
    try:
        for name in TopologicalSorter(onward).static_order():
            ways = (sum(visits[each] for each in way) for way in links[name])
            visits[name] = 1 + max(ways, default=0)
    except CycleError as error:
        cycle = [places[name] for name in reversed(error.args[1])]
        cause = f"the graph has a cycle: {' -> '.join(cycle)}"
        yield InvalidError(cause, place=cycle[0], remedy="remove one of these links")
    else:
        if visits[SOURCE] > _MOST_VISITS:
            cause = f"splits that join again could make one message visit {_MOST_VISITS:,} nodes"
            yield InvalidError(cause, place="nodes", remedy="join fewer branches")
