"""DICOM's path syntax, such as `/0040,0275/[1]/PatientID`, and what a path matches."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from pydicom.datadict import keyword_dict

from quayline.errors import PathError, nearest
from quayline.formats.base import WHOLE
from quayline.formats.dicom.elements import Element
from quayline.formats.dicom.scopes import Scope
from quayline.formats.dicom.values import VRS
from quayline.formats.path_errors import path_needs

EVERY = -1

_TAGS = {keyword.lower(): tag for keyword, tag in keyword_dict.items() if keyword}
_TAG = re.compile(r"(?i)(\()?([0-9a-f]{4}), ?([0-9a-f]{4})(?(1)\))|([0-9a-f]{8})\b")
_KEYWORD = re.compile("[A-Za-z][A-Za-z0-9]*")
_INDEX = re.compile(r"/?\[([0-9]{0,9})(\]?)")
_EXAMPLE = "/0010,0020, /PatientID or /0040,0275/[1]/0040,0007"


@dataclass(frozen=True, slots=True)
class Step:
    tag: int
    vr: str = ""
    index: int | None = None
    """Of an item or a value, counted from 0, or `EVERY`. None is the element itself."""

    def among(self, count: int) -> range:
        if self.index is None or self.index == EVERY:
            return range(count)
        return range(count)[self.index : self.index + 1]

    @property
    def first(self) -> int:
        return max(self.index or 0, 0)


@lru_cache(maxsize=8192)
def compile_path(path: str) -> tuple[Step, ...]:
    """No steps are the whole message."""
    if path == WHOLE:
        return ()
    steps, at = [], int(path.startswith("/"))
    while True:
        step, at = _step(path, at)
        steps.append(step)
        if at == len(path):
            return tuple(steps)
        if path[at] != "/":
            raise path_needs("a slash", path, at, _EXAMPLE)
        at += 1


def _step(path: str, at: int) -> tuple[Step, int]:
    step, at = _tag(path, at)
    if path.startswith(":", at):
        if (vr := path[at + 1 : at + 3].upper()) not in VRS:
            raise path_needs("a VR", path, at + 1, "/0009,1001:LO")
        step, at = replace(step, vr=vr), at + 3
    if not (index := _INDEX.match(path, at)):
        return step, at
    if index[1] and not int(index[1]):
        raise path_needs("a position, counted from 1", path, index.start(1), _EXAMPLE)
    if not index[2]:
        raise path_needs("a closing ]", path, index.end(), _EXAMPLE)
    return replace(step, index=int(index[1]) - 1 if index[1] else EVERY), index.end()


def _tag(path: str, at: int) -> tuple[Step, int]:
    if found := _TAG.match(path, at):
        tag = int(found[4] or found[2] + found[3], 16)
    elif found := _KEYWORD.match(path, at):
        if found[0].lower() not in _TAGS:
            close = nearest(found[0], keyword_dict)
            remedy = f'did you mean "{close}"?' if close else f"write it like {_EXAMPLE}"
            raise PathError("unknown keyword", place=f"column {at + 1}", remedy=remedy, data=path)
        tag = _TAGS[found[0].lower()]
    if not found or tag >> 16 == 0xFFFE:
        raise path_needs("an element's tag or keyword", path, at, _EXAMPLE)
    return Step(tag), found.end()


def matches(top: Scope, steps: tuple[Step, ...]) -> Iterator[tuple[Scope, Element]]:
    """Each element that the last step names, in the file's order."""
    pending = [iter([top])]
    while pending:
        if (scope := next(pending[-1], None)) is None:
            pending.pop()
        elif element := scope.data_set.elements.get(steps[scope.depth].tag):
            if scope.depth == len(steps) - 1:
                yield scope, element
            else:
                pending.append(items_of(scope, element, steps[scope.depth]))


def items_of(scope: Scope, sequence: Element, step: Step) -> Iterator[Scope]:
    items = sequence.items or []
    return (scope.enter(items[at], sequence) for at in step.among(len(items)))
