"""Takes a DICOM message apart: into a path for each match, or a tree of all its elements."""

from functools import partial
from hashlib import sha256

from pydicom.datadict import keyword_for_tag

from quayline.errors import QuaylineError
from quayline.formats.dicom import nodes
from quayline.formats.dicom.elements import DataSet, Element, pieces, size_of, tag_text
from quayline.formats.dicom.paths import Step
from quayline.formats.dicom.scopes import Scope
from quayline.formats.tree import TreeNode


def each_path(top: Scope, steps: tuple[Step, ...]) -> list[str]:
    *way, last = steps
    scopes = [("", top)]
    for step in way:
        scopes = [
            (f"{path}/{_name(step)}/[{at + 1}]", scope.enter(sequence.items[at], sequence))
            for path, scope in scopes
            if (sequence := scope.data_set.elements.get(step.tag)) and sequence.items
            for at in step.among(len(sequence.items))
        ]
    found = [
        (f"{path}/{_name(last)}", scope, element)
        for path, scope in scopes
        if (element := scope.data_set.elements.get(last.tag))
    ]
    if last.index is None:
        return [path for path, _, _ in found]
    return [
        f"{path}/[{at + 1}]"
        for path, scope, element in found
        for at in last.among(nodes.child_count(scope, element, last))
    ]


def _name(step: Step) -> str:
    return f"{tag_text(step.tag)}:{step.vr}" if step.vr else tag_text(step.tag)


def element_nodes(scope: Scope, path: str, general: str) -> list[TreeNode]:
    """Group lengths are left out: they follow from the rest."""
    found = []
    for element in scope.data_set.current():
        if not element.tag & 0xFFFF:
            continue
        step = tag_text(element.tag)
        keyword = keyword_for_tag(element.tag)
        name = f"{step} {keyword}".strip()
        node = TreeNode(name, f"{path}/{step}", f"{general}/{step}", "", "")
        if scope.vr_of(element.tag) == "SQ":
            node.value, node.text = f"items: {len(element.items or ())}", _digest(element)
            node.opener = partial(_item_nodes, scope, element, node.path, node.general_path)
            node.is_sequence = True
        else:
            node.value = node.text = _value(scope, element)
        found.append(node)
    return found


def _item_nodes(scope: Scope, sequence: Element, parent: str, general: str) -> list[TreeNode]:
    found = []
    for number, item in enumerate(sequence.items or (), 1):
        path, size = f"{parent}/[{number}]", f"elements: {len(item.elements)}"
        opener = partial(element_nodes, scope.enter(item, sequence), path, general)
        found.append(TreeNode("", path, general, size, _digest(item), opener))
    return found


def _value(scope: Scope, element: Element) -> str:
    """Pixel data, and text that cannot be read, show as their size and a digest."""
    try:
        return next(nodes.read(scope, element, Step(element.tag), as_values=True))
    except QuaylineError:
        return f"{size_of(element):,} bytes, SHA-256 {_digest(element)[:16]}"


def _digest(part: DataSet | Element) -> str:
    digest = sha256()
    for piece in pieces(part):
        digest.update(piece)
    return digest.hexdigest()
