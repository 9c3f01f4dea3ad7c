"""The pages in docs/ hang together."""

import re
from functools import cache
from urllib.parse import urlsplit

from markdown_it import MarkdownIt

from quayline.help.manual import pages
from quayline.help.rendering import render
from tests.support.shared import ROOT

DOCS = ROOT / "docs"
FILES = sorted(DOCS.rglob("*.md"))


@cache
def links_in(file):
    """The file and the anchor that each one leads to."""
    blocks = MarkdownIt().enable("table").parse(file.read_text())
    inlines = (each for block in blocks for each in block.children or ())
    targets = (urlsplit(each.attrs["href"]) for each in inlines if each.type == "link_open")
    return [
        ((file.parent / each.path).resolve() if each.path else file, each.fragment)
        for each in targets
        if not each.scheme
    ]


@cache
def anchors_of(file):
    return re.findall(r'<h\d id="([^"]*)"', render(pages()[str(file.relative_to(DOCS))]).html)


def test_every_link_leads_to_a_file_and_a_heading_that_exist():
    broken = [
        f"{file.relative_to(DOCS)}: {target.name}#{anchor}"
        for file in FILES
        for target, anchor in links_in(file)
        if not target.exists() or (anchor and target in FILES and anchor not in anchors_of(target))
    ]
    assert not broken, "\n".join(broken)


def test_every_page_is_reachable_from_the_contents():
    reached = [DOCS / "index.md"]
    for file in reached:
        reached += {target for target, _ in links_in(file) if target in FILES} - set(reached)
    assert [str(each.relative_to(DOCS)) for each in FILES if each not in reached] == []


def test_every_page_starts_with_a_title_and_has_a_name_of_its_own():
    assert [each.name for each in FILES if not each.read_text().startswith("# ")] == []
    assert len({each.name for each in pages().values()}) == len(FILES)
