"""The checks that a runner makes, because a pattern or a path can take any time at all."""

import re
import time
from itertools import accumulate
from typing import Any, NamedTuple

from quayline.expressions.java_regex import RegexTimeoutError, compile_regex
from quayline.formats import Format

MOST_MATCHES = 100
MOST_VALUES = 30
MOST_CHARACTERS = 1_000_000
"""Groups and nodes can overlap, so a result could be many times as long as its input."""
REGEX_SECONDS = 2


class Found(NamedTuple):
    matches: list[tuple[int, str, list[str | None]]]
    """Each one's line, text and groups."""
    truncated: bool = False
    timed_out: bool = False


def find_matches(pattern: str, text: str) -> Found:
    compiled, deadline = compile_regex(pattern), time.monotonic() + REGEX_SECONDS
    matches: list[tuple[int, str, list[str | None]]] = []
    size = 0
    try:
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            if (left := deadline - time.monotonic()) <= 0:
                return Found(matches, timed_out=True)
            for match in compiled.finditer(line, timeout=left):
                size += sum(end - start for start, end in match.regs)
                if len(matches) == MOST_MATCHES or size > MOST_CHARACTERS:
                    return Found(matches, truncated=True)
                matches.append((number, match[0], list(match.groups())))
    except RegexTimeoutError:
        return Found(matches, timed_out=True)
    return Found(matches)


def find_nodes(
    message_format: Format[Any], message: str | bytes, path: str
) -> tuple[int, list[str]]:
    """How many nodes match, and the first of them."""
    message_format.check_path(path)
    data = message_format.from_sample(message) if isinstance(message, str) else message
    nodes = message_format.read_all(data, path, as_nodes=True)
    sizes = accumulate(map(len, nodes[:MOST_VALUES]))
    fitting = sum(size <= MOST_CHARACTERS for size in sizes)
    return len(nodes), nodes[: max(fitting, 1)]
