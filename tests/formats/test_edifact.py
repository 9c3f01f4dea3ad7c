from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydifact.parser import Parser

from quayline.errors import NodeError, ParseError
from quayline.formats.edifact import Edifact
from tests.support.formats import configured
from tests.support.shared import corpus

pytestmark = pytest.mark.filterwarnings("ignore:::pydifact")

READER = Edifact()
BY_MESSAGE = configured("edifact", {"splitBy": "message"})
UNA = "UNA:+.? '"
UNB = "UNB+UNOC:3+ELMLAB+ELMGP+260314:0915+88'"
UNG = "UNG+MEDRPT+ELMLAB+ELMGP+260314:0915+7+UN+D:97A'"
SERVICE_TEXT = st.text("?'+:* aU", max_size=12)


def report(number, body="FTX+AAI+++Stable:O?'Dare'"):
    return f"UNH+{number}+MEDRPT:D:97A:UN'{body}UNT+3+{number}'"


def interchange(*reports):
    return f"{UNB}{''.join(reports)}UNZ+{len(reports)}+88'"


def wrapped(text, width):
    return "\n".join(text[at : at + width] for at in range(0, len(text), width))


def split(reader, text, size=3):
    data = text.encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    return [member.decode() for member in reader.split(chunks)]


CLEAN = interchange(report(1))


@pytest.mark.parametrize("path", [*corpus("edifact"), *corpus("edifact/invalid")])
def test_public_files_are_written_back_byte_for_byte(path):
    data = path.read_bytes()
    assert READER.parse(data).to_bytes() == data
    assert list(READER.split([data])) == [data]
    (member,) = BY_MESSAGE.split([data])
    assert READER.parse(member).get_all_nodes("UNT") == READER.parse(data).get_all_nodes("UNT")


@pytest.mark.parametrize("path", corpus("edifact"))
def test_public_files_have_the_values_that_pydifact_reads(path):
    ours, seen = READER.parse(path.read_bytes()), Counter()
    # A line break is in no EDIFACT character set, but pydifact keeps one that parts a segment.
    for segment in Parser().parse(path.read_bytes().decode().replace("\n", "")):
        seen[segment.tag] += 1
        for number, element in enumerate(segment.elements if segment.tag != "UNA" else [], 1):
            for position, value in enumerate(
                element if isinstance(element, list) else [element], 1
            ):
                node_path = f"{segment.tag}[{seen[segment.tag]}]-{number}.{position}"
                assert ours.get_value(node_path) == value, node_path
    assert {tag: ours.get_count(tag) for tag in seen} == seen
    assert len(seen) >= 5


@pytest.mark.parametrize(
    "saved",
    [
        UNA + CLEAN,
        f"\r\n{UNA}\r\n\r\n  {CLEAN}\r\n",
        CLEAN.replace("'U", "'\r\nU"),
        (UNA + CLEAN).translate(str.maketrans(":+?", "=*\\")),
        (UNA + CLEAN).replace("'", "\n").replace("?\n", "'"),
        CLEAN.replace("UNOC", "UNOB")
        .translate(str.maketrans(":+'", "\x1f\x1d\x1c"))
        .replace("?\x1c", "'"),
        CLEAN.removesuffix("'"),
        *(wrapped(UNA + CLEAN, width) for width in (1, 2, 8, 80)),
        wrapped(CLEAN, 1),
    ],
)
def test_a_file_as_people_save_it_reads_as_the_clean_one_and_keeps_its_bytes(saved):
    message = READER.parse(f"\ufeff{saved}".encode())
    assert [message.get_value(each) for each in ("FTX-4.2", "UNZ-2")] == ["O'Dare", "88"]
    assert message.to_text() == saved
    for reader in (READER, BY_MESSAGE):
        members = split(reader, f"{saved}\n{CLEAN}{saved}")
        values = [reader.parse_text(each).get_all_values("FTX-4.2") for each in members]
        assert values == [["O'Dare"]] * 3


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("BGM+220'", "segment 1: the message does not start with UNB"),
        (f"UNA:+.?'{CLEAN}", "segment 1: the header does not declare sound delimiters"),
        (f"UNA::.? '{CLEAN}", "segment 1: the header does not declare sound delimiters"),
        (CLEAN.replace("?'", "'"), "segment 4: this text does not start with the name"),
        (CLEAN[: CLEAN.index("Dare")], "segment 3: the last segment has no terminator"),
        (f"{CLEAN}UNA:+.\\ '{CLEAN}", "segment 6: this header does not declare the same"),
        (CLEAN + CLEAN.replace("UNOC", "UNOD"), "segment 6: this header declares another char"),
    ],
)
def test_what_is_ambiguous_is_an_error_that_names_cause_and_place(text, problem):
    with pytest.raises(ParseError, match=problem):
        READER.parse_text(text)


