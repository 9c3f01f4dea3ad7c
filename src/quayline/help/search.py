"""Finds the pages that hold every word of a query."""

import re
from dataclasses import dataclass
from functools import cache

from quayline.help.manual import Page, pages

LONGEST_QUERY = 200

_BEFORE_MATCH, _AFTER_MATCH = 80, 160
_LINK = re.compile(r"\[([^\]\n]*)\]\((?:https?:|#|[\w./-]+\.md)[^)]*\)")
_MARKUP = re.compile(r"^#+ |^```\w*|^\|[-| :]+\|$|^<!-- .* -->$|`", re.MULTILINE)


@dataclass(frozen=True)
class Hit:
    page: Page
    snippet: str


def search(query: str) -> list[Hit]:
    """Best first: by the words in the title, then by how often the text has each."""
    words = [re.compile(re.escape(each), re.IGNORECASE) for each in words_of(query)]
    found = [
        (page, text)
        for page, text in _texts()
        if words and all(word.search(text) for word in words)
    ]
    found.sort(key=lambda each: _weight(*each, words), reverse=True)
    return [Hit(page, _snippet(text, words)) for page, text in found]


def words_of(query: str) -> list[str]:
    return list(dict.fromkeys(query.replace("`", "").split()))


@cache
def _texts() -> list[tuple[Page, str]]:
    """As a reader sees them, so that neither a match nor a snippet lies in a link's target."""
    return [
        (page, " ".join(_MARKUP.sub("", _LINK.sub(r"\1", page.markdown)).split()))
        for page in pages().values()
    ]


def _weight(page: Page, text: str, words: list[re.Pattern[str]]) -> tuple[int, float]:
    in_title = sum(bool(word.search(page.title)) for word in words)
    # Each repeat adds less, and a long page needs more of them: the term weight of BM25.
    damping = 0.5 + len(text) / 4000
    counts = (len(word.findall(text)) for word in words)
    return in_title, sum(count / (count + damping) for count in counts)


def _snippet(text: str, words: list[re.Pattern[str]]) -> str:
    first = min((found for word in words if (found := word.search(text))), key=re.Match.start)
    before = text[: first.start()]
    after = text[first.end() :]
    if len(before) > _BEFORE_MATCH:
        before = "… " + before[-_BEFORE_MATCH:].partition(" ")[2]
    if len(after) > _AFTER_MATCH:
        after = after[:_AFTER_MATCH].rpartition(" ")[0] + " …"
    return before + first[0] + after
