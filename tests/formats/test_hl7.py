import re

import hl7
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quayline.errors import NodeError, ParseError, PathError, QuaylineError
from quayline.formats.hl7 import Hl7, acks
from quayline.formats.hl7.message import CHARACTER_SETS
from tests.support.formats import AWKWARD_TEXT, configured
from tests.support.hl7 import segments_of
from tests.support.shared import corpus

HL7 = Hl7()
MSH = "MSH|^~\\&|LAB|NORTH|ENGINE|MAIN|20260314101500||ORU^R01^ORU_R01|C1|P|2.5.1"
CLEAN = f"{MSH}\rPID|1||7||Okafor^Robin \rOBX|1|NM|A||72\r"


def parse(*segments):
    return HL7.parse_text("\r".join([MSH, *segments]))


def body(message):
    return message.to_text().split("\r")[1:-1]


@pytest.mark.parametrize("path", corpus("hl7"))
def test_public_files_are_written_back_with_only_their_line_endings_changed(path):
    data = path.read_bytes()
    assert HL7.parse(data).to_bytes() == b"".join(line + b"\r" for line in segments_of(data))


@pytest.mark.parametrize("path", corpus("hl7"))
def test_public_files_have_the_values_that_python_hl7_reads(path):
    compared = 0
    for member in HL7.split([path.read_bytes()]):
        # python-hl7 knows neither MSH-18 nor other line endings, so both read the same Latin-1.
        text = b"\r".join(segments_of(member)).decode("latin-1")
        # MSH-2 lists each delimiter once (HL7 2.5.4); python-hl7 takes a doubled one for two.
        text = text.replace("MSH|^~\\\\&|", "MSH|^~\\&|")
        # It also strips spaces from a message's end, which are data, so an empty segment ends it.
        theirs = hl7.parse(f"{text}\rZZZ{text[3]}")
        ours = configured("hl7", {"encoding": "latin-1"}).parse(member)
        for node_path, node in leaves(theirs):
            assert ours.get_node(node_path) == node, node_path
            if re.fullmatch(r"([^\\]|\\[FSTRE]\\|\\X[0-7][0-9A-F]\\)*", node):
                assert ours.get_value(node_path) == theirs.unescape(node), node_path
            compared += 1
    assert compared > 5


def leaves(message):
    """Each lowest node that python-hl7 finds, with our path to it."""

    def parts(node):
        return enumerate([node] if isinstance(node, str) else node, 1)

    seen = {}
    for segment in message:
        tag = str(segment[0]).upper()
        seen[tag] = seen.get(tag, 0) + 1
        for number in range(3 if tag == "MSH" else 1, len(segment)):
            for r, repetition in parts(segment[number]):
                for c, component in parts(repetition):
                    for s, text in parts(component):
                        yield f"{tag}[{seen[tag]}]-{number}[{r}].{c}.{s}", text


@pytest.mark.parametrize("path", corpus("hl7/invalid"))
def test_invalid_public_files_parse_or_get_an_error_with_place_and_remedy(path):
    def outcome(member):
        try:
            return HL7.parse(member).get_value("MSH-10")
        except ParseError as error:
            return error.place and error.remedy

    outcomes = [outcome(member) for member in HL7.split([path.read_bytes()])]
    assert outcomes
    assert all(outcomes)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\r", "\n"),
        CLEAN.replace("\r", "\r\n"),
        CLEAN.replace("\r", "\r\r\n"),
        CLEAN.replace("\r", "\n\n"),
        CLEAN.replace("\r", "\n") + "\r",
        CLEAN.replace("\r", "\n", 1),
        CLEAN.replace("\r", "\r\n  \r\n    "),
        CLEAN.rstrip("\r"),
        f"\ufeff{CLEAN}",
        f"\r\n\r\n{CLEAN}\r\n\x1a",
        f"\x0b{CLEAN}\x1c\r",
        f"\x0b{CLEAN[:-1]}\x1c\r",
    ],
)
def test_a_file_as_people_save_it_equals_the_clean_one(saved):
    assert HL7.parse(saved.encode()).to_text() == CLEAN
    twice = HL7.split([f"{saved}\n{saved}".encode()])
    assert [HL7.parse(member).to_text() for member in twice] == [CLEAN, CLEAN]


