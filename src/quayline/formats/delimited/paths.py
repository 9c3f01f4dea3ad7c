"""The path syntax of the delimited formats, such as `OBR[2]/OBX[@3.1=8867-4]-5[1].2`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from dataclasses import field as derived
from functools import lru_cache

from quayline.errors import PathError
from quayline.formats.base import WHOLE
from quayline.formats.filters import compares
from quayline.formats.path_errors import path_needs

LAST_POSITION = 9_999
"""Of a field or component. Setting one pads up to it, so a slip must not cost gigabytes."""

_NUMBER = re.compile("[0-9]+")
_OPERATOR = re.compile(r" *(=|!=|\*=|\^=) *")
_OPERAND = re.compile(r"""'([^']*)'(?=\])|"([^"]+)"(?=\])|([^\]]*)""")


@dataclass(frozen=True, slots=True)
class PathRules:
    """What differs between the formats' paths."""

    tag: str
    """A regular expression for a segment's name."""
    inner_levels: int
    """How many levels lie below a field's repetition."""
    example: str


@dataclass(frozen=True, slots=True)
class Filter:
    positions: tuple[int, ...]
    operator: str
    operand: str

    def accepts(self, values: list[str]) -> bool:
        return compares(values, self.operator, self.operand)


Selectors = tuple[int | Filter, ...]


@dataclass(frozen=True, slots=True)
class Step:
    tag: str
    selectors: Selectors


@dataclass(frozen=True, slots=True)
class Path:
    steps: tuple[Step, ...]
    """The groups, then the segment. Empty for the whole message."""
    field: int = 0
    repetition: Selectors = ()
    inner: tuple[int, ...] = ()
    """The component, then the subcomponent."""
    tag: str = derived(init=False)
    """The segment's name."""
    rank: int | None = derived(init=False)
    """The first match's place among its namesakes, from 0, unless a group or filter decides."""

    def __post_init__(self) -> None:
        selectors = (self.steps[0].selectors or (1,)) if len(self.steps) == 1 else ()
        rank = selectors[0] - 1 if len(selectors) == 1 and isinstance(selectors[0], int) else None
        object.__setattr__(self, "tag", self.steps[-1].tag if self.steps else "")
        object.__setattr__(self, "rank", rank)


@lru_cache(maxsize=256)
def path_within(tag: str, positions: tuple[int, ...]) -> Path:
    """The path of a field, or of a part of one, in any segment of this name."""
    return Path((Step(tag, ()),), positions[0], (), positions[1:])


def path_compiler(rules: PathRules) -> Callable[[str], Path]:
    tag = re.compile(rules.tag)

    @lru_cache(maxsize=8192)
    def compile_path(text: str) -> Path:
        return Path(()) if text == WHOLE else _Reader(text, tag, rules).path()

    return compile_path


class _Reader:
    def __init__(self, text: str, tag: re.Pattern[str], rules: PathRules) -> None:
        self.text = text
        self.tag = tag
        self.rules = rules
        self.at = 0

    def path(self) -> Path:
        self.take("/")
        steps = [self.step()]
        while self.take("/"):
            steps.append(self.step())
        if not self.take("-"):
            self.end("a hyphen and a field number")
            return Path(tuple(steps))
        field = self.number(LAST_POSITION)
        repetition = self.selectors(self.rules.inner_levels)
        inner = self.positions(self.rules.inner_levels) if self.take(".") else ()
        self.end("the end of the path")
        return Path(tuple(steps), field, repetition, inner)

    def step(self) -> Step:
        tag = self.match(self.tag, "a segment name")[0].upper()
        return Step(tag, self.selectors(self.rules.inner_levels + 1))

    def selectors(self, levels: int) -> Selectors:
        selectors: list[int | Filter] = []
        while self.take("["):
            selectors.append(self.filter(levels) if self.take("@") else self.number(10**9))
            if not self.take("]"):
                raise self.expected("a closing ]")
        return tuple(selectors)

    def filter(self, levels: int) -> Filter:
        positions = self.positions(levels)
        comparison = self.match(_OPERATOR, "one of =, !=, *= and ^=")[1]
        operand = self.match(_OPERAND, "a value")
        return Filter(positions, comparison, operand[operand.lastindex or 0])

    def positions(self, most: int) -> tuple[int, ...]:
        positions = [self.number(LAST_POSITION)]
        while len(positions) < most and self.take("."):
            positions.append(self.number(LAST_POSITION))
        return tuple(positions)

    def number(self, last: int) -> int:
        start = self.at
        digits = self.match(_NUMBER, "a position, counted from 1")[0]
        if len(digits) > 10 or not 1 <= int(digits) <= last:
            self.at = start
            raise self.expected(f"a position from 1 to {last:,}")
        return int(digits)

    def take(self, mark: str) -> bool:
        found = self.text.startswith(mark, self.at)
        self.at += found
        return found

    def match(self, pattern: re.Pattern[str], what: str) -> re.Match[str]:
        found = pattern.match(self.text, self.at)
        if not found:
            raise self.expected(what)
        self.at = found.end()
        return found

    def end(self, otherwise: str) -> None:
        if self.at < len(self.text):
            raise self.expected(otherwise)

    def expected(self, what: str) -> PathError:
        return path_needs(what, self.text, self.at, self.rules.example)
