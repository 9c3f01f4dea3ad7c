import re

import pytest


@pytest.fixture(scope="module")
def example(example_named):
    example = example_named("roster-to-adt")
    folders = {f"{name}-folder": example.scratch / name for name in ("roster", "updates")}
    return example.deploy(folders)


def patients(example, roster):
    """The PID of each message that is written, once the rest of it has been checked."""
    example.drop(example.scratch / "roster", roster)
    files = example.take(example.scratch / "updates")
    found = []
    for number in sorted(int(name.removesuffix(".hl7")) for name in files):
        header, event, patient, visit = files[f"{number}.hl7"].splitlines()
        assert re.sub(r"\d{14}", "NOW", f"{header} {event} {visit}") == (
            f"MSH|^~\\&|ROSTER|GROVE|REG|GROVE|NOW||ADT^A31^ADT_A05|{number}|T|2.5.1"
            "||||||UNICODE UTF-8 EVN||NOW PV1|1|N"
        )
        found.append(patient)
    return found


def test_each_row_becomes_an_update(example):
    assert patients(example, example.file("roster.csv")) == [
        "PID|1||T2001^^^GROVE^MR||Hawthorn^Test||19580423|F|||^^Exampleton",
        "PID|1||T2002^^^GROVE^MR||Juniper, Jr.^Test||19901201|M|||^^Root \\T\\ Branch",
        "PID|1||T2003^^^GROVE^MR||Épicéa^Test||20150719||||^^Exampleton",
    ]


def test_a_spreadsheets_spellings_give_the_same_update(example):
    dates = ["1962/2/9", "19620209", "09-FEB-1962", '"February 9, 1962"', " 1962-02-09 "]
    rows = "".join(f"T2004;Larch;Test;{date};M;Exampleton\n" for date in dates)
    roster = b"Roster for March\n\n" + example.sample("spreadsheet-row") + f";;;;;\n{rows}".encode()
    larch = "PID|1||T2004^^^GROVE^MR||Larch^Test||19620209|M|||^^Exampleton"
    assert patients(example, roster) == [larch] * 6


def test_a_row_that_cannot_be_read_for_sure_fails_alone(example):
    causes = {
        "T1,Rowan,Test,03/04/05,F,": "03/04/05 fits none of the channel's datePatterns",
        "T2,Rowan,Test,9-Feb-27,F,": "9-Feb-27 fits none",
        "T3,Rowan,Test,1970-02-30,F,": "1970-02-30 fits none",
        "T4,Rowan,Test,1970-01-02,W,": 'the table "roster-sexes" has no row',
        ",Rowan,Test,1970-01-02,F,": "The row has no MRN",
    }
    rows = "\n".join([*causes, "T6,Yew,,,,"]).encode()
    written = patients(example, example.sample("ambiguous-date") + rows)
    assert written == ["PID|1||T6^^^GROVE^MR||Yew^||||||^^"]
    errors = example.engine.stored(example.name, "SELECT text FROM errors ORDER BY id")[-6:]
    for (text,), cause in zip(errors, ["03/04/1970 fits none", *causes.values()], strict=True):
        assert cause in text


def test_a_renamed_column_is_named(example):
    assert patients(example, example.file("roster.csv").replace(b"City", b"Town")) == []
    assert example.last_error() == ("to-adt", "The roster lacks these columns: City")
