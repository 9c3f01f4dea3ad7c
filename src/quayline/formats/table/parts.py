"""Takes a table apart: into a path for each match, or a message for each row."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial

from quayline.errors import NodeError
from quayline.formats.table.layout import LINE_ENDING, Layout
from quayline.formats.tree import TreeNode


def paths_to(rows: Iterable[int], column: int | str | None) -> list[str]:
    if isinstance(column, str):
        ending = f"/{_quoted(column)}"
    else:
        ending = "" if column is None else f"/{column + 1}"
    return [f"[{at + 1}]{ending}" for at in rows]


def members(
    layout: Layout, rows: list[str], gaps: list[str], chosen: Iterable[int]
) -> Iterator[str]:
    for at in chosen:
        ending = LINE_ENDING.match(gaps[at + 1])
        yield layout.member(rows[at], ending[0] if ending else "")


def row_nodes(layout: Layout, rows: list[str]) -> list[TreeNode]:
    """A column is known by its name if that is its alone, and else by its number."""
    counts = Counter(layout.columns.names)
    names = {at: name for at, name in enumerate(layout.columns.names) if name and counts[name] == 1}
    heading = hash(tuple(names.items()))
    return [
        TreeNode(
            "", f"[{at}]", "[]", row, f"{heading} {row}", partial(_cells, layout, names, row, at)
        )
        for at, row in enumerate(rows, 1)
    ]


def _cells(layout: Layout, names: dict[int, str], row: str, number: int) -> list[TreeNode]:
    nodes = []
    for at, value in enumerate(layout.cells(row)):
        with suppress(NodeError):
            value = layout.value_of(value, at)
        name = names.get(at)
        step = str(at + 1) if name is None else name if name.isidentifier() else _quoted(name)
        nodes.append(TreeNode(name or step, f"[{number}]/{step}", step, value, value))
    return nodes


def _quoted(name: str) -> str:
    return '"{}"'.format(name.replace('"', '""'))
