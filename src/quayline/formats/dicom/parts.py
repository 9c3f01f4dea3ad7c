"""A path of its own for each node that a DICOM path matches."""

from quayline.formats.dicom import nodes
from quayline.formats.dicom.elements import tag_text
from quayline.formats.dicom.paths import Step
from quayline.formats.dicom.scopes import Scope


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
