"""Cuts a stream of text into pieces, holding no more than one piece at a time."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from quayline.limits import Limits

_LOOKAHEAD = 64


def cut_after(boundary: re.Pattern[str], texts: Iterable[str], limits: Limits) -> Iterator[str]:
    """Cut after each match of `boundary`, which may span and look ahead 64 characters at most.

    The pieces, joined, are the whole text, wherever the chunks happen to end.
    """
    held: list[str] = []
    size, unsettled = 0, ""
    for text in chain(texts, [None]):
        window, start = unsettled + (text or ""), 0
        settled = len(window) if text is None else len(window) - _LOOKAHEAD
        for found in boundary.finditer(window):
            if found.start() >= settled:
                break
            limits.check_size(size + found.end() - start)
            yield "".join([*held, window[start : found.end()]])
            held, size, start = [], 0, found.end()
        if settled > start:
            held.append(window[start:settled])
            size, start = size + settled - start, settled
            limits.check_size(size)
        unsettled = window[start:]
    if held:
        yield "".join(held)
