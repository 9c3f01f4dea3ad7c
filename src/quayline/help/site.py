"""Serves the manual at /help. It holds nothing of this engine's, so it asks for no sign-in."""

import re
from functools import cache
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined, Template
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from quayline.help.manual import CONTENTS, Page, pages
from quayline.help.rendering import render
from quayline.help.search import LONGEST_QUERY, search, words_of

_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; img-src 'self'; "
    "form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
_ASSETS = {"style.css": "text/css", "logo.svg": "image/svg+xml"}
_GROUP_TITLES = {"": "General", "mcp": "MCP", "guides": "Guides for assistants"}


def respond(request: Request) -> Response:
    path = request.path_params.get("path", "").strip("/")
    if path in _ASSETS:
        headers = _HEADERS | {"Cache-Control": "max-age=600"}
        return Response(_asset(path), media_type=_ASSETS[path], headers=headers)
    if query := request.query_params.get("q", "").strip():
        return _results(query)
    page = pages().get(f"{path.removesuffix('.md')}.md" if path else CONTENTS)
    if page is None:
        return _html("No such page", 404, notice="Search the manual, or pick a page from the list.")
    return _html(page.title, page=page, rendered=render(page))


def _results(query: str) -> Response:
    if len(query) > LONGEST_QUERY:
        return _html("Search", 400, notice=f"A search may have {LONGEST_QUERY} characters at most.")
    # With a group, split keeps the matches, at the odd positions.
    words = re.compile(f"({'|'.join(map(re.escape, words_of(query)))})", re.IGNORECASE)
    hits = [(hit.page, words.split(hit.snippet)) for hit in search(query)]
    count = {0: "No page has", 1: "One page has"}.get(len(hits), f"{len(hits)} pages have")
    return _html("Search", query=query, hits=hits, notice=f"{count} every word of “{query}”.")


def _html(title: str, status: int = 200, **shown: Any) -> Response:
    blank = {"page": None, "rendered": None, "query": "", "hits": ()}
    html = _layout().render(blank | shown, title=title, groups=_groups())
    return HTMLResponse(html, status, _HEADERS)


@cache
def _groups() -> dict[str, list[Page]]:
    by_folder: dict[str, list[Page]] = {}
    for page in sorted(pages().values(), key=lambda each: each.title.lower()):
        if page.path != CONTENTS:
            by_folder.setdefault(page.path.rpartition("/")[0], []).append(page)
    return {_GROUP_TITLES.get(key, key.capitalize()): by_folder[key] for key in sorted(by_folder)}


@cache
def _layout() -> Template:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(_asset("layout.html"))


def _asset(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")
