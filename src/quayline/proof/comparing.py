"""Holds one message against the values or the whole output that a sample expects of it."""

import base64
import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from quayline.documents.expectations import ExpectedMessage
from quayline.errors import QuaylineError
from quayline.formats import Format, Message
from quayline.formats.differences import Difference, differences
from quayline.formats.hl7.segment_names import SEGMENT_NAMES
from quayline.formats.textual import TextFormat
from quayline.formats.tree import printable
from quayline.proof.results import Mismatch

_MOST_DIFFERENCES = 50
_LONGEST_VALUE = 2000
_FREE_IN_LAYOUT = ("json", "xml")
_ENDED_BY_CR = ("hl7", "astm")
_STANDARD_SEGMENT = re.compile(r"[A-Y][A-Z0-9]{2}(?=[-\[]|$)")
_WORDS = {
    "changed": "differs",
    "added": "is not in the approved output",
    "removed": "is missing",
    "layout": "differs in its delimiters, padding or empty fields",
}


def as_shown(message_format: Format[Any], body: bytes) -> str:
    """As a person reads and writes it, with a line for each segment."""
    if not isinstance(message_format, TextFormat):
        try:
            return message_format.to_sample(body)
        except QuaylineError:
            return base64.b64encode(body).decode()
    text = printable(message_format.decode(body))
    is_plain = message_format.name in _ENDED_BY_CR and "\n" not in text
    return text.replace("\r", "\n") if is_plain else text


def _read(message_format: Format[Any], shown: str) -> Message:
    if isinstance(message_format, TextFormat):
        return message_format.parse_text(shown)
    return message_format.parse(message_format.from_sample(shown))


def compare(
    expected: ExpectedMessage, message_format: Format[Any], body: bytes, place: str, name: str
) -> Iterator[Mismatch]:
    """`name` is what to call the message."""
    if not expected.values and expected.output is None:
        return
    shown = as_shown(message_format, body)
    try:
        actual = _read(message_format, shown)
    except QuaylineError as error:
        cause = f"{name} is no {message_format.name} message"
        yield _fault(place, cause, error.cause + "; if that is right, name its format")
        return
    for path, value in expected.values.items():
        try:
            yield from _value(actual, path, value, f"{place}.values.{path}", name)
        except QuaylineError as error:
            yield _fault(f"{place}.values.{path}", f"{name}: {path} cannot be read", error)
    if expected.output is not None:
        yield from _whole(expected, actual, shown, place, name)


def mistyped_segments(
    expected: ExpectedMessage, seen: bytes, place: str, name: str
) -> Iterator[Mismatch]:
    """That a segment which cannot be there has no value would always hold."""
    for path, value in expected.values.items():
        found = _STANDARD_SEGMENT.match(path.upper()) if value in (None, "", []) else None
        if found and found[0] not in SEGMENT_NAMES and found[0].encode() not in seen:
            text = f"{name}: neither HL7 nor this sample has a segment {found[0]}"
            yield Mismatch(place=f"{place}.values.{path}", text=text)


def _value(actual: Message, path: str, value: Any, place: str, name: str) -> Iterator[Mismatch]:
    found = actual.get_all_values(path)
    if value is None:
        if any(found):
            text = f"{name}: {path} should have no value"
            yield Mismatch(place=place, text=text, actual=_cut(next(filter(None, found))))
    elif isinstance(value, list):
        if found != (wanted := list(map(_as_text, value))):
            wanted_text, found_text = (json.dumps(it, ensure_ascii=False) for it in (wanted, found))
            yield _mismatch(place, f"{name}: {path} differs", wanted_text, found_text)
    elif (first := actual.get_value(path)) != _as_text(value):
        word = _WORDS["changed" if found else "removed"]
        yield _mismatch(place, f"{name}: {path} {word}", _as_text(value), first if found else None)


def _whole(
    expected: ExpectedMessage, actual: Message, shown: str, place: str, name: str
) -> Iterator[Mismatch]:
    output, own = expected.output or "", actual.format
    try:
        approved = _read(own, output)
    except QuaylineError as error:
        yield _fault(
            f"{place}.output", f"{name} is {own.name}, and the approved output is not", error
        )
        return
    for at, path in enumerate(expected.ignore):
        try:
            actual.copy().blank_out(path)
        except QuaylineError as error:
            yield _fault(f"{place}.ignore[{at}]", f"{name}: {path} cannot be ignored", error)
            return
    is_laid_out_alike = output.strip().splitlines() == shown.strip().splitlines()
    is_free = bool(expected.ignore) or own.name in _FREE_IN_LAYOUT or is_laid_out_alike
    found = differences(approved, actual, expected.ignore)
    counted = (each for each in found if each.kind != "layout" or not is_free)
    for each in islice(counted, _MOST_DIFFERENCES):
        sides = (output, shown) if each.kind == "layout" else (each.before, each.after)
        yield _mismatch(f"{place}.output", f"{name}: {_described(each)}", *sides)
    if more := sum(1 for _ in counted):
        yield Mismatch(place=f"{place}.output", text=f"{name}: {more:,} more nodes differ")


def _described(difference: Difference) -> str:
    return f"{printable(difference.path)} {_WORDS[difference.kind]}"


def _mismatch(place: str, text: str, expected: str | None, actual: str | None) -> Mismatch:
    return Mismatch(place=place, text=text, expected=_cut(expected), actual=_cut(actual))


def _fault(place: str, text: str, reason: QuaylineError | str) -> Mismatch:
    return Mismatch(place=place, text=f"{text}: {reason}")


def _cut(text: str | None) -> str | None:
    if text is None:
        return None
    return printable(text[:_LONGEST_VALUE]) + "…" * (len(text) > _LONGEST_VALUE)


def _as_text(value: Any) -> str:
    """YAML reads true and 72 as no text."""
    return "" if value is None else value if isinstance(value, str) else json.dumps(value)
