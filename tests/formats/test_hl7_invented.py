import re

import pytest
from hl7apy.consts import VALIDATION_LEVEL
from hl7apy.parser import parse_message
from hypothesis import given, settings
from hypothesis import strategies as st

from quayline.errors import QuaylineError
from quayline.formats.hl7.invented import MESSAGE_TYPES, VERSIONS, invent
from tests.support.engine import quayline

# MSH-9 of HL7 2.3 cannot name a structure, and hl7apy knows only one event of each.
SAME_STRUCTURE_IN_2_3 = {
    **dict.fromkeys(["A04", "A05", "A08", "A13", "A28", "A31"], "A01"),
    **dict.fromkeys(["S13", "S14", "S15", "S17", "S26"], "S12"),
    "A07": "A06",
    "A11": "A09",
    "A40": "A39",
}


def field(text, name, position):
    line = next(each for each in text.split("\r") if each.startswith(name))
    return line.split("|")[position - (name == "MSH")]


def check_strictly(message_type, version, seed):
    text = invent(message_type, version, seed, {})
    assert (field(text, "MSH", 9)[:7], field(text, "MSH", 12)) == (message_type, version)
    if version == "2.3" and (other := SAME_STRUCTURE_IN_2_3.get(message_type[4:])):
        text = text.replace(message_type, message_type[:4] + other)
    message = parse_message(text, validation_level=VALIDATION_LEVEL.STRICT)
    assert message.to_er7() == text.strip()
    if message_type == "ORM^O01":
        # An order has one of OBR, RQD, RQ1, RXO, ODS and ODT, but hl7apy demands all six.
        detail = message.orm_o01_order.orm_o01_order_detail[0]
        [request] = detail.children[0].children
        assert (request.name, request.validate()) == ("OBR", True)
        assert all(each.validate() for each in detail.children[1:])
        message = parse_message(
            re.sub(r"(?s)OBR\|.*", "", text), validation_level=VALIDATION_LEVEL.STRICT
        )
    assert message.validate()


@pytest.mark.parametrize("version", VERSIONS)
def test_every_type_passes_strict_validation(version):
    for seed, message_type in enumerate(MESSAGE_TYPES):
        check_strictly(message_type, version, seed)


@settings(max_examples=25)
@given(st.sampled_from([*MESSAGE_TYPES]), st.sampled_from(VERSIONS), st.integers(0, 10**15))
def test_any_seed_passes_strict_validation(message_type, version, seed):
    check_strictly(message_type, version, seed)


@given(st.sampled_from([*MESSAGE_TYPES]), st.sampled_from(VERSIONS), st.integers(0, 10**15))
def test_no_number_can_be_a_real_one(message_type, version, seed):
    text = invent(message_type, version, seed, {})
    assert re.search(r"555-?01\d\d$", field(text, "PID", 13))
    assert field(text, "PID", 19).startswith("000-")
    assert field(text, "PID", 11).split("^")[4].startswith("000")
    assert field(text, "PID", 3).startswith("ZZ")
    assert field(text, "MSH", 11) == "T"


def test_a_seed_gives_the_same_message_in_any_process_and_the_same_patient_in_any_type():
    printed = quayline(
        "generate", "oru", "--seed", 7, "--count", 2, text=False, env={"TZ": "Asia/Tokyo"}
    )
    first, second = (invent("ORU^R01", "2.5.1", seed, {}) for seed in (7, 8))
    assert printed.stdout.decode() == first + second
    assert field(first, "PID", 3) != field(second, "PID", 3)
    admission = invent("ADT", "2.5.1", 7, {})
    assert [field(admission, "PID", at) for at in (3, 5, 7)] == [
        field(first, "PID", at) for at in (3, 5, 7)
    ]
    assert field(admission, "MSH", 10) != field(first, "MSH", 10)


@pytest.mark.parametrize(
    "spelling", ["adt^a08", "ADT_A08", " ADT A08", "ADTA08", "ADT^A08^ADT_A01"]
)
def test_a_type_may_be_written_as_people_write_it(spelling):
    assert invent(spelling, "2.4", 1, {}) == invent("ADT^A08", "2.4", 1, {})


def test_fields_can_be_set_emptied_and_added():
    text = invent("ADT", "2.5.1", 1, {"PID-5": "Müller^Jo", "PID-8": "", "ZPI-2": "x"})
    assert [field(text, "PID", 5), field(text, "PID", 8), field(text, "ZPI", 2)] == [
        "Müller^Jo",
        "",
        "x",
    ]


def test_the_command_writes_the_character_set_that_the_message_declares():
    fields = ["--set", "MSH-18=8859/1", "--set", "PID-5=Müller"]
    assert b"|M\xfcller|" in quayline("generate", "ADT", *fields, text=False).stdout


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (("ADT^A99", "2.5", 1, {}), r"messageType: .*ADT\^A01, "),
        (("ADT", "2.9", 1, {}), r"version: .*2\.3, 2\.3\.1"),
        (("ADT", "2.5", 1, {"PID-8": "F", "name": "x"}), "field 2"),
    ],
)
def test_a_wrong_argument_is_named(arguments, said):
    with pytest.raises(QuaylineError, match=said):
        invent(*arguments)
