"""Finds the pages that hold every word of a query."""

import re
from dataclasses import dataclass
from functools import cache

from quayline.help.manual import Page, pages

LONGEST_QUERY = 200

_BEFORE_MATCH, _AFTER_MATCH = 80, 160
_LINK = re.compile(r"\[([^\]\n]*)\]\((?:https?:|#|[\w./-]+\.md)[^)]*\)")
_MARKUP = re.compile(r"^#+ |^```\w*|^\|[-| :]+\|$|^\| |^<!-- .* -->$|`", re.MULTILINE)


@dataclass(frozen=True)
class Hit:
    page: Page
    snippet: str


@dataclass(frozen=True)
class _Indexed:
    page: Page
    text: str
    """As a reader sees it, so that neither a match nor a snippet lies in a link's target."""
    lowered: str


def search(query: str) -> list[Hit]:
    """Best first: by the words in the title, then by how often the text has each."""
    words = words_of(query)
    found = [each for each in _index() if words and all(word in each.lowered for word in words)]
    found.sort(key=lambda each: _weight(each, words), reverse=True)
    return [Hit(each.page, _snippet(each, words)) for each in found]


def words_of(query: str) -> list[str]:
    return list(dict.fromkeys(query.lower().replace("`", "").split()))


@cache
def _index() -> list[_Indexed]:
    index = []
    for page in pages().values():
        text = " ".join(_MARKUP.sub("", _LINK.sub(r"\1", page.markdown)).split())
        index.append(_Indexed(page, text, text.lower()))
    return index


def _weight(found: _Indexed, words: list[str]) -> tuple[int, float]:
    in_title = sum(word in found.page.title.lower() for word in words)
    # Each repeat adds less, and a long page needs more of them: the term weight of BM25.
    damping = 0.5 + len(found.text) / 4000
    return in_title, sum(count / (count + damping) for count in map(found.lowered.count, words))


def _snippet(found: _Indexed, words: list[str]) -> str:
    start, length = min((found.lowered.index(word), len(word)) for word in words)
    before, after = found.text[:start], found.text[start + length :]
    if len(before) > _BEFORE_MATCH:
        before = "… " + before[-_BEFORE_MATCH:].partition(" ")[2]
    if len(after) > _AFTER_MATCH:
        after = after[:_AFTER_MATCH].rpartition(" ")[0] + " …"
    return before + found.text[start : start + length] + after
