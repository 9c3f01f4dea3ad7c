"""Takes a table apart: into a path for each match, or a message for each row."""

from collections.abc import Iterable, Iterator

from quayline.formats.table.layout import LINE_ENDING, Layout


def paths_to(rows: Iterable[int], column: int | str | None) -> list[str]:
    if isinstance(column, str):
        ending = '/"{}"'.format(column.replace('"', '""'))
    else:
        ending = "" if column is None else f"/{column + 1}"
    return [f"[{at + 1}]{ending}" for at in rows]


def members(
    layout: Layout, rows: list[str], gaps: list[str], chosen: Iterable[int]
) -> Iterator[str]:
    for at in chosen:
        ending = LINE_ENDING.match(gaps[at + 1])
        yield layout.member(rows[at], ending[0] if ending else "")
