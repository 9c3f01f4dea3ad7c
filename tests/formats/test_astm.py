import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import NodeError, ParseError
from quayline.formats.astm import Astm
from tests.support.formats import AWKWARD_TEXT
from tests.support.shared import corpus

READER = Astm()
RECORDS = ["H|\\^&|||BENCH7", "P|1||7||Søren^Marta", "O|1|S1", "R|1|^^^GLU|5.40", "L|1|N"]
CLEAN = "".join(f"{record}\r" for record in RECORDS).encode()
ENQ, ACK, NAK, EOT = b"\x05", b"\x06", b"\x15", b"\x04"


def frame(number, text, end=b"\x03"):
    """As E1381 has it: the sum runs from the frame's number to its end, modulo 256."""
    summed = b"%d%b%b" % (number % 8, text, end)
    return b"\x02%b%02X\r\n" % (summed, sum(summed) % 256)


def packed(data, size):
    parts = [data[at : at + size] for at in range(0, len(data), size)]
    ends = [*[b"\x17"] * (len(parts) - 1), b"\x03"]
    return b"".join(map(frame, range(1, len(parts) + 1), parts, ends))


def split(data, size=3):
    return list(READER.split(data[at : at + size] for at in range(0, len(data), size)))


FRAMES = [frame(number, f"{record}\r".encode()) for number, record in enumerate(RECORDS, 1)]


@pytest.mark.parametrize("path", corpus("astm"))
def test_public_files_are_written_back_byte_for_byte_and_read_as_the_standard_says(path):
    data = path.read_bytes()
    message, seen = READER.parse(data), Counter()
    for record in data.decode().splitlines():
        seen[record[0]] += 1
        for number, field in enumerate(record.split("|"), 1):
            nodes = [field] if (record[0], number) == ("H", 2) else field.split("\\")
            assert message.get_all_nodes(f"{record[0]}[{seen[record[0]]}]-{number}") == nodes
    assert message.to_bytes() == data
    assert split(data) == [data]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(b"\r", b"\n"),
        CLEAN.replace(b"\r", b"\r\n"),
        CLEAN.replace(b"\r", b"\r\n \r\n  "),
        CLEAN.replace(b"\r", b"\n", 1),
        CLEAN.rstrip(),
        CLEAN.replace(b"|\\^&", b"|\\\\^&"),
        CLEAN.translate(bytes.maketrans(b"|\\^&", b"!@#$")),
        CLEAN.replace(b"\rP", b"\rp"),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one_and_keeps_its_bytes(saved):
    assert READER.parse(b"\xef\xbb\xbf" + saved).to_bytes() == saved
    members = split(saved + b"\n" + CLEAN + saved)
    assert [READER.parse(each).get_all_values("P-6.1") for each in members] == [["Søren"]] * 3


@pytest.mark.parametrize(
    "captured",
    [
        b"".join(FRAMES),
        ENQ + ACK + ACK.join(FRAMES) + ACK + EOT,
        ENQ + frame(1, CLEAN) + EOT,
        *(ENQ + packed(CLEAN, size) + EOT for size in (1, 7, 25)),
        b"".join(frame(number, record.encode()) for number, record in enumerate(RECORDS, 1)),
        b"".join(FRAMES[:4] + FRAMES[3:]),
        b"".join([*FRAMES[:3], FRAMES[3].replace(b"5.40", b"9.40"), NAK, *FRAMES[3:]]),
        b"".join([FRAMES[0].replace(b"BENCH", b"BUNCH"), NAK, *FRAMES]),
        b"\x02" + CLEAN + b"\x03",
        b"\x0b" + CLEAN + b"\x1c\r",
    ],
)
def test_framing_is_taken_off(captured):
    members = split(captured * 2)
    assert b"".join(members) == captured * 2
    assert [READER.parse(each).to_bytes() for each in members] == [CLEAN, CLEAN]


def test_an_mllp_ending_is_not_part_of_the_last_field():
    assert READER.parse(CLEAN.rstrip() + b"\x1c\r").get_value("L-3") == "N"


def test_a_capture_whose_line_endings_an_editor_changed_is_still_read():
    captured = re.sub(b"\r\n?", b"\n", b"".join(FRAMES))
    assert READER.parse(captured).get_value("R-4") == "5.40"


@pytest.mark.parametrize(
    ("data", "problem"),
    [
        (b"P|1\r", "record 1: the message does not start with an H record"),
        (b"H|^&|\r", "record 1: the header does not declare four delimiters"),
        (CLEAN.replace(b"Marta", b"Mar\nta"), "record 3: this text does not start with the name"),
        (CLEAN[: CLEAN.index(b".40")], "record 4: the last record has no terminator"),
        (CLEAN + CLEAN.replace(b"^", b"#"), "record 6: this header does not declare the same"),
        (b"".join(FRAMES).replace(b"5.40", b"9.40"), "frame 4: the frame's checksum is wrong"),
        (b"".join(FRAMES[:3] + FRAMES[4:]), "frame 4: a frame is missing"),
        (b"".join(FRAMES)[:-8], r"offset \d+: the frame has no end"),
        (b"noise".join(FRAMES), r"offset \d+: there is text outside the frames"),
    ],
)
def test_what_is_damaged_is_an_error_that_names_cause_and_place(data, problem):
    with pytest.raises(ParseError, match=problem):
        READER.parse(data)


def test_stray_text_and_a_message_with_no_end_are_members():
    framed = ENQ + b"".join(FRAMES) + EOT
    parts = [b"title\n", CLEAN, b"between\r", CLEAN.removesuffix(b"L|1|N\r"), framed, b"end"]
    assert split(b"".join(parts)) == parts


def test_delimiters_and_control_characters_are_escaped():
    assert READER.escape("|\\^&\r\n\x02", "") == "&F&&R&&S&&E&&X0D&&X0A&&X02&"
    assert READER.escape("|!", "H!@#$\rR!") == "|$F$"


@given(st.sampled_from(["R-3", "R-3.4", "R-4"]), AWKWARD_TEXT | st.just("a\nL|1\x02"))
def test_a_node_never_spills_out(path, node):
    message = READER.parse(CLEAN)
    message.set_node(path, node)
    again = READER.parse(message.to_bytes())
    assert [again.get_count(each) for each in ("R-3", "R-4", "R-5", "L")] == [1, 1, 0, 1]


@pytest.mark.parametrize("path", ["R-1", "H-2", "H[2]-3"])
def test_record_types_and_delimiters_cannot_be_set(path):
    message = READER.parse(CLEAN)
    with pytest.raises(NodeError):
        message.set_value(path, "X")
    assert message.to_bytes() == CLEAN


def test_a_group_ends_at_a_record_of_a_higher_level():
    message = READER.parse(b"H|\\^&\rP|1\rO|1\rR|1\rC|1||result\rP|2\rC|1||patient\rL|1")
    assert message.get_all_values("R/C-4") == message.get_all_values("O/C-4") == ["result"]
    message.set_value("P[1]/R[2]-2", "2")
    assert b"C|1||result\rR|2\rP|2" in message.to_bytes()
