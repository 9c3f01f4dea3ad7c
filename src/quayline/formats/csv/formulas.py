"""Keeps a value that a spreadsheet would run as a formula plain text, reversibly."""

import re

# Apostrophes that already lead a formula count as part of it, so that each guard can be undone.
_FORMULA = re.compile(r"'*+\s*+[-+=@－＋＝＠]")
# Signed numbers with or without a unit, telephone numbers and grades such as ++ can call nothing.
_HARMLESS = re.compile(
    r"\s*+(?:[-+]++|\+/-|[-+][0-9 ().,:-]++(?:[eE][-+]?[0-9]++)?(?:%|(?<= )[\w/%° ]++)?)\s*+"
)


def guard(value: str) -> str:
    return "'" + value if _is_formula(value) else value


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _is_formula(text[1:]) else text


def _is_formula(text: str) -> bool:
    return bool(_FORMULA.match(text)) and not _HARMLESS.fullmatch(text.lstrip("'"))
