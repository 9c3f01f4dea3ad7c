"""The checks that a runner makes, because a pattern or a path can take any time at all."""

import re
import time
from typing import Any, NamedTuple

from quayline.expressions.java_regex import RegexTimeoutError, compile_regex
from quayline.formats import Format

MOST_MATCHES = 100
MOST_VALUES = 30
REGEX_SECONDS = 2


class Found(NamedTuple):
    matches: list[tuple[int, str, list[str | None]]]
    """Each one's line, text and groups."""
    truncated: bool = False
    timed_out: bool = False


def find_matches(pattern: str, text: str) -> Found:
    compiled, deadline = compile_regex(pattern), time.monotonic() + REGEX_SECONDS
    matches: list[tuple[int, str, list[str | None]]] = []
    try:
        for number, line in enumerate(re.split(r"\r\n|\r|\n", text), 1):
            if (left := deadline - time.monotonic()) <= 0:
                return Found(matches, timed_out=True)
            for match in compiled.finditer(line, timeout=left):
                if len(matches) == MOST_MATCHES:
                    return Found(matches, truncated=True)
                matches.append((number, match[0], list(match.groups())))
    except RegexTimeoutError:
        return Found(matches, timed_out=True)
    return Found(matches)


def find_nodes(message_format: Format[Any], message: str, path: str) -> tuple[int, list[str]]:
    """How many nodes match, and the first of them."""
    message_format.check_path(path)
    nodes = message_format.read_all(message_format.from_sample(message), path, as_nodes=True)
    return len(nodes), nodes[:MOST_VALUES]