@pytest.mark.parametrize(
    ("advice", "version", "values"),
    [
        ("", 3, ["a*b"]),
        ("UNA:+.?*'", 3, ["a*b"]),
        (UNA, 4, ["a*b"]),
        ("", 4, ["a", "b"]),
        ("UNA:+.?*'", 4, ["a", "b"]),
    ],
)
def test_elements_repeat_only_in_version_4(advice, version, values):
    message = READER.parse_text(f"{advice}UNB+UNOC:{version}'COM+a*b'")
    assert message.get_all_values("COM-1") == values


def test_a_tag_with_nesting_numbers_is_found_by_its_name():
    assert READER.parse_text(f"{UNB}LIN:1:2+7'").get_value("LIN-1") == "7"


class TestCharacterSets:
    @pytest.mark.parametrize(
        ("label", "encoding", "name"),
        [
            *(("UNOC", "iso8859-1", "Søren"), ("UNOD", "iso8859-2", "Łukasz")),
            *(("UNOE", "iso8859-5", "Иван"), ("UNOF", "iso8859-7", "Νίκος")),
            *(("UNOK", "iso8859-9", "Şule"), ("UNOW", "utf-8", "李"), ("UNOA", "utf-8", "Zoë")),
        ],
    )
    def test_unb_declares_the_set(self, label, encoding, name):
        data = f"{UNA}\nUNB+{label}:3'PNA+{name}'UNZ+0'".encode(encoding)
        assert list(READER.split([data * 2])) == [data, data]
        message = READER.parse(data)
        assert (message.get_value("PNA-1"), message.to_bytes()) == (name, data)

    def test_going_out_in_another_set_corrects_the_label(self):
        message = READER.parse("UNB+UNOC:3'PNA+Søren'".encode("latin-1"))
        assert message.to_bytes("utf-8") == "UNB+UNOW:3'PNA+Søren'".encode()


class TestEdits:
    @given(SERVICE_TEXT.filter(bool))
    def test_pydifact_reads_what_was_set_or_put_in_a_template(self, value):
        message = READER.parse_text(CLEAN)
        message.set_value("FTX-4", value)
        filled = interchange(report(1, f"FTX+AAI+++{READER.escape(value, UNB)}'"))
        assert message.to_text() == filled
        assert list(Parser().parse(filled))[2].elements[3] == value

    def test_a_template_is_escaped_for_its_own_delimiters(self):
        assert READER.escape("a+b*c\\", "UNA=*.\\ ~UNB*") == "a+b\\*c\\\\"

    @given(st.sampled_from(["FTX-1", "FTX-4", "FTX-4.1", "FTX-4.2"]), SERVICE_TEXT)
    def test_a_node_never_spills_out(self, path, node):
        message = READER.parse_text(CLEAN)
        message.set_node(path, node)
        again = READER.parse(message.to_bytes())
        assert [again.get_count(each) for each in ("FTX-4", "FTX-5", "UNT")] == [1, 0, 1]
        assert again.get_node(path) == message.get_node(path)

    @pytest.mark.parametrize(
        ("start", "path", "value"),
        [
            *(("", "UNB-1.2", "4"), ("", "UNA-1", ":"), (UNA, "UNA-3", ",")),
            *((UNA, "UNA-7", "x"), ("", "FTX-4", "a\nb"), ("", "UNH[2]-1", "2")),
        ],
    )
    def test_an_edit_that_would_break_the_syntax_changes_nothing(self, start, path, value):
        message = READER.parse_text(start + CLEAN)
        with pytest.raises(NodeError):
            message.set_value(path, value)
        assert message.to_text() == start + CLEAN

    def test_the_count_follows_the_segments_and_keeps_its_width(self):
        message = READER.parse_text(CLEAN.replace("UNT+3", "UNT+0003"))
        message.set_value("DTM-1.1", "137")
        assert message.to_text().endswith("Dare'DTM+137'UNT+0004+1'UNZ+1+88'")


class TestSplitting:
    def test_each_message_gets_a_sound_envelope(self):
        members = split(BY_MESSAGE, UNA + interchange(report(1), report(2)))
        assert members == [UNA + interchange(report(number)) for number in (1, 2)]

    def test_a_group_is_part_of_the_envelope(self):
        members = split(BY_MESSAGE, f"{UNB}{UNG}{report(1)}{report(2)}UNE+2+7'UNZ+1+88'")
        assert members == [f"{UNB}{UNG}{report(number)}UNE+1+7'UNZ+1+88'" for number in (1, 2)]

    def test_messages_with_no_envelope_get_none(self):
        assert split(BY_MESSAGE, report(1) + report(2)) == [report(1), report(2)]

    @pytest.mark.parametrize("reader", [READER, BY_MESSAGE])
    def test_a_released_terminator_ends_nothing(self, reader):
        text = interchange(report(1, "FTX+a?'UNZ?+1???\n'UNT??'"))
        assert split(reader, text * 2) == [text, text]

    @pytest.mark.parametrize("reader", [READER, BY_MESSAGE])
    def test_stray_and_cut_off_text_are_members(self, reader):
        parts = ["title\n", CLEAN, "between", CLEAN[:85], UNA + CLEAN, "end"]
        assert split(reader, "".join(parts)) == parts
