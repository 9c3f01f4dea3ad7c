"""The examples meet their expectations, and those catch the mistakes that analysts make."""

import json

import pytest

from quayline.proof.wording import report_lines
from tests.support.engine import quayline
from tests.support.shared import ROOT

EXAMPLES = ROOT / "examples"
MISTAKES = {
    "adt-fan-out": [
        ("path: PID-19}", "path: PID-18}", "lab: PID-19 is not in the approved output"),
        ("- {type: remove, path: GT1}", "", "pharmacy: GT1 should have no value"),
        ("toColumn: lab", "toColumn: pharmacy", "lab: PV1-3.1 differs"),
        (
            "PV1-2, equals: I",
            "PV1-2, equals: O",
            "does not reach pharmacy; it stops at is-inpatient.fail",
        ),
        ("MED-04]", "MED-40]", "pharmacy: PV1-3.1 differs"),
    ],
    "claims-to-database": [
        ("{NM1[@1=85]-9}", "{NM1[@1=85]-3}", "billing, call 1: /parameters/[4] differs"),
        ("? 'NM1[@1=QC]' :", "? 'NM1[@1=IL]' :", "billing, call 1: /parameters/[8] differs"),
        ("'yyyy-MM-dd'", "'yyyy-dd-MM'", "billing, call 2: /parameters/[4] differs"),
        ("'SV1-1.2'", "'SV1-1.1'", "billing, call 2: /parameters/[3] differs"),
        ("startsWith: 005010X222", "startsWith: 005010X22", "fails at each-claim"),
    ],
    "oru-to-fhir": [
        ("PID-3[@5=MR].1", "PID-3.1", "/entry/[1]/resource/identifier/[1]/value differs"),
        ("[M, male]", "[M, female]", "/entry/[1]/resource/gender differs"),
        ("America/New_York", "America/Chicago", "/entry/[2]/resource/effectiveDateTime differs"),
        ("value, comparator, unit", "value, unit", "/valueQuantity/comparator is missing"),
        ("equals: R01", "equals: R30", "does not reach bundles; it stops at is-result.fail"),
    ],
    "patient-query": [
        ("{mc:family}^{mc:given}", "{mc:given}^{mc:family}", "the reply: PID-5.1 differs"),
        ("MSA|AA|{MSH-10}", "MSA|AA|{MESSAGE_ID}", "the reply: MSA-2 differs"),
        ("QPD-3.4.1}", "QPD-3.5}", "patient-index: /parameters/[] differs"),
        ("value: NF", "value: OK", "the reply: QAK-2 differs"),
        ("fail: [not-found]", "fail: [answer, not-found]", "the reply: QAK-2 differs"),
    ],
    "roster-to-adt": [
        ("'yyyyMMdd', date", "'yyyyddMM', date", "updates: PID-7 differs"),
        ("[MALE, M]", "[MALE, U]", "updates: PID-8 differs"),
        ("|||^^{City}", "|||^{City}", "updates: PID-11.3 is missing"),
        ("[yyyy-MM-dd,", "[MM/dd/yyyy, yyyy-MM-dd,", "nothing fails at to-adt"),
        ("          PV1|1|N\n", "", "updates: PV1 is missing"),
    ],
}


def test_every_example_passes_and_reaches_every_node_and_branch():
    done = quayline("verify", EXAMPLES, "--strict", "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    for report in json.loads(done.stdout)["channels"]:
        assert (report["status"], report["untested"], report["skipped"]) == ("passed", 0, 0)
        assert report["coverage"]["nodesMissed"] + report["coverage"]["branchesMissed"] == []
    assert {each.name for each in EXAMPLES.iterdir()} == MISTAKES.keys()


@pytest.mark.parametrize(
    ("example", "right", "wrong", "named"),
    [(example, *mistake) for example, mistakes in MISTAKES.items() for mistake in mistakes],
)
def test_a_planted_mistake_is_caught_and_named(verify_texts, example, right, wrong, named):
    texts = {file.name: file.read_text() for file in (EXAMPLES / example).glob("*.yaml")}
    texts.pop("stand-ins.yaml", None)
    [name] = (name for name, text in texts.items() if right in text.partition("\nsamples:")[0])
    texts[name] = texts[name].replace(right, wrong, 1)
    [report] = verify_texts(texts)
    assert report["status"] == "failed"
    assert named in "\n".join(report_lines(report))
