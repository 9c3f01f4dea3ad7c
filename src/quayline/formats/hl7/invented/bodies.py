"""The segments after MSH, for each type of invented message."""

from collections.abc import Iterator
from datetime import timedelta

from quayline.formats.hl7.invented import vocabulary
from quayline.formats.hl7.invented.segments import (
    dg1,
    evn,
    identifier,
    orc,
    pid,
    pv1,
    segment,
    timing,
)
from quayline.formats.hl7.invented.story import FACILITY, Story, stamp

_WHOLE_RECORD = ("A01", "A04", "A05", "A08", "A13", "A28", "A31")
_PATIENT_CLASSES = {"A04": "O", "A05": "P", "A07": "O", "A28": "O", "A31": "O"}
_APPOINTMENT_STATUSES = {"S15": "Cancelled", "S17": "Deleted", "S26": "Noshow"}


def admission(story: Story, event: str) -> Iterator[str]:
    yield evn(story, event)
    yield pid(story)
    if event == "A40":
        yield segment("MRG", {1: identifier(story.new_id(""), "MR")})
        return
    if event in _WHOLE_RECORD:
        kin = f"{story.random.choice(vocabulary.KIN)}^HL70063"
        yield segment("NK1", {1: 1, 2: story.relative.name, 3: kin, 5: story.relatives_phone})
    changes: dict[str, dict[int, object]] = {
        "A02": {3: story.other_bed, 6: story.bed},
        "A03": {36: "01", 45: stamp(story.sent)},
        "A12": {6: story.other_bed},
    }
    yield pv1(story, _PATIENT_CLASSES.get(event, "I"), changes.get(event))
    if event in _WHOLE_RECORD:
        kind, allergen, reaction = story.random.choice(vocabulary.ALLERGIES)
        yield segment("AL1", {1: 1, 2: kind, 3: allergen, 4: "MO", 5: reaction})
    if event in (*_WHOLE_RECORD, "A03"):
        yield dg1(story, "F" if event == "A03" else "A")


def order(story: Story, event: str) -> Iterator[str]:
    yield from (pid(story), pv1(story, "I"), orc(story, "NW"), _request(story, {}))
    yield dg1(story, "W")


def result(story: Story, event: str) -> Iterator[str]:
    drawn = stamp(story.admitted + timedelta(minutes=25))
    known = {3: f"{story.filler_order}^{FACILITY}", 7: drawn, 22: stamp(story.sent), 25: "F"}
    yield from (pid(story), pv1(story, "I"), orc(story, "RE"), _request(story, known))
    for number, it in enumerate(vocabulary.PANELS[story.panel], 1):
        margin = (it.high - it.low) / 6
        value = round(story.random.uniform(it.low - margin, it.high + margin), it.decimals)
        fields = {
            **_observation(number, "NM", it.code, f"{value:.{it.decimals}f}"),
            6: it.unit,
            7: f"{it.low}-{it.high}",
            8: "L" if value < it.low else "H" if value > it.high else "N",
            14: drawn,
        }
        yield segment("OBX", fields)


def appointment(story: Story, event: str) -> Iterator[str]:
    random, status = story.random, _APPOINTMENT_STATUSES.get(event, "Booked")
    day = story.sent + timedelta(-1 if event == "S26" else random.randrange(3, 30))
    start = day.replace(hour=random.randrange(8, 17), minute=random.choice((0, 30)), second=0)
    begins, ends = stamp(start), stamp(start + timedelta(minutes=30))
    fields = {
        1: f"{story.order}^{FACILITY}",
        2: f"{story.filler_order}^{FACILITY}",
        6: f"{event}^{status}^L",
        7: "FOLLOWUP",
        9: 30,
        10: "min",
        11: f"^^M30^{begins}^{ends}",
        16: story.doctor,
        20: story.doctor,
        25: status,
    }
    yield from (segment("SCH", fields), pid(story), pv1(story, "O", {44: begins}), "RGS|1")
    yield segment("AIS", {1: 1, 3: random.choice(vocabulary.SERVICES), 4: begins, 7: 30, 8: "min"})
    yield segment("AIL", {1: 1, 3: f"CLINIC^^^{FACILITY}", 4: "C^Clinic^L"})
    yield segment("AIP", {1: 1, 3: story.doctor, 4: "D^Doctor^L"})


def document(story: Story, event: str) -> Iterator[str]:
    number = f"{story.new_id('N')}^{FACILITY}"
    fields = {1: 1, 2: "PR", 3: "TX", 4: stamp(story.sent), 5: story.doctor, 12: number, 17: "AU"}
    yield from (evn(story, event), pid(story), pv1(story, "I"), segment("TXA", fields))
    if event == "T02":
        age = (story.sent - story.born).days * 4 // 1461
        lines = (
            f"{story.patient.given} {story.patient.family}, {age}, was seen on the ward today.",
            f"Assessment: {story.diagnosis.split('^')[1]}.",
            f"Plan: {story.random.choice(vocabulary.PLANS)}",
        )
        for at, line in enumerate(lines, 1):
            yield segment("OBX", _observation(at, "TX", "11506-3^Progress note^LN", line))


def vaccination(story: Story, event: str) -> Iterator[str]:
    (vaccine, amount), given = story.random.choice(vocabulary.VACCINES), stamp(story.admitted)
    fields = {
        1: 0,
        2: 1,
        3: given,
        4: given,
        5: vaccine,
        6: amount,
        7: "mL^^UCUM",
        9: "00^New immunization record^NIP001",
        10: story.doctor,
        15: story.new_id("L", 5),
        16: stamp(story.admitted + timedelta(300))[:8],
        17: "UNK^Unknown manufacturer^MVX",
        20: "CP",
        21: "A",
    }
    yield from (pid(story), orc(story, "RE"), segment("RXA", fields))
    yield segment("RXR", {1: "IM^Intramuscular^HL70162", 2: "LD^Left deltoid^HL70163"})


def charges(story: Story, event: str) -> Iterator[str]:
    yield from (evn(story, event), pid(story), pv1(story, "O"))
    for number, (code, price) in enumerate(story.random.sample(vocabulary.CHARGES, 2), 1):
        fields = {
            1: number,
            2: story.new_id("T"),
            4: stamp(story.admitted),
            5: stamp(story.sent),
            6: "CG",
            7: code,
            10: 1,
            11: f"{price}.00&USD",
            19: story.diagnosis,
            20: story.doctor,
        }
        yield segment("FT1", fields)


def _request(story: Story, more: dict[int, str]) -> str:
    placer = f"{story.order}^{FACILITY}"
    fields = {1: 1, 2: placer, 4: story.panel, 16: story.doctor, 27: timing(story)}
    return segment("OBR", {**fields, **more})


def _observation(number: int, kind: str, code: str, value: str) -> dict[int, object]:
    return {1: number, 2: kind, 3: code, 4: number if kind == "TX" else 1, 5: value, 11: "F"}
