import iso8583
import pytest
from hypothesis import given
from hypothesis import strategies as st
from iso8583 import specs

from quayline.errors import InvalidError, NodeError, ParseError
from tests.formats.cases.iso8583 import CASE
from tests.support.formats import configured
from tests.support.shared import corpus

FIELDS = {"2": "400000000000002", "4": "000000001250", "22": "051", "41": "DESK1234", "70": "301"}


def changed(spec, keys, **changes):
    return spec | {key: spec[key] | changes for key in keys}


def packed_spec(len_enc="bcd", **padding):
    spec = changed(specs.default, ["t"], data_enc="b")
    spec = changed(spec, ["2", "4", "22", "70"], data_enc="b", len_count="nibbles")
    spec = changed(spec, ["22", "70"], left_pad="0")
    return changed(spec, ["2"], len_enc=len_enc, len_type=1, **(padding or {"left_pad": "0"}))


EBCDIC = changed(specs.default_ascii, specs.default_ascii, data_enc="cp500", len_enc="cp500")
DIALECTS = {
    "ascii": (specs.default_ascii, {}),
    "binary bitmap": (specs.default, {"bitmap": "binary"}),
    "bcd": (packed_spec(), {"digits": "bcd"}),
    "bcd, trailing F": (packed_spec(right_pad="F"), {"digits": "bcd", "bcdPadding": "trailingF"}),
    "binary lengths": (packed_spec("b"), {"digits": "bcd", "lengths": "binary"}),
    "ebcdic": (EBCDIC, {"encoding": "cp500"}),
}


def encoded(spec, fields=FIELDS):
    return bytes(iso8583.encode({"t": "0200", **fields}, spec)[0])


@pytest.mark.parametrize("file", corpus("iso8583"))
def test_public_messages_are_kept_and_agree_with_pyiso8583(file):
    data = bytes.fromhex(file.read_text())
    message = configured("iso8583").parse(data)
    # These always have a secondary bitmap, but pyiso8583 needs bit 1 to say so.
    flagged = data[:4] + b"%X" % (int(data[4:5], 16) | 8) + data[5:]
    spec = changed(specs.default_ascii, ["55"], data_enc="b")
    expected = iso8583.decode(flagged, spec)[0]
    read = {
        str(at): message.get_node(str(at)) for at in range(2, 129) if message.get_count(str(at))
    }
    assert read == {key: value for key, value in expected.items() if key not in ("t", "p", "1")}
    assert message.get_value("mti") == expected["t"]
    message.set_value("102", "7")
    message.remove("102", every=False)
    assert message.to_bytes() == data
    with pytest.raises(ParseError, match="hexadecimal; decode it"):
        configured("iso8583").parse(file.read_bytes())


@pytest.mark.parametrize(("spec", "options"), DIALECTS.values(), ids=DIALECTS)
def test_each_dialect_is_written_and_read_as_pyiso8583_does(spec, options):
    message = configured("iso8583", options).create()
    for path, value in {"70": "301", "mti": "0200", **FIELDS}.items():
        message.set_value(path, value)
    assert message.to_bytes() == encoded(spec)
    needed = {key: value for key, value in options.items() if key not in ("digits", "bitmap")}
    again = configured("iso8583", needed).parse(encoded(spec))
    assert {path: again.get_value(path) for path in FIELDS} == FIELDS


@given(numbers=st.sets(st.sampled_from(sorted(FIELDS))))
def test_bitmaps_follow_the_fields_that_are_left(numbers):
    message = configured("iso8583").parse(encoded(specs.default_ascii))
    for number in numbers:
        message.remove(number, every=False)
    left = {key: value for key, value in FIELDS.items() if key not in numbers}
    assert message.to_bytes() == encoded(specs.default_ascii, left)


def test_an_empty_secondary_bitmap_is_kept():
    message = configured("iso8583").parse(b"08008" + b"0" * 31)
    message.set_value("3", "1")
    assert message.to_bytes() == b"0800A" + b"0" * 31 + b"000001"


@pytest.mark.parametrize(
    ("path", "value", "node"),
    [("4", "5", "000000000005"), ("28", "D5", "D00000005"), ("38", "A1", "A1    "), ("2", "", "")],
)
def test_a_short_value_is_padded_to_a_fixed_field(path, value, node):
    message = configured("iso8583").parse(CASE.message)
    message.set_value(path, value)
    assert configured("iso8583").parse(message.to_bytes()).get_all_nodes(path) == [node]


@pytest.mark.parametrize(
    ("path", "value", "error"),
    [
        ("4", "12.50", "only digits"),
        ("4", "١٢", "only digits"),
        ("4", "", "must fill"),
        ("4", "1" * 13, "longer"),
        ("2", "1" * 20, "longer"),
        ("41", "ÅÅÅÅÅ", "longer"),
        ("39", "0!", "letters and digits"),
        ("48", "a\nb", "printable"),
        ("52", "ABCD", "must fill"),
        ("55", "ABC", "hexadecimal"),
        ("mti", "200", "four digits"),
        ("header", "00", "headerBytes"),
    ],
)
def test_a_value_that_does_not_fit_is_an_error_and_changes_nothing(path, value, error):
    message = configured("iso8583").parse(CASE.message)
    with pytest.raises(NodeError, match=error):
        message.set_value(path, value)
    assert message.to_bytes() == CASE.message


def test_every_truncation_is_an_error():
    for length in range(len(CASE.message)):
        with pytest.raises(ParseError, match=r"offset \d+"):
            configured("iso8583").parse(CASE.message[:length])


def test_a_channel_defines_its_own_fields_and_header():
    options = {"headerBytes": 2, "fields": [{"number": 41, "type": "ans", "length": 3}]}
    data = b"\x60\x01" + b"0200" + b"0000000000800000" + b"A-1"
    message = configured("iso8583", options).parse(data)
    assert (message.get_value("header"), message.get_value("41")) == ("6001", "A-1")
    with pytest.raises(ParseError, match=r"offset 20: the message ends inside field 41.*\.fields"):
        configured("iso8583").parse(data[2:])
    with pytest.raises(InvalidError, match="lengthDigits"):
        configured(
            "iso8583", {"fields": [options["fields"][0] | {"length": 10, "lengthDigits": 1}]}
        )


def test_digits_padded_on_the_other_side_are_not_misread():
    message = configured("iso8583").parse(encoded(packed_spec(right_pad="0")))
    with pytest.raises(NodeError, match="bcdPadding"):
        message.get_value("2")


def test_a_destination_may_name_another_character_set():
    message = configured("iso8583").parse(encoded(specs.default_ascii))
    assert message.to_bytes("cp500") == encoded(EBCDIC)
    with pytest.raises(ParseError, match="encoding for EBCDIC"):
        configured("iso8583").parse(encoded(EBCDIC))


def test_bytes_that_do_not_decode_pass_through_and_cannot_be_read():
    data = CASE.message.replace(b"DESK", b"D\xe9SK")
    message = configured("iso8583").parse(data)
    with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
        message.get_value("41")
    assert message.to_bytes() == data


@pytest.mark.parametrize("length", [(22).to_bytes(2), b"0022"])
def test_a_length_left_before_the_message_is_named_as_the_cause(length):
    data = length + b"0810000000000200000000"
    with pytest.raises(ParseError, match="start with its own length"):
        configured("iso8583").parse(data)
    assert configured("iso8583", {"headerBytes": len(length)}).parse(data).get_value("39") == "00"