def test_a_line_of_report_text_that_looks_like_a_segment_stays_in_its_field():
    assert parse("OBX|1|TX|A||See\nCBC||||||F", "NTE|1").get_all_values("OBX-5") == ["See\nCBC"]


def test_a_broken_line_is_an_error_that_names_it():
    with pytest.raises(ParseError, match="segment 3: this line does not start with a segment name"):
        parse("OBX|1|TX|A||first", "second line||||||F")


@pytest.mark.parametrize("ending", [" ", "\t", "\u2028", "\x85", "\\r", "\\r\\n", "<CR>", "&#13;"])
def test_segments_whose_endings_were_lost_are_an_error_and_not_one_long_header(ending):
    with pytest.raises(ParseError, match="segment 1: the segments have run together"):
        HL7.parse(CLEAN.replace("\r", ending).encode())


def test_a_lone_header_may_have_words_that_are_segment_names():
    message = HL7.parse(b"MSH|^~\\&|NORTH DEV|MAIN PID|||2026||ADT^A01|C1|P|2.5|||||||||X^1^ISO|")
    assert message.get_value("MSH-3") == "NORTH DEV"


@pytest.mark.parametrize("between", ["", " ", "\ufeff"])
def test_files_joined_without_a_line_break_never_merge_two_patients(between):
    joined = f"{MSH}\rPID|1||7{between}{MSH}\rPID|1||8\r"
    with pytest.raises(ParseError, match="segment 2: another message starts in the middle"):
        HL7.read_all(joined.encode(), "PID-3")


def test_a_rejection_may_quote_the_header_that_it_could_not_read():
    assert parse(f"MSA|AR|C1|Cannot read {MSH}").get_value("MSA-1") == "AR"


@pytest.mark.parametrize("encoding", ["utf-8", "windows-1252"])
def test_a_message_copied_from_a_pdf_repeats_by_its_small_tilde(encoding):
    reader = configured("hl7", {"encoding": encoding})
    data = f"{MSH}\rPID|1||7~8\r".replace("~", "\u02dc").encode(encoding)
    assert list(reader.split([data * 2])) == [data, data]
    assert reader.parse(data).get_all_values("PID-3") == ["7", "8"]
    assert reader.parse(data).to_bytes() == data
    assert str(hl7.parse(reader.acknowledge(data, None).decode()).segment("MSA")) == "MSA|AA|C1"


def test_a_message_copied_from_markup_is_refused_for_that_cause():
    with pytest.raises(ParseError, match="still escaped for XML or HTML"):
        HL7.parse(CLEAN.replace("&", "&amp;").encode())


def test_text_around_a_batch_is_a_member_and_so_is_never_dropped():
    members = list(HL7.split([f"title\nBHS|^~\\&\rstray\r{CLEAN}BTS|1\rmore".encode()]))
    assert [member.strip() for member in members] == [
        *(b"title", b"stray", CLEAN.strip().encode(), b"more")
    ]


class TestCharacterSets:
    @pytest.mark.parametrize("label", ["8859/1", "8859-1", "iso-8859-1", "ISO8859-1", "ISO 8859/1"])
    def test_a_label_is_known_however_it_is_spelt(self, label):
        data = f"{MSH}||||||{label}\rPID|1||||Søren\r".encode("latin-1")
        assert HL7.parse(data).get_value("PID-5") == "Søren"

    def test_the_option_outranks_a_wrong_label(self):
        data = f"{MSH}||||||UNICODE UTF-8\rPID|1||||Søren\r".encode("cp1252")
        message = configured("hl7", {"encoding": "windows-1252"}).parse(data)
        assert (message.get_value("PID-5"), message.to_bytes()) == ("Søren", data)

    def test_bytes_that_do_not_decode_pass_through_but_cannot_be_read(self):
        message = HL7.parse(f"{MSH}\rPID|1||||Søren^Jo\r".encode("latin-1"))
        message.set_value("PID-5.2", "Al")
        assert message.to_bytes().endswith(b"S\xf8ren^Al\r")
        with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
            message.get_value("PID-5.1")

    def test_a_character_that_the_outgoing_set_lacks_is_an_error(self):
        message = HL7.parse(f"{MSH}||||||8859/1\rPID|1\r".encode())
        message.set_value("PID-5", "Wróbel Łukasz")
        with pytest.raises(NodeError, match="cannot be written in iso8859-1"):
            message.to_bytes()

    def test_going_out_in_another_set_corrects_the_label(self):
        message = HL7.parse(f"{MSH}||||||8859/1\rPID|1||||Søren\r".encode("latin-1"))
        assert message.to_bytes("utf-8") == f"{MSH}||||||UNICODE UTF-8\rPID|1||||Søren\r".encode()

    def test_a_second_byte_that_equals_a_delimiter_is_not_one(self):
        data = f"{MSH}||||||BIG-5\rPID|1||||許功^四\r".encode("big5")
        assert b"\\" in data.partition(b"PID")[2]
        assert HL7.parse(data).get_all_values("PID-5.1") == ["許功"]

    def test_utf16_is_named_and_read_once_the_option_says_so(self):
        data = (CLEAN * 2).encode("utf-16")
        with pytest.raises(ParseError, match="UTF-16"):
            HL7.parse(data)
        wide = configured("hl7", {"encoding": "utf-16"})
        assert [wide.parse(member).to_text() for member in wide.split([data])] == [CLEAN, CLEAN]

    def test_hexadecimal_escapes_are_in_the_messages_set(self):
        assert parse("NTE|1||caf\\XC3A9\\").get_value("NTE-3") == "café"


