"""Regular expressions that mean what they mean to `java.util.regex`, with a time limit."""

import time
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache

import regex

from quayline.errors import LimitError
from quayline.expressions.java_regex.translation import translate

Match = regex.Match[str]


class RegexTimeoutError(LimitError):
    """A match ran out of time."""


class JavaRegex:
    """Matches are the `regex` module's, with groups numbered and named as in Java."""

    def __init__(self, pattern: str) -> None:
        self.pattern = pattern
        self._translated, self.size = translate(pattern)
        self._compiled = _compile(self._translated)

    def search(self, text: str, *, timeout: float = 2.0) -> Match | None:
        return self._run(self._compiled.search, text, 0, timeout)

    def fullmatch(self, text: str, *, timeout: float = 2.0) -> Match | None:
        return self._run(self._compiled.fullmatch, text, 0, timeout)

    def finditer(self, text: str, *, timeout: float = 2.0) -> Iterator[Match]:
        """What repeated calls of Java's `find` give. The time limit is for all of them together."""
        compiled, start = self._compiled, 0
        while start <= len(text):
            began = time.perf_counter()
            match = self._run(compiled.search, text, start, timeout)
            timeout -= time.perf_counter() - began
            if match is None:
                return
            yield match
            # After an empty match Java moves on, where Python would try the same place again.
            if match.end() > match.start():
                compiled, start = self._compiled, match.end()
            else:
                compiled, start = self._past_last_match, match.end() + 1

    @cached_property
    def _past_last_match(self) -> regex.Pattern[str]:
        """The pattern for a search that starts beyond the last match, where `\\G` cannot hold."""
        if r"\G" not in self._translated:
            return self._compiled
        return _compile(self._translated.replace(r"\G", "(?!)"))

    def _run(
        self, find: Callable[..., Match | None], text: str, start: int, timeout: float
    ) -> Match | None:
        if timeout <= 0:  # the library takes a negative limit for none
            raise self._overran("time", RegexTimeoutError)
        try:
            return find(text, start, timeout=timeout)
        except TimeoutError:
            raise self._overran("time", RegexTimeoutError) from None
        except MemoryError:
            raise self._overran("memory", LimitError) from None

    def _overran(self, what: str, kind: type[LimitError]) -> LimitError:
        return kind(
            f"the regular expression ran out of {what}",
            remedy="avoid a repeat inside a repeat, such as (a+)+, or match a shorter text",
            data=self.pattern,
        )


def compile_regex(pattern: str) -> JavaRegex:
    return _if_small(pattern) or _large(pattern)


@lru_cache(maxsize=1024)
def _if_small(pattern: str) -> JavaRegex | None:
    compiled = JavaRegex(pattern)
    return compiled if compiled.size <= 500 else None


@lru_cache(maxsize=16)
def _large(pattern: str) -> JavaRegex:
    """Few of these are kept, because each may hold megabytes."""
    return JavaRegex(pattern)


def _compile(translated: str) -> regex.Pattern[str]:
    return regex.compile(translated, regex.VERSION1, cache_pattern=False)
