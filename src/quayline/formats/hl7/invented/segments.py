"""The segments that several types of invented message share."""

from collections.abc import Mapping

from quayline.formats.hl7.invented.story import FACILITY, Story, stamp


def segment(name: str, fields: Mapping[int, object]) -> str:
    values = (str(fields.get(position, "")) for position in range(1, max(fields) + 1))
    return "|".join([name, *values]).rstrip("|")


def identifier(number: str, kind: str) -> str:
    return f"{number}^^^{FACILITY}^{kind}"


def evn(story: Story, event: str) -> str:
    return segment("EVN", {1: event, 2: stamp(story.sent)})


def pid(story: Story) -> str:
    fields = {
        1: 1,
        3: identifier(story.record, "MR"),
        5: f"{story.patient.name}^^^^^L",
        7: stamp(story.born)[:8],
        8: story.patient.sex,
        11: story.address,
        13: story.phone,
        18: identifier(story.account, "AN"),
        19: story.social_security,
    }
    return segment("PID", fields)


def pv1(story: Story, patient_class: str, more: Mapping[int, object] | None = None) -> str:
    fields = {
        1: 1,
        2: patient_class,
        3: story.bed if patient_class == "I" else f"CLINIC^^^{FACILITY}",
        7: story.doctor,
        10: "MED",
        19: identifier(story.visit, "VN"),
        44: stamp(story.admitted),
    }
    return segment("PV1", {**fields, **(more or {})})


def dg1(story: Story, kind: str) -> str:
    return segment("DG1", {1: 1, 3: story.diagnosis, 5: stamp(story.admitted), 6: kind})


def orc(story: Story, control: str) -> str:
    fields = {
        1: control,
        2: f"{story.order}^{FACILITY}",
        3: "" if control == "NW" else f"{story.filler_order}^{FACILITY}",
        7: timing(story),
        9: stamp(story.sent),
        12: story.doctor,
    }
    return segment("ORC", fields)


def timing(story: Story) -> str:
    """Once, at routine priority. HL7 2.5 keeps this field only for backward compatibility."""
    return "" if story.is_from("2.5") else f"1^^^{stamp(story.admitted)}^^R"
