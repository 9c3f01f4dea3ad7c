import json
import re
from dataclasses import dataclass
from uuid import UUID

import pytest
from fhir.resources.R4B.bundle import Bundle

from tests.support.engine import free_port

PORT = free_port()
GROVE = "https://grove.example.org"
SEARCH = "identifier=https%3A%2F%2Fgrove.example.org%2F"
LOINC, UCUM = "http://loinc.org", "http://unitsofmeasure.org"
FLAGS = "http://terminology.hl7.org/CodeSystem/v3-ObservationInterpretation"


@dataclass(frozen=True)
class Number:
    """As it is spelled, since 5.60 is more precise than 5.6."""

    text: str


@pytest.fixture(scope="module")
def example(example_named):
    example = example_named("oru-to-fhir")
    return example.deploy({"results-port": PORT, "bundles-folder": example.scratch / "bundles"})


def bundles(example, message):
    """Each bundle's entries, once validated, with each entry's position for its UUID."""
    assert "MSA|AA|" in example.send(PORT, message)
    found = []
    for text in example.take(example.scratch / "bundles").values():
        Bundle.model_validate_json(text)
        for position, uuid in enumerate(re.findall(r'"fullUrl": "urn:uuid:(.*)"', text)):
            text = text.replace(f"urn:uuid:{UUID(uuid)}", f"#{position}")
        bundle = json.loads(text, parse_float=Number, parse_int=Number)
        found.append(bundle.pop("entry"))
        assert bundle == {"resourceType": "Bundle", "type": "transaction"}
    return found


def concept(system, code, display):
    return {"coding": [{"system": system, "code": code, "display": display}], "text": display}


def patient(mrn, family, gender, born):
    return {
        "fullUrl": "#0",
        "resource": {
            "resourceType": "Patient",
            "identifier": [{"system": f"{GROVE}/mrn", "value": mrn}],
            "name": [{"family": family, "given": ["Test"]}],
            "gender": gender,
            "birthDate": born,
        },
        "request": {"method": "POST", "url": "Patient", "ifNoneExist": f"{SEARCH}mrn%7C{mrn}"},
    }


def entry(position, identifier, status, code, time, **more):
    kind, system = ("DiagnosticReport", "report") if position == 1 else ("Observation", "result")
    return {
        "fullUrl": f"#{position}",
        "resource": {
            "resourceType": kind,
            "identifier": [{"system": f"{GROVE}/lab/{system}", "value": identifier}],
            "status": status,
            "code": code,
            "subject": {"reference": "#0"},
            "effectiveDateTime": time,
            **more,
        },
        "request": {"method": "PUT", "url": f"{kind}?{SEARCH}lab%2F{system}%7C{identifier}"},
    }


def quantity(value, unit, **more):
    return {"value": Number(value), "unit": unit, "system": UCUM, "code": unit, **more}


def test_a_report_becomes_a_transaction(example):
    collected, panel = "2026-01-14T08:30:00-05:00", concept(LOINC, "24326-1", "Electrolytes panel")
    results = [{"reference": "#2"}, {"reference": "#3"}]
    [entries] = bundles(example, example.file("potassium.hl7"))
    assert entries == [
        patient("T1001", "Alder", "female", "1970-01-02"),
        entry(1, "F100", "final", panel, collected, result=results),
        entry(
            *(2, "F100-2823-3-1", "final", concept(LOINC, "2823-3", "Potassium"), collected),
            valueQuantity=quantity("5.60", "mmol/L"),
            interpretation=[{"coding": [{"system": FLAGS, "code": "H"}]}],
            note=[{"text": "Slightly hemolyzed"}],
            referenceRange=[{"text": "3.5-5.1"}],
        ),
        entry(
            *(3, "F100-2951-2-1", "final", concept(LOINC, "2951-2", "Sodium")),
            "2026-01-14T08:45:00-05:00",
            valueQuantity=quantity("140", "mmol/L"),
            interpretation=[{"coding": [{"system": FLAGS, "code": "N"}]}],
            referenceRange=[{"text": "136-145"}],
        ),
    ]


def test_each_report_of_a_message_gets_a_bundle(example):
    birch, summer = patient("T1002", "Birch", "male", "1985-11"), "2026-07-14T09:30:00-04:00"
    protein, day = concept(LOINC, "1988-5", "C reactive protein"), "2026-07-13"
    first, second = bundles(example, example.sample("two-reports"))
    assert first == [
        birch,
        entry(1, "F200", "preliminary", protein, summer, result=[{"reference": "#2"}]),
        entry(
            *(2, "F200-1988-5-1", "preliminary", protein, summer),
            valueQuantity=quantity("0.5", "mg/L", comparator="<"),
        ),
    ]
    assert second == [
        birch,
        entry(
            *(1, "F201", "corrected", concept(f"{GROVE}/lab/code", "CULT", "Throat culture"), day),
            result=[{"reference": "#2"}, {"reference": "#3"}],
        ),
        entry(
            *(2, "F201-626-2-1", "corrected", concept(LOINC, "626-2", "Throat culture"), day),
            valueCodeableConcept=concept("http://snomed.info/sct", "260385009", "Negative"),
        ),
        entry(
            *(3, "F201-NOTE-1", "final", concept(f"{GROVE}/lab/code", "NOTE", "Comment"), day),
            valueString='Swab & culture\n"Repeat" in a week',
        ),
    ]


@pytest.mark.parametrize(
    ("kind", "value", "expected"),
    [
        ("NM", "0", {"valueQuantity": quantity("0", "mmol/L")}),
        ("NM", "+007.10", {"valueQuantity": quantity("7.10", "mmol/L")}),
        ("NM", "-.5", {"valueQuantity": quantity("-0.5", "mmol/L")}),
        ("NM", ">10", {"valueQuantity": quantity("10", "mmol/L", comparator=">")}),
        ("SN", "^5", {"valueQuantity": quantity("5", "mmol/L")}),
        ("SN", ">=^5", {"valueQuantity": quantity("5", "mmol/L", comparator=">=")}),
        ("SN", "^1^:^64", {"valueString": "1:64 mmol/L"}),
        ("SN", "^2^+", {"valueString": "2+ mmol/L"}),
        ("NM", "5,6", {"valueString": "5,6 mmol/L"}),
        ("NM", "", {}),
    ],
)
def test_a_value_keeps_its_meaning(example, kind, value, expected):
    message = example.file("potassium.hl7").decode().replace("5.60", value)
    [entries] = bundles(example, message.replace("OBX|1|NM", f"OBX|1|{kind}").encode())
    result = entries[2]["resource"]
    assert {key: result[key] for key in result if key.startswith("value")} == expected


def test_an_identifier_cannot_widen_a_search(example):
    message = example.file("potassium.hl7").replace(b"T1001", rb"T1,T2\T\x=1")
    [entries] = bundles(example, message)
    assert entries[0]["request"]["ifNoneExist"] == f"{SEARCH}mrn%7CT1%5C%2CT2%26x%3D1"


def test_a_type_of_value_with_no_mapping_is_an_error(example):
    assert bundles(example, example.sample("scanned-report")) == []
    assert example.last_error() == ("to-bundle", "Error: OBX[1]-2: no mapping for the type ED")


def test_a_message_with_no_report_is_an_error(example):
    message = re.sub(rb"OBR.*\n", b"", example.file("potassium.hl7"))
    assert bundles(example, message) == []
    node, text = example.last_error()
    assert (node, text.partition(";")[0]) == (
        "each-report",
        "OBR: nothing matches the split's path",
    )
