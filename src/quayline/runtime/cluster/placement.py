"""Decides which node each channel should run on."""

from collections.abc import Mapping, Sequence


def balanced(homes: Mapping[str, int | None], nodes: Sequence[int]) -> dict[str, int]:
    """No node gets two channels more than another, and as few as possible are moved."""
    shares: dict[int, list[str]] = {node: [] for node in nodes}
    homeless: list[str] = []
    for channel_id, home in sorted(homes.items()):
        shares.get(home or 0, homeless).append(channel_id)
    for channel_id in homeless:
        min(shares.values(), key=len).append(channel_id)
    while True:
        least, most = min(shares.values(), key=len), max(shares.values(), key=len)
        if len(most) - len(least) < 2:
            return {channel_id: node for node, share in shares.items() for channel_id in share}
        least.append(most.pop())
