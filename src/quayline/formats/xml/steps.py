"""The simple steps of a path: those plain enough to be followed by an index, or to be created."""

import re
from functools import lru_cache
from typing import NamedTuple

from quayline.formats.xml.markup import NAME, QUOTED
from quayline.formats.xml.xpath import Name, compile_xpath

_CONDITION = rf"((?:{NAME}/)*+@?{NAME})\s*=\s*({QUOTED}|[0-9]++)"
_CONDITIONS = re.compile(_CONDITION)
_SIMPLE = re.compile(
    rf"/?(?:(?P<text>text\(\))|(?P<attribute>@{NAME})|(?P<element>{NAME}|\*)"
    rf"(?P<conditions>(?:\[\s*{_CONDITION}(?:\s+and\s+{_CONDITION})*\s*\])*)"
    r"(?:\[(?P<position>[1-9][0-9]{0,8})\])?)"
)
_ASCII_NAME = r"(?:[A-Za-z_][\w.-]*+:)?[A-Za-z_][\w.-]*+"
_PLAIN_STEP = rf"(?:{_ASCII_NAME}|\*)(?:\[[1-9][0-9]{{0,8}}\])?"
_PLAIN = re.compile(
    rf"/?{_PLAIN_STEP}(?:/{_PLAIN_STEP}){{0,255}}(?:/@{_ASCII_NAME}|/text\(\))?", re.ASCII
)


class Condition(NamedTuple):
    names: tuple[Name, ...]
    value: str


class Step(NamedTuple):
    parent_path: str
    """The path up to this step, which is empty for the document."""
    name: Name | None
    """None is `text()`."""
    conditions: tuple[Condition, ...] = ()
    position: int | None = None


@lru_cache(maxsize=1024)
def plain_steps(path: str) -> tuple[Step, ...]:
    """Every step, if the path has only names and positions. Otherwise none."""
    if not _PLAIN.fullmatch(path):
        return ()
    starts = [0, *(slash.start() for slash in re.finditer("(?!^)/", path))]
    return _simple_ending(path, tuple(starts))


def simple_ending(path: str) -> tuple[Step, ...]:
    """The simple steps with which the path ends."""
    return plain_steps(path) or _simple_ending(path, compile_xpath(path).step_starts)


def _simple_ending(path: str, starts: tuple[int, ...]) -> tuple[Step, ...]:
    steps: list[Step] = []
    end = len(path.rstrip())
    for start in reversed(starts):
        found = _SIMPLE.fullmatch(path, start, end)
        if not found or (steps and not found["element"]):
            break
        conditions = tuple(
            Condition(tuple(map(Name.of, names.split("/"))), _unquoted(value))
            for names, value in _CONDITIONS.findall(found["conditions"] or "")
        )
        name = None if found["text"] else Name.of(found["attribute"] or found["element"])
        position = int(found["position"]) if found["position"] else None
        steps.append(Step(path[:start].strip(), name, conditions, position))
        end = start
    return tuple(reversed(steps))


def _unquoted(value: str) -> str:
    return value if value.isdigit() else value[1:-1]
