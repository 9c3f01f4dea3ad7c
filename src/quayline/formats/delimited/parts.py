"""Takes a delimited message apart: into a path for each match, or a message for each."""

from collections.abc import Iterator
from dataclasses import replace
from typing import ClassVar

from quayline.errors import NodeError
from quayline.formats.delimited.outline import Outline
from quayline.formats.delimited.paths import Path
from quayline.formats.delimited.segments import Segment
from quayline.formats.delimited.tree import TreeReader


class DivisibleReader(TreeReader):
    outline_type: ClassVar[type[Outline]]

    def each_path(self, path: str) -> list[str]:
        return self._paths(path, absent_too=False)

    def each_place(self, path: str) -> list[str]:
        return self._paths(path, absent_too=True)

    def _paths(self, path: str, *, absent_too: bool) -> list[str]:
        compiled = self._compile(path)
        if not compiled.steps:
            return [path]
        tag, found = compiled.tag, self._find_segments(compiled.steps)
        numbers = {id(each): number for number, each in enumerate(self.segments.named(tag), 1)}
        return [
            f"{tag}[{numbers[id(segment)]}]{ending}"
            for segment in found
            for ending in self._endings(segment, compiled, absent_too)
        ]

    def split_at(self, path: str | None) -> Iterator[bytes]:
        if path is None:
            return self._members()
        compiled = self._compile(path)
        if not compiled.steps:
            return iter([self.to_bytes()])
        tag = compiled.tag
        if compiled.field:
            raise NodeError("a message splits at segments, not fields", remedy=f"split at {tag}")
        matches = [self.segments.position(each) for each in self._find_segments(compiled.steps)]
        if not matches:
            return iter(())
        end = self._segment_ending()
        texts = [self.syntax.field.join(segment) for segment in self.segments.all]
        outline = self.outline_type(self.syntax, self.segments.tags.copy(), texts, tag)
        return self._each_encoded(end.join(each) + end for each in outline.children(matches))

    def _members(self) -> Iterator[bytes]:
        return self.format.split([self.to_bytes()])

    def _segment_ending(self) -> str:
        return self.syntax.terminator

    def _endings(self, segment: Segment, path: Path, absent_too: bool) -> list[str]:
        """What follows the segment in the path of each of its matches."""
        if not path.field:
            return [""]
        inner = "".join(f".{position}" for position in path.inner)
        nodes = self._nodes_in(segment, path)
        if absent_too:
            nodes = [node or "" for node in nodes] or [""] * (not path.repetition)
        repetitions = [each or "" for each in self._nodes_in(segment, _whole_field(path))]
        if len(repetitions) < 2:
            return [f"-{path.field}{inner}" for node in nodes if node is not None]
        chosen = zip(self._select_repetitions(repetitions, path.repetition), nodes, strict=True)
        return [f"-{path.field}[{at + 1}]{inner}" for at, node in chosen if node is not None]


def _whole_field(path: Path) -> Path:
    return replace(path, repetition=(), inner=())
