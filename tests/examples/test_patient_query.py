import re

import pytest
from hl7apy.parser import parse_message

from tests.support.engine import free_port

PORT = free_port()
Q21 = "Q21^Get Person Demographics^HL70471"
HEADER = "MSH|^~\\&|QUAYLINE|GROVE|CLINIC|ORCHARD|NOW||{}|ID|T|2.5.1"
RESPONSE = HEADER.format("RSP^K21^RSP_K21") + "||||||UNICODE UTF-8"


@pytest.fixture(scope="module")
def example(example_named):
    return example_named("patient-query").deploy({"query-port": PORT})


def answer(example, query):
    reply = example.send(PORT, query)
    return re.sub(r"\d{14}(\|\|[^|]+\|)\d+", r"NOW\1ID", reply, count=1).splitlines()


def found(number, asked, patient):
    tag = f"TAG{number}"
    return [
        RESPONSE,
        f"MSA|AA|Q{number}",
        f"QAK|{tag}|OK|{Q21}|1",
        f"QPD|{Q21}|{tag}|{asked}",
        patient,
        "QRI|100",
    ]


def not_found(number, asked):
    tag = f"TAG{number}"
    return [RESPONSE, f"MSA|AA|Q{number}", f"QAK|{tag}|NF|{Q21}|0", f"QPD|{Q21}|{tag}|{asked}"]


def test_queries_are_answered_from_the_database(example, database):
    example.use_database(database)
    query = example.file("query.hl7")
    alder = "PID|1||T1001^^^GROVE^MR||Alder^Test||19700102|F"
    assert answer(example, query) == found(1, "T1001^^^GROVE^MR", alder)
    assert parse_message(example.send(PORT, query)).validate()

    quince = "PID|1||T1001^^^ORCHARD^MR||Quince^Test||19440809|M"
    other = example.sample("other-authority")
    assert answer(example, other) == found(2, "T1001^^^ORCHARD^MR", quince)

    cedar = "PID|1||T1003^^^GROVE^MR||Cedar \\T\\ Yew^|||U"
    assert answer(example, query.replace(b"T1001^^^GROVE^MR", b"T1003")) == found(1, "T1003", cedar)

    assert answer(example, example.sample("unknown-patient")) == not_found(3, "T9999^^^GROVE^MR")
    quoting = query.replace(b"T1001", b"' OR ''='")
    assert answer(example, quoting) == not_found(1, "' OR ''='^^^GROVE^MR")


def test_another_query_is_refused(example):
    assert answer(example, example.sample("other-query")) == [
        HEADER.format("ACK^Q22^ACK"),
        "MSA|AR|Q4",
        "ERR||MSH^1^9|200^Unsupported message type^HL70357|E",
    ]


def test_an_outage_is_a_refusal_and_never_an_unknown_patient(example, tmp_path):
    example.deploy({"patient-database": f"sqlite://{tmp_path}/missing.db"})
    assert answer(example, example.file("query.hl7"))[1].startswith("MSA|AR|Q1|")
    assert example.last_error()[0] == "look-up"
