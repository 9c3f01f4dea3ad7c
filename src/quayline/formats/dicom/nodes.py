"""The text of the nodes that a path matches, and new elements made from such text."""

from collections.abc import Iterator
from typing import Any

from quayline.errors import NodeError
from quayline.formats.dicom import json_model, values
from quayline.formats.dicom.dictionary import PIXEL_DATA
from quayline.formats.dicom.elements import DataSet, Element, new_element, new_item, tag_text
from quayline.formats.dicom.paths import Step, items_of
from quayline.formats.dicom.scopes import Scope
from quayline.limits import Limits

_MOST_ADDED = 10_000


def read(scope: Scope, element: Element, step: Step, *, as_values: bool) -> Iterator[str]:
    vr = scope.vr_of(element.tag, step.vr)
    if vr == "SQ":
        items = map(json_model.write, items_of(scope, element, step))
        yield from items if step.index is not None else [f"[{', '.join(items)}]"]
        return
    each = values.split(scope.text_of(element, vr), vr)
    if as_values:
        each = [values.unpadded(value, vr) for value in each]
    if step.index is None:
        yield "\\".join(each)
    else:
        yield from (each[at] for at in step.among(len(each)))


def count(scope: Scope, element: Element, step: Step) -> int:
    if step.index is None:
        return 1
    return len(step.among(child_count(scope, element, step)))


def child_count(scope: Scope, element: Element, step: Step) -> int:
    """Of a sequence's items, or of another element's values."""
    if (vr := scope.vr_of(element.tag, step.vr)) == "SQ":
        return len(element.items or ())
    return 1 if element.tag in PIXEL_DATA else len(values.split(scope.text_of(element, vr), vr))


def check_value(scope: Scope, step: Step, value: str) -> None:
    """Plain text must suit the VR, and cannot become several values where one belongs."""
    vr, place = scope.vr_of(step.tag, step.vr), f"element {tag_text(step.tag)}"
    if vr == "SQ":
        raise NodeError("plain text cannot stand for a sequence", place=place, remedy="use setNode")
    if len(values.split(value, vr)) > 1 and scope.entry(step.tag)[1] == "1":
        cause = "a backslash would make several values, and DICOM has no escape for it"
        raise NodeError(cause, place=place, remedy="replace it first", data=value)
    try:
        values.check(value, vr)
    except NodeError as error:
        raise error.within(place) from None


def with_values(scope: Scope, step: Step, start: int, stop: int, new: list[str]) -> Element:
    """The element, with values in the place of a range of its own."""
    vr, old = scope.vr_of(step.tag, step.vr), scope.data_set.elements.get(step.tag)
    each = values.split(scope.text_of(old, vr), vr) if old else []
    each += [""] * gap(len(each), start)
    each[start:stop] = new
    if len(values.split(text := "\\".join(each), vr)) not in (len(each), 0):
        cause = f"one value of {vr} cannot hold this, or stand beside another"
        raise NodeError(cause, place=f"element {tag_text(step.tag)}", remedy="set the element")
    return scope.element_for(step.tag, vr, text)


def items_from(node: str, scope: Scope, step: Step, limits: Limits) -> list[DataSet]:
    """A whole sequence is a JSON list, and one item a JSON object. Empty text is an empty one."""
    old = scope.data_set.elements.get(step.tag)
    syntax = old.inner_syntax if old else scope.data_set.syntax
    whole = step.index is None
    model: Any = json_model.load(node.strip() or ("[]" if whole else "{}"), limits)
    models = model if whole and isinstance(model, list) else [model]
    return [json_model.read_item(each, scope, syntax, limits) for each in models]


def sequence_of(scope: Scope, step: Step, items: list[DataSet]) -> Element:
    """A new sequence, with empty items before the position that the step names."""
    syntax = scope.data_set.syntax
    padding = [new_item(syntax) for _ in range(gap(0, step.first))]
    return new_element(step.tag, "SQ", syntax, padding + items)


def gap(length: int, position: int) -> int:
    if position - length > _MOST_ADDED:
        cause = f"the position is more than {_MOST_ADDED:,} past the last one"
        raise NodeError(cause, remedy="add them in order")
    return max(0, position - length)