class TestEdits:
    def test_a_read_never_falls_through_to_another_repetition_than_a_set_would_change(self):
        assert parse("PID|1||7~8^^^STATE").get_value("PID-3.4") == ""

    @given(
        path=st.sampled_from(["PID-3", "PID-3[2]", "PID-3[2].2", "PID-3.1.2", "PID-4"]),
        node=AWKWARD_TEXT | st.sampled_from(["a\nOBX|9", "a\n", "a\nPV1", "a\nZZZ"]),
    )
    def test_a_node_never_spills_out(self, path, node):
        message = parse("PID|1||a&b^c~d^e|f", "OBX|1")
        message.set_node(path, node)
        again = HL7.parse(message.to_bytes())
        assert again.to_text() == message.to_text()
        assert [again.get_count(each) for each in ("OBX", "PID-3", "PID-4", "PID-5")] == [
            1,
            2,
            1,
            0,
        ]

    def test_a_new_segment_leaves_notes_and_groups_with_their_owners(self):
        message = parse("OBR|1", "OBX|1", "NTE|1", "SPM|1")
        message.set_value("OBX[2]-1", "2")
        message.set_value("OBR[2]/OBX-1", "3")
        assert body(message) == ["OBR|1", "OBX|1", "NTE|1", "OBX|2", "SPM|1", "OBR", "OBX|3"]

    @pytest.mark.parametrize(
        "path", ["OBR/OBX[@1!=1]-2", "ZZZ-1[@1*=x]", "OBX[99999]-1", "MSH-2", "MSH[2]-3", "PID"]
    )
    def test_a_refused_edit_changes_nothing(self, path):
        message = parse("PID|1")
        with pytest.raises(NodeError):
            message.set_value(path, "x")
        assert body(message) == ["PID|1"]

    @given(st.lists(st.tuples(st.booleans(), st.sampled_from(["OBX", "NTE"]), st.integers(0, 30))))
    def test_inserts_and_removals_agree_with_a_plain_list(self, edits):
        model = [f"OBX|{n}" for n in range(12)]
        message = parse(*model)
        for serial, (removing, tag, chosen) in enumerate(edits):
            if not model:
                break
            at = chosen % len(model)
            rank = sum(line[:3] == model[at][:3] for line in model[: at + 1])
            path = f"{model[at][:3]}[{rank}]"
            if removing:
                message.remove(path, every=False)
                del model[at]
            else:
                message.insert(path, f"{tag}|n{serial}", after=True)
                model.insert(at + 1, f"{tag}|n{serial}")
            assert message.get_all_nodes(tag) == [line for line in model if line[:3] == tag]
        assert body(message) == model

    def test_a_path_error_gives_the_column(self):
        with pytest.raises(PathError, match="column 8: the path needs a position"):
            HL7.check_path("OBX[2]-x")


