"""What an assistant can read by URI: the guides, the Code Wizard and each page of the manual."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

from quayline.errors import NotFoundError, nearest
from quayline.help.manual import Page, pages
from quayline.scripting.wizard.entries import whole_wizard

MARKDOWN = "text/markdown"
GUIDE_URI = "qie://guides/{}"

_GUIDES = {
    "building-a-channel": "From a person's request to a deployed channel, step by step.",
    "testing-a-channel": "How to prove what a channel does without seeing any message.",
    "diagnosing-errors": "How to find why messages fail or wait, mend the cause, and resubmit.",
}


@dataclass(frozen=True, kw_only=True)
class Resource:
    uri: str
    name: str
    title: str
    description: str | None = None
    mime_type: str
    read: Callable[[str], str]
    """Takes the engine's own URL."""


@cache
def listed() -> list[Resource]:
    """The manual's pages are left out, as they would crowd a client's menu."""
    wizard = Resource(
        uri="qie://code-wizard/reference",
        name="code-wizard-reference",
        title="The Code Wizard",
        description="Every function that scripts can call, as one long JSON document. "
        "get_code_wizard_reference finds single entries.",
        mime_type="application/json",
        read=lambda _: whole_wizard(),
    )
    guides = [
        _of_page(pages()[f"guides/{name}.md"], GUIDE_URI.format(name), name, description)
        for name, description in _GUIDES.items()
    ]
    return [*guides, wizard]


def find(uri: str) -> Resource:
    in_manual = (_of_page(each, each.uri, each.name) for each in pages().values())
    by_uri = {each.uri: each for each in (*listed(), *in_manual)}
    if uri not in by_uri:
        by_name = {each.name: each.uri for each in by_uri.values()}
        close = nearest(uri.removeprefix("qie://").partition("/")[2], by_name)
        remedy = f'did you mean "{by_name[close]}"?' if close else "find a page with search_help"
        raise NotFoundError("there is no such resource", remedy=remedy)
    return by_uri[uri]


def _of_page(page: Page, uri: str, name: str, description: str | None = None) -> Resource:
    return Resource(
        uri=uri,
        name=name,
        title=page.title,
        description=description,
        mime_type=MARKDOWN,
        read=partial(_under_its_address, page),
    )


def _under_its_address(page: Page, engine_url: str) -> str:
    return f"{engine_url}{page.address}\n{page.markdown}"
