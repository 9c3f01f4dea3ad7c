"""Pairs the nodes of two sequences, such as segments, when some were added, removed or changed."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator
from itertools import pairwise

from quayline.formats.tree import TreeNode

Pair = tuple[TreeNode | None, TreeNode | None]
Positions = tuple[int, int]

_WORD = re.compile(r"[\w.-]+")


def align(old: list[TreeNode], new: list[TreeNode]) -> Iterator[Pair]:
    """Pairs in order, with None for a partner that is missing. Equal pairs may be left out."""
    if len(old) == len(new) == 1 and old[0].name == new[0].name:
        yield old[0], new[0]
        return
    old, new = _without_common_ends(old, new)
    has_same_names = [each.name for each in old] == [each.name for each in new]
    if has_same_names:
        changed = [
            (one, other) for one, other in zip(old, new, strict=True) if one.text != other.text
        ]
        if len({one.name for one, _ in changed}) == len(changed) or _have_stayed(changed):
            yield from changed
            return
    votes = _votes(old, new)
    anchors = _in_order(_best(votes))
    in_place = sum(weight for (at, other_at), weight in votes.items() if at == other_at)
    if has_same_names and in_place >= sum(votes[each] for each in anchors):
        yield from changed
        return
    for old_gap, new_gap, pair in _around(anchors, old, new):
        yield from _by_name(*_without_common_ends(old_gap, new_gap))
        yield from pair


def _without_common_ends(
    old: list[TreeNode], new: list[TreeNode]
) -> tuple[list[TreeNode], list[TreeNode]]:
    old_part, new_part = unlike_parts([each.text for each in old], [each.text for each in new])
    return old[old_part], new[new_part]


def unlike_parts(old: list[str], new: list[str]) -> tuple[slice, slice]:
    """What is left of each between the start and the end that they share."""
    most, start, end = min(len(old), len(new)), 0, 0
    while start < most and old[start] == new[start]:
        start += 1
    while start + end < most and old[-1 - end] == new[-1 - end]:
        end += 1
    return slice(start, len(old) - end), slice(start, len(new) - end)


def _have_stayed(pairs: list[tuple[TreeNode, TreeNode]]) -> bool:
    """Whether the words alone show that no node has moved, which is much quicker than a vote.

    They do if each pair shares a word that no other node has, and none has lost one to another.
    """
    olds, news = (_sole_words(each) for each in zip(*pairs, strict=True))
    found = {(at, news[word]) for word, at in olds.items() if word in news}
    return found == {(at, at) for at in range(len(pairs))}


def _sole_words(nodes: Iterable[TreeNode]) -> dict[str, int]:
    holders: dict[str, int] = {}
    for at, node in enumerate(nodes):
        for word in set(_WORD.findall(node.text)):
            holders[word] = -1 if word in holders else at
    return {word: at for word, at in holders.items() if at >= 0}


def _votes(old: list[TreeNode], new: list[TreeNode]) -> Counter[Positions]:
    """A value that one node alone has on each side speaks for that pair, and a long one loudly.

    So a result is known by its code and value, though its set id has moved on by one.
    """
    votes: Counter[Positions] = Counter()
    if old and new:
        holders = _sole_holders(new)
        for mark, at in _sole_holders(old).items():
            if mark in holders:
                votes[at, holders[mark]] += len(mark[2])
    return votes


def _sole_holders(nodes: list[TreeNode]) -> dict[tuple[str, str, str], int]:
    holders: dict[tuple[str, str, str], int] = {}
    for at, node in enumerate(nodes):
        for each in (node, *node.leaves()):
            mark = node.name, each.general_path, each.text
            holders[mark] = at if holders.get(mark, at) == at else -1
    return {mark: at for mark, at in holders.items() if at >= 0}


def _best(votes: Counter[Positions]) -> Iterable[Positions]:
    partners: dict[int, int] = {}
    taken = set()
    for (at, other_at), _ in votes.most_common():
        if at not in partners and other_at not in taken:
            partners[at] = other_at
            taken.add(other_at)
    return partners.items()


def _by_name(old: list[TreeNode], new: list[TreeNode]) -> Iterator[Pair]:
    namesakes: dict[Hashable, list[int]] = defaultdict(list)
    for at in reversed(range(len(new))):
        namesakes[new[at].name].append(at)
    pairs = [
        (at, namesakes[each.name].pop()) for at, each in enumerate(old) if namesakes[each.name]
    ]
    for removed, added, pair in _around(_in_order(pairs), old, new):
        yield from ((each, None) for each in removed)
        yield from ((None, each) for each in added)
        yield from pair


def _around(
    anchors: list[Positions], old: list[TreeNode], new: list[TreeNode]
) -> Iterator[tuple[list[TreeNode], list[TreeNode], list[Pair]]]:
    """What lies before each anchor on either side, and the anchor. Then what follows the last."""
    for (last, other_last), (at, other_at) in pairwise([(-1, -1), *anchors, (len(old), len(new))]):
        pair: list[Pair] = [(old[at], new[other_at])] if at < len(old) else []
        yield old[last + 1 : at], new[other_last + 1 : other_at], pair


def _in_order(pairs: Iterable[Positions]) -> list[Positions]:
    """The most pairs that do not cross, by patience sorting."""
    tops: list[Positions] = []
    earlier: dict[Positions, Positions | None] = {}
    for pair in sorted(pairs):
        pile = bisect_left(tops, pair[1], key=lambda each: each[1])
        earlier[pair] = tops[pile - 1] if pile else None
        tops[pile : pile + 1] = [pair]
    chain, last = [], tops[-1] if tops else None
    while last:
        chain.append(last)
        last = earlier[last]
    return chain[::-1]
