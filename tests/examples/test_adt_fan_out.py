import pytest

from tests.support.engine import free_port

PORT = free_port()
ALDER = "PID|1||T1001^^^GROVE^MR||Alder^Test||19700102|F"


@pytest.fixture(scope="module")
def example(example_named):
    example = example_named("adt-fan-out")
    ports = {"adt-port": PORT, "lab-port": free_port(), "pharmacy-port": free_port()}
    return example.deploy(ports | {"stand-in-folder": example.scratch / "adt"})


def received(example, message):
    """The segments that each stand-in has filed."""
    assert "MSA|AA|" in example.send(PORT, message)
    for name in ("lab-stand-in", "pharmacy-stand-in"):
        example.settle(name)
    filed = {name: example.take(example.scratch / "adt" / name) for name in ("lab", "pharmacy")}
    return {name: "".join(files.values()).splitlines() for name, files in filed.items() if files}


def test_an_inpatient_goes_to_both_redacted_and_in_their_own_codes(example):
    def expected(receiver, ward):
        return [
            f"MSH|^~\\&|REG|GROVE|{receiver}|GROVE|20260314101500||ADT^A01^ADT_A01|R1|T|2.5.1",
            "EVN||20260314101500",
            ALDER + "|" * 11,
            f"PV1|1|I|{ward}^412^B",
        ]

    assert received(example, example.sample("admission")) == {
        "lab": expected("LAB", "WEST4"),
        "pharmacy": expected("PHARMACY", "MED-04"),
    }


def test_a_transfer_has_both_of_its_wards_translated(example):
    def expected(receiver, ward, earlier):
        return [
            f"MSH|^~\\&|REG|GROVE|{receiver}|GROVE|20260315080000||ADT^A02^ADT_A02|R5|T|2.5.1",
            "EVN||20260315080000",
            ALDER,
            f"PV1|1|I|{ward}^2^A|||{earlier}^412^B",
        ]

    assert received(example, example.file("transfer.hl7")) == {
        "lab": expected("LAB", "CRIT", "WEST4"),
        "pharmacy": expected("PHARMACY", "ICU-01", "MED-04"),
    }


def test_an_outpatient_goes_to_the_lab_alone(example):
    assert received(example, example.sample("outpatient")) == {
        "lab": [
            "MSH|^~\\&|REG|GROVE|LAB|GROVE|20260314102000||ADT^A04^ADT_A01|R2|T|2.5.1",
            "EVN||20260314102000",
            "PID|1||T1002^^^GROVE^MR||Birch^Test||19851130|M",
            "PV1|1|O|OUTPT",
        ]
    }


def test_a_planned_admission_does_not_reach_the_pharmacy(example):
    planned = example.sample("admission").replace(b"A01", b"A05")
    assert received(example, planned).keys() == {"lab"}


def test_another_type_of_message_goes_nowhere(example):
    assert received(example, example.sample("appointment")) == {}


def test_an_unknown_ward_fails_for_the_pharmacy_until_the_table_is_imported(example):
    def wards():
        filed = received(example, example.sample("new-ward"))
        return {name: segments[-1] for name, segments in filed.items()}

    assert wards() == {"lab": "PV1|1|I|OTHER^501^A"}
    node, text = example.last_error()
    assert node == "for-pharmacy"
    assert 'the table "wards" has no row' in text

    importing = ("variable", "import", "wards", example.folder / "wards.csv")
    assert "adt-fan-out (new-ward)" in example.engine.cli(*importing, succeeds=False)
    example.engine.cli(*importing, "--override")
    assert wards() == {"lab": "PV1|1|I|NORTH5^501^A", "pharmacy": "PV1|1|I|MED-05^501^A"}

    retyped = example.scratch / "wards.csv"
    retyped.write_text("Note,Pharmacy,Lab,Registration\nmoved,MED-06 ,NORTH6, 5N\n")
    example.engine.cli("variable", "import", "wards", retyped, "--override")
    assert wards() == {"lab": "PV1|1|I|NORTH6^501^A", "pharmacy": "PV1|1|I|MED-06^501^A"}

    retyped.write_text("lab,pharmacy\nNORTH7,MED-07\n")
    refusal = example.engine.cli("variable", "import", "wards", retyped, succeeds=False)
    assert "lacks a column of the table ('Registration')" in refusal
