"""Reads the examples on a help page, so that tests can run them."""

import re

import pytest
from markdown_it import MarkdownIt

from tests.support.shared import ROOT


def blocks(page):
    """In order: `(language, text)` for each fenced block, and `("row", cells)` for each row."""
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    rows = None
    for token in MarkdownIt().enable("table").parse(text):
        if token.type == "fence":
            yield token.info, token.content
        elif token.type in ("table_open", "table_close"):
            rows = [] if token.type == "table_open" else None
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows:
            rows[-1].append(re.sub(r"\A`|`\Z", "", token.content))
        elif token.type == "tr_close" and len(rows) > 1:
            yield "row", dict(zip(rows[0], rows[-1], strict=True))


def fenced(page):
    """The text of the page's one fenced block."""
    (text,) = (content for kind, content in blocks(page) if kind != "row")
    return text


def examples(page, column):
    """Parameters for the rows of each table that has the column."""
    found = [row for kind, row in blocks(page) if kind == "row" and column in row]
    assert found
    return [pytest.param(row, id=next(iter(row.values()))) for row in found]