class TestAcknowledgements:
    def test_an_ack_turns_the_addresses_round_and_names_the_message(self):
        ack = hl7.parse(HL7.acknowledge(CLEAN.encode(), None).decode())
        header = [str(ack.segment("MSH")[n]) for n in (3, 4, 5, 6, 9, 11, 12)]
        assert header == ["ENGINE", "MAIN", "LAB", "NORTH", "ACK^R01^ACK", "P", "2.5.1"]
        assert str(ack.segment("MSA")) == "MSA|AA|C1"

    def test_an_ack_uses_the_senders_delimiters(self):
        ack = HL7.acknowledge(b"MSH^~|\\&^A^B^C^D^2026^^ADT~A24^77^T^2.3\r", None)
        assert ack.startswith(b"MSH^~|\\&^C^D^A^B^")
        assert ack.endswith(b"^T^2.3\rMSA^AA^77\r")

    def test_what_is_not_hl7_gets_a_rejection_that_is(self):
        refusal = ParseError("no MSH | here", data="SECRET")
        reply = HL7.acknowledge(b"\xff\x00SECRET", refusal).decode()
        assert acks.read_ack(reply) == acks.Ack("AR", "", "100")
        assert hl7.parse(reply)["MSA.F3"] == "no MSH | here"
        assert "SECRET" not in reply

    @pytest.mark.parametrize(
        ("accept_type", "refusal", "code"),
        [
            ("", None, None),
            ("NE", None, None),
            ("AL", None, "CA"),
            ("ER", QuaylineError("x"), "CE"),
        ],
    )
    def test_an_ack_gets_only_the_commit_ack_that_it_asks_for(self, accept_type, refusal, code):
        data = f"MSH|^~\\&|||||||ACK|9|P|2.5.1|||{accept_type}\rMSA|AA|1\r".encode()
        answer = acks.read_ack(HL7.acknowledge(data, refusal).decode())
        assert (answer and answer.code) == code


PIECES = [
    b"MSH|^~\\&|",
    b"\rMSH|",
    b"\r",
    b"\n",
    b" ",
    b"\x0b",
    b"\x1c",
    b"\rBTS",
    b"\rPID|1",
    b"|",
]


@settings(max_examples=500)
@given(st.lists(st.sampled_from([*PIECES, b"\rZZ1|\xff", b"|" * 15 + b"ISO IR87", b"\x1b$B"])))
def test_a_frame_that_looks_plain_is_one_message_that_parses(pieces):
    frame = b"MSH|^~\\&|" + b"".join(pieces)
    if configured("hl7").is_plain(frame):
        plain, padded = (HL7.parse(padding + frame).segments for padding in (b"", b"\x0b"))
        assert (plain.all, plain.tags) == (padded.all, padded.tags)
        assert list(configured("hl7").split([frame])) == [frame]


@pytest.mark.parametrize("label", CHARACTER_SETS)
def test_ascii_is_read_and_written_as_the_declared_set_would(label):
    characters = "".join(map(chr, range(128))).replace("\x1b", "")
    text = f"{MSH}||||||{label}\rNTE|{characters}"
    data = text.encode(CHARACTER_SETS[label])
    assert (HL7.encode(text), HL7.decode(data)) == (data, text)


@settings(max_examples=300)
@given(
    st.text(st.sampled_from("ab|||^^~&\\Fé"), max_size=12),
    st.sampled_from(["OBX-1", "OBX[2]-2", "OBX-2.2", "OBX[2]-1.2.2", "OBX[3]-1", "OBX-3.1"]),
    st.sampled_from(["", "x", "^&"]),
)
def test_the_short_way_to_a_field_agrees_with_naming_its_first_repetition(fields, path, node):
    data = f"MSH|^~\\&|\rOBX|{fields}\rOBX|{fields[::-1]}\r".encode()
    short, general = configured("hl7").parse(data), configured("hl7").parse(data)
    spelled_out = re.sub(r"-\d", r"\g<0>[1]", path)
    assert short.get_value(path) == general.get_value(spelled_out)
    short.set_node(path, node)
    general.set_node(spelled_out, node)
    assert short.to_bytes() == general.to_bytes()


@pytest.mark.parametrize(
    ("error", "field"),
    [
        ("ERR||OBX^1^11|101", "OBX-11"),
        ("ERR|PID^^3^101", "PID-3"),
        ("ERR||ANN^1^11|101", None),
        ("ERR||PID^1^1980|101", None),
    ],
)
def test_a_rejection_names_its_field_only_if_that_cannot_be_a_patients_data(error, field):
    assert acks.read_ack(f"MSH|^~\\&\rMSA|AE|1\r{error}\r").error_field == field
