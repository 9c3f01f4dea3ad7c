"""Turns a page's Markdown into HTML whose links lead to the other pages at /help."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from html import escape
from itertools import pairwise
from typing import Any
from urllib.parse import urlsplit

from markdown_it import MarkdownIt
from markdown_it.token import Token

from quayline.help.manual import Page, pages


@dataclass(frozen=True)
class Section:
    title: str
    anchor: str


@dataclass(frozen=True)
class Rendered:
    html: str
    sections: list[Section]


def _as_text(renderer: Any, tokens: Sequence[Token], at: int, *_: Any) -> str:
    """Raw HTML is shown, never obeyed. A comment is for those who edit the page."""
    raw = tokens[at].content
    return "" if raw.startswith("<!--") else escape(raw)


# An image would be a request to another site.
_MARKDOWN = MarkdownIt().enable("table").disable("image")
_MARKDOWN.add_render_rule("html_block", _as_text)
_MARKDOWN.add_render_rule("html_inline", _as_text)


@cache
def render(page: Page) -> Rendered:
    tokens = _MARKDOWN.parse(page.markdown)
    sections = _name_headings(tokens)
    for token in tokens:
        _point_links(page, token.children or [])
    return Rendered(_MARKDOWN.renderer.render(tokens, _MARKDOWN.options, {}), sections)


def _name_headings(tokens: list[Token]) -> list[Section]:
    """With the anchors that GitHub gives them, so that one link works in both places."""
    sections = []
    seen: Counter[str] = Counter()
    for heading, inline in pairwise(tokens):
        if heading.type == "heading_open":
            title = "".join(each.content for each in inline.children or ())
            slug = re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
            anchor = f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1
            heading.attrSet("id", anchor)
            if heading.tag == "h2":
                sections.append(Section(title, anchor))
    return sections


def _point_links(page: Page, inlines: list[Token]) -> None:
    for link in (each for each in inlines if each.type == "link_open"):
        target = urlsplit(str(link.attrs["href"]))
        if target.scheme or not target.path:
            continue
        path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), target.path))
        if linked := pages().get(path):
            link.attrs["href"] = f"{linked.address}#{target.fragment}".removesuffix("#")
        else:
            link.attrs = {"title": f"In Quayline's source: {posixpath.normpath(f'docs/{path}')}"}
