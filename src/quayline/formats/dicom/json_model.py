"""Data sets as the JSON of PS3.18 annex F. Decimal strings keep their spelling both ways."""

import json
import re
from collections.abc import Iterator
from typing import Any

from quayline.errors import InvalidError, QuaylineError
from quayline.formats.dicom import values
from quayline.formats.dicom.dictionary import CHARACTER_SET, PIXEL_DATA
from quayline.formats.dicom.elements import DataSet, Element, Syntax, new_element, new_item
from quayline.formats.dicom.scopes import Scope
from quayline.limits import Limits

_NAME_GROUPS = ("Alphabetic", "Ideographic", "Phonetic")
_JSON_NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][-+]?[0-9]+)?")
_TAG = re.compile("(?!FFFE)[0-9A-F]{8}", re.IGNORECASE)


def write(top: Scope, *, as_sample: bool = False) -> str:
    """A sample has a line for each element of its top level, and its pixel data has no value."""
    out: list[str] = []
    pending = [_data_set(top, as_sample, "\n  " if as_sample else "")]
    while pending:
        piece = next(pending[-1], None)
        if piece is None:
            pending.pop()
        elif isinstance(piece, Scope):
            pending.append(_data_set(piece, as_sample, ""))
        else:
            out.append(piece)
    return "".join(out)


def _data_set(scope: Scope, as_sample: bool, indent: str) -> Iterator[str | Scope]:
    yield "{"
    # Group lengths have no place in the model (F.2.2).
    elements = sorted((each.tag, each) for each in scope.data_set.current() if each.tag & 0xFFFF)
    for position, (tag, element) in enumerate(elements):
        vr = scope.vr_of(tag)
        comma = ("," + (indent or " ")) if position else indent
        yield f'{comma}"{tag:08X}": {{"vr": "{vr}"'
        for at, item in enumerate(element.items or ()):
            yield ", " if at else ', "Value": ['
            yield scope.enter(item, element)
        if element.items:
            yield "]"
        elif element.value and not (as_sample and tag in PIXEL_DATA):
            yield _content(scope.text_of(element, vr), vr)
        yield "}"
    yield indent[:1] + "}"


def _content(text: str, vr: str) -> str:
    if vr in values.BINARY:
        return f', "InlineBinary": "{text}"'
    each = [_value(values.unpadded(value, vr), vr) for value in values.split(text, vr)]
    return f', "Value": [{", ".join(each)}]' if each else ""


def _value(value: str, vr: str) -> str:
    if not value:
        return "null"
    if vr == "PN":
        groups = zip(_NAME_GROUPS, value.split("=", 2), strict=False)
        return json.dumps({name: text for name, text in groups if text}, ensure_ascii=False)
    if vr in ("DS", "IS", *values.NUMBERS):
        return value if _JSON_NUMBER.fullmatch(value) else _respelled(value)
    return json.dumps(value.replace(",", "") if vr == "AT" else value, ensure_ascii=False)


def _respelled(number: str) -> str:
    """JSON has no `+1`, `007`, `.5` or `5.`. What is no number at all stays text."""
    found = re.fullmatch(r"(?:\+|(-))?(?=\.?[0-9])0*+([0-9]*+)(?:(\.[0-9]++)|\.)?([eE].*)?", number)
    spelled = found.expand(r"\1") + (found[2] or "0") + found.expand(r"\3\4") if found else ""
    return spelled if _JSON_NUMBER.fullmatch(spelled) else json.dumps(number, ensure_ascii=False)


def load(text: str, limits: Limits) -> Any:
    limits.check_size(len(text))
    try:
        return json.loads(text, parse_int=str, parse_float=str, parse_constant=str)
    except json.JSONDecodeError as error:
        place = f"line {error.lineno}, column {error.colno}"
        raise InvalidError("this is not JSON", place=place, remedy="write DICOM JSON") from None
    except RecursionError:
        raise limits.too_deep() from None


def read_item(model: Any, outer: Scope, syntax: Syntax, limits: Limits) -> DataSet:
    """An item to go in `outer`, whose character set it inherits."""
    item = new_item(syntax)
    fill(outer.enter(item), model, limits)
    return new_item(syntax, item.elements.values())


def fill(scope: Scope, model: Any, limits: Limits) -> None:
    if scope.depth > limits.nesting:
        raise limits.too_deep()
    if not isinstance(model, dict) or not all(map(_TAG.fullmatch, model)):
        raise _wrong('an object whose keys are tags, such as "00100020"')
    by_tag = {int(key, 16): attribute for key, attribute in model.items()}
    for tag in sorted(by_tag, key=lambda tag: (tag != CHARACTER_SET, tag)):
        try:
            if tag & 0xFFFF:
                scope.put(_element(scope, tag, by_tag[tag], limits))
        except InvalidError as error:
            raise error if error.place else error.within(f"element {tag:08X}") from None
        except RecursionError:
            raise limits.too_deep() from None


def _element(scope: Scope, tag: int, attribute: Any, limits: Limits) -> Element:
    vr = attribute.get("vr") if isinstance(attribute, dict) else None
    if not isinstance(vr, str) or vr not in values.VRS:
        raise _wrong('an object with a known "vr"')
    key, syntax = "InlineBinary" if vr in values.BINARY else "Value", scope.data_set.syntax
    if attribute.keys() - {"vr", key, "keyword"}:
        raise _wrong(f'only "vr" and "{key}"')
    content = attribute.get(key) or []
    if vr in values.BINARY and isinstance(content, str):
        content = [content]
    if not isinstance(content, list) or (
        len(content) > 1 and vr in (*values.BINARY, *values.PROSE)
    ):
        raise _wrong(f'a list for "{key}", with no more values than {vr} holds')
    if vr == "SQ":
        items = []
        for each in content:  # a comprehension would cost a stack frame at each level
            items.append(read_item(each or {}, scope, syntax, limits))
        return new_element(tag, vr, syntax, items)
    text = "\\".join(_text(each, vr) for each in content)
    if tag in PIXEL_DATA:
        return new_element(tag, vr, syntax, values.to_data(text, vr, syntax, scope.character_set))
    return scope.element_for(tag, vr, text)


def _text(value: Any, vr: str) -> str:
    if vr == "PN" and isinstance(value, dict) and value.keys() <= set(_NAME_GROUPS):
        return "=".join(_text(value.get(group), "LO") for group in _NAME_GROUPS).rstrip("=")
    if value is None:
        return ""
    if not isinstance(value, str) or len(values.split(value, vr)) > 1:
        raise _wrong("values that are numbers, names, or text without a backslash")
    return value


def _wrong(needed: str) -> QuaylineError:
    return InvalidError(f"DICOM JSON needs {needed} here", remedy="see PS3.18 annex F")
