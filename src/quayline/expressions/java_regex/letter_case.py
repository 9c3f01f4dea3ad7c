"""Which characters Java takes as equal when it ignores case.

The library's own flag would fold every alphabet, where Java's folds ASCII alone unless told.
"""

import string
from bisect import bisect_left, bisect_right
from functools import cache

_LAST_CASED = 0x1E943


def other_cases(first: int, last: int, flags: frozenset[str]) -> list[int]:
    """The characters outside a range that match it under these flags."""
    if "i" not in flags:
        return []
    pairs = _unicode_pairs() if "u" in flags else _ascii_pairs()
    if "u" in flags and first == last:
        targets = {first, ord(_upper(chr(first))), ord(_upper(chr(first)).lower()[0])}
        found = targets.union(*(_matching(pairs, target, target) for target in targets))
    else:
        found = _matching(pairs, first, last)
    return sorted(code for code in found if not first <= code <= last)


def _matching(pairs: list[tuple[int, int]], first: int, last: int) -> set[int]:
    start, end = bisect_left(pairs, (first, 0)), bisect_right(pairs, (last, _LAST_CASED))
    return {code for _, code in pairs[start:end]}


@cache
def _ascii_pairs() -> list[tuple[int, int]]:
    return sorted((ord(letter.swapcase()), ord(letter)) for letter in string.ascii_letters)


@cache
def _unicode_pairs() -> list[tuple[int, int]]:
    """Each upper or folded form, with a character that has it."""
    cased = (each for each in map(chr, range(_LAST_CASED + 1)) if each.upper() != each.lower())
    forms = ((each, _upper(each)) for each in cased)
    return sorted(
        {(ord(form), ord(each)) for each, upper in forms for form in (upper, upper.lower()[0])}
    )


def _upper(character: str) -> str:
    """Java maps one character to one, so the German sharp s stays as it is."""
    forms = (character.upper(), character.title(), character)
    return next(form for form in forms if len(form) == 1)
