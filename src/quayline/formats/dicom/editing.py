"""Edits of a data set. What is new is built apart and joined last, so a failure changes nothing."""

from dataclasses import replace

from quayline.errors import NodeError
from quayline.formats.dicom import nodes
from quayline.formats.dicom.character_sets import UNICODE
from quayline.formats.dicom.dictionary import CHARACTER_SET
from quayline.formats.dicom.elements import DataSet, Element, new_item, tag_text
from quayline.formats.dicom.paths import EVERY, Step, items_of, matches
from quayline.formats.dicom.recoding import Changes, relabelling
from quayline.formats.dicom.scopes import Scope
from quayline.limits import Limits


def place_for(top: Scope, steps: tuple[Step, ...], limits: Limits) -> list[Scope]:
    """The deepest scope that exists on the way to the last step, then each that is missing."""
    if len(steps) - 1 > limits.nesting:
        raise limits.too_deep()
    if found := next(matches(top, steps), None):
        return [found[0]]
    way = [top]
    for step in steps[:-1]:
        scope = way[-1]
        sequence = scope.data_set.elements.get(step.tag)
        if scope.vr_of(step.tag, step.vr) not in (("SQ",) if sequence else ("SQ", "UN")):
            cause = "only a sequence holds other elements"
            raise NodeError(cause, place=f"element {tag_text(step.tag)}", remedy="check the path")
        if sequence and (inner := next(items_of(scope, sequence, step), None)):
            way = [inner]
        else:
            syntax = sequence.inner_syntax if sequence else scope.data_set.syntax
            way.append(scope.enter(new_item(syntax)))
    return way


def write(
    way: list[Scope], steps: tuple[Step, ...], text: str, limits: Limits, *, replaces: bool = True
) -> None:
    """Put the text where the last step says: in place of what is there, or else before it."""
    scope, step = way[-1], steps[-1]
    is_json = scope.vr_of(step.tag, step.vr) == "SQ"
    labels = [] if text.isascii() and not (is_json and "\\u" in text) else _unicode_label(way[0])
    if is_json:
        content: Element | list[DataSet] = nodes.items_from(text, scope, step, limits)
    elif step.index is None:
        content = scope.element_for(step.tag, _known_vr(scope, step), text)
    else:
        content = nodes.with_values(scope, step, step.first, step.first + replaces, [text])
    for scope in reversed(way[1:]):
        element = (
            content if isinstance(content, Element) else nodes.sequence_of(scope, step, content)
        )
        content = [new_item(scope.data_set.syntax, [element])]
        step = replace(steps[scope.depth - 1], index=steps[scope.depth - 1].first)
    if isinstance(content, Element):
        _put(way[0], content)
    else:
        _put_items(way[0], step, content, replaces=replaces)
    for labelled, element in labels:
        labelled.put(element)


def remove(scope: Scope, element: Element, step: Step, *, every: bool) -> None:
    if step.index is None:
        scope.drop(element.tag)
        return
    chosen = step.among(nodes.child_count(scope, element, step))
    stop = chosen.stop if every and step.index == EVERY else chosen.start + 1
    if scope.vr_of(element.tag, step.vr) == "SQ":
        scope.splice(element, chosen.start, stop, [])
    else:
        _put(scope, nodes.with_values(scope, step, chosen.start, stop, []))


def _put(scope: Scope, element: Element) -> None:
    changes = [(scope, element)]
    if element.tag == CHARACTER_SET and not scope.encoding:
        changes = relabelling(scope, scope.text_of(element, "CS"), strict=False)
    for changed, new in changes:
        changed.put(new)


def _put_items(scope: Scope, step: Step, items: list[DataSet], *, replaces: bool) -> None:
    if not (sequence := scope.data_set.elements.get(step.tag)):
        scope.put(nodes.sequence_of(scope, step, items))
        return
    count = len(sequence.items or ())
    padding = [new_item(sequence.inner_syntax) for _ in range(nodes.gap(count, step.first))]
    stop = count if step.index is None else step.first + replaces
    scope.splice(sequence, step.first, stop, padding + items)


def _unicode_label(scope: Scope) -> Changes:
    """Undeclared text is read here as UTF-8, but receivers must be told before it leaves ASCII."""
    if scope.character_set.is_declared:
        return []
    changes = relabelling(scope.nearest(CHARACTER_SET), UNICODE, strict=True)
    return [(labelled, element) for labelled, element in changes if element.tag == CHARACTER_SET]


def _known_vr(scope: Scope, step: Step) -> str:
    vr = scope.vr_of(step.tag, step.vr)
    if vr == "UN" and not step.vr and step.tag not in scope.data_set.elements:
        remedy = f"name it in the path, as /{tag_text(step.tag)}:LO"
        raise NodeError("the element's VR is not known", remedy=remedy)
    return vr
