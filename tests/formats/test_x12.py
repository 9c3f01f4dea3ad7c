import codecs
import io
import re
from collections import Counter

import pytest
import pyx12.params
import pyx12.x12file
import pyx12.x12n_document
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import LimitError, NodeError, ParseError, QuaylineError
from quayline.formats.x12 import X12
from quayline.limits import Limits
from tests.support.formats import configured
from tests.support.shared import corpus

READER = X12()
BY_SET = configured("x12", {"splitBy": "transaction"})
ISA = (
    "ISA*00*          *00*          *ZZ*ELMFIELD       *ZZ*PAYERONE       "
    "*260314*0915*^*00501*000000417*0*T*:~"
)
GS = "GS*HC*ELMFIELD*PAYERONE*20260314*0915*17*X*005010X222A1~"
CLAIM = "NM1*IL*1*QUILLON*MARTA~CLM*V2291*120***11:B:1~"


def transaction(number, body=CLAIM):
    return f"ST*837*{number:04}*005010X222A1~{body}SE*{body.count('~') + 2}*{number:04}~"


def interchange(*sets):
    return f"{ISA}{GS}{''.join(sets)}GE*{len(sets)}*17~IEA*1*000000417~"


def wrapped(text, width, line_break="\r\n"):
    return line_break.join(text[at : at + width] for at in range(0, len(text), width))


def split(reader, text, size=1 << 20):
    data = text.encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    return [member.decode() for member in reader.split(chunks)]


def read_by_pyx12(text):
    """Its segments, and the envelope faults that pyx12 finds as (level, code)."""
    reader = pyx12.x12file.X12Reader(io.StringIO(text, newline=""))
    segments = list(reader)
    reader.cleanup()
    return segments, {error[:2] for error in reader.pop_errors() if error[0] != "seg"}


CLEAN = interchange(transaction(1))
OLD = CLEAN.replace("^*00501", "U*00401").replace("*X*005010X222A1", "*X*004010X098A1")
OLD = OLD.replace("*005010X222A1", "")
SAVED = [
    CLEAN.replace("~", "~\n"),
    CLEAN.replace("~", "~\r\n"),
    CLEAN.replace("~", "~ \r\n\r\n    "),
    CLEAN.replace("~", "~~", 2),
    CLEAN.replace("~", "\n"),
    CLEAN.replace("~", "\r\n\r\n"),
    CLEAN.replace("~", "\r\n", 1).replace("~", "\n"),
    CLEAN.replace("~", "…\n"),
    CLEAN.replace("~", "\x1c").replace("*", "\x1d"),
    CLEAN.replace("QUILLON", "QUIL\nLON").replace("~GE", "~\nGE"),
    re.sub(" +", "", CLEAN),
    CLEAN.removesuffix("~"),
    f"\r\n\r\n{CLEAN}\r\n\r\n",
    *(wrapped(CLEAN, width) for width in (1, 2, 80, 104, 105, 106)),
]


@pytest.mark.parametrize("path", corpus("x12"))
def test_public_files_are_written_back_byte_for_byte(path):
    data = path.read_bytes()
    assert READER.parse(data).to_bytes() == data.removeprefix(codecs.BOM_UTF8)
    assert b"".join(READER.split([data])) == data


@pytest.mark.parametrize("path", corpus("x12"))
def test_public_files_have_the_values_that_pyx12_reads(path):
    text = path.read_bytes().decode("utf-8-sig")
    ours = READER.parse(path.read_bytes())
    # pyx12 takes a wrapped line's break for data, and refuses versions but 00401 and 00501.
    if "\n" in text[:100]:
        text = text.replace("\n", "")
    segments, _ = read_by_pyx12(text.replace("*00400*", "*00401*"))
    seen = Counter()
    for segment in segments:
        tag = segment.get_seg_id()
        seen[tag] += 1
        for number in range(1, len(segment) + 1):
            node_path, theirs = f"{tag}[{seen[tag]}]-{number}", segment.get(f"{number:02}")
            if tag == "BIN" and number == 2:
                # It knows nothing of binary data, whose length the standard gives in BIN01.
                assert len(ours.get_value(node_path)) == int(segment.get_value("01"))
            elif tag == "ISA" and number != 12:
                assert ours.get_value(node_path) == segment.get_value(f"{number:02}")
            elif tag not in ("ISA", "BIN"):
                components = [each.get_value() for each in theirs.elements]
                # Nor does it part repetitions.
                repetitions = ours.get_all_values(node_path)
                assert text[82].join(repetitions) == text[104].join(components), node_path
                for position, value in enumerate(components if len(repetitions) == 1 else [], 1):
                    assert ours.get_value(f"{node_path}.{position}") == value
    assert {tag: ours.get_count(tag) for tag in seen} == seen
    assert len(seen) >= 3


@pytest.mark.parametrize("path", corpus("x12/invalid"))
def test_invalid_public_files_parse_unless_a_binary_length_is_false(path):
    data = path.read_bytes()
    assert list(READER.split([data])) == [data]
    if b"BIN*" in data:
        with pytest.raises(ParseError, match=r"segment \d+: the binary data is not as long"):
            READER.parse(data)
    else:
        assert READER.parse(data).to_bytes() == data


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_as_people_save_it_reads_as_the_clean_one_and_keeps_its_bytes(saved):
    message = READER.parse(saved.encode())
    paths = ("ISA-13", "ISA-16", "NM1-3", "CLM-5.3", "IEA-2")
    assert [message.get_value(each) for each in paths] == [
        *("000000417", ":", "QUILLON", "1", "000000417")
    ]
    assert message.to_text() == saved
    for reader in (READER, BY_SET):
        members = split(reader, f"{saved}\n{CLEAN}{saved}", 5)
        values = [reader.parse_text(each).get_all_values("NM1-3") for each in members]
        assert values == [["QUILLON"]] * 3


def test_what_a_transport_leaves_behind_is_dropped():
    for text in (CLEAN, CLEAN.removesuffix("~")):
        assert READER.parse(f"\ufeff\x0b{text}\x1c\r\x1a".encode()).to_text() == text


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("", "segment 1: the message is empty"),
        (GS, "segment 1: the message does not start with ISA"),
        (CLEAN.replace("*T*", "*"), "segment 1: the header does not declare sound delimiters"),
        (CLEAN.replace(":~", "~").replace("~", "~\n"), "segment 1: the header does not declare"),
        (CLEAN.replace("~", "~\n").replace(":~", ":"), "segment 1: the header does not declare"),
        (CLEAN[: CLEAN.index("20***")], "segment 5: the last segment has no terminator"),
        (CLEAN.replace("MARTA", "MAR~TA LEE"), "segment 5: this text does not start with"),
        (CLEAN + CLEAN.replace("*", "|"), "segment 9: this header does not declare the same"),
        (CLEAN + CLEAN.replace(":", ">"), "segment 9: this header does not declare the same"),
    ],
)
def test_what_is_ambiguous_is_an_error_that_names_cause_and_place(text, problem):
    with pytest.raises(ParseError, match=problem):
        READER.parse_text(text)


def test_elements_repeat_only_from_version_4020():
    body = interchange(transaction(1, "EB*1**30^35~"))
    assert READER.parse_text(body).get_all_values("EB-3") == ["30", "35"]
    assert READER.parse_text(body.replace("00501*", "00401*")).get_all_values("EB-3") == ["30^35"]


class TestEdits:
    @pytest.mark.parametrize("character", "*:^~\n")
    def test_a_delimiter_in_a_value_is_an_error(self, character):
        message = READER.parse_text(CLEAN)
        for path in ("NM1-3", "DMG-2", "ISA-6"):
            with pytest.raises(NodeError) as caught:
                message.set_value(path, f"SECRET{character}")
            assert "SECRET" not in str(caught.value)
        with pytest.raises(NodeError):
            READER.escape(character, f"{ISA}NM1*")
        assert message.to_text() == CLEAN

    def test_a_template_refuses_its_own_delimiters(self):
        assert READER.escape("A*B", ISA.replace("*", "|")) == "A*B"
        for before in (ISA.replace("*", "|"), "ISA|00|"):
            with pytest.raises(NodeError):
                READER.escape("A|B", before)

    def test_isa_keeps_its_widths(self):
        message = READER.parse_text(CLEAN)
        message.set_value("ISA-6", "ELM")
        message.set_value("ISA-13", "5")
        message.remove("ISA-8", every=False)
        expected = ISA.replace("ELMFIELD", "ELM     ").replace("417", "005")
        assert message.get_node("ISA") + "~" == expected.replace("PAYERONE", " " * 8)

    @pytest.mark.parametrize(
        ("path", "node"),
        [
            *(("ISA-6", "X" * 16), ("ISA-11", "!"), ("ISA-12", "00401"), ("ISA-16", ">")),
            *(("ISA-17", "1"), ("ISA", "ISA*00"), ("ST[2]-1", "837"), ("CLM", "CLM*1~LX*1")),
            *(("BIN-1", "3"), ("BIN", "BIN*9*abc"), ("BIN-2.1", "a")),
        ],
    )
    def test_an_edit_that_would_break_the_syntax_changes_nothing(self, path, node):
        message = READER.parse_text(CLEAN)
        with pytest.raises(NodeError):
            message.set_node(path, node)
        assert message.to_text() == CLEAN

    @pytest.mark.parametrize(
        "style",
        [
            lambda text: text.replace("~", "~\r\n"),
            lambda text: text.replace("~", "\n"),
            lambda text: text.removesuffix("~") + "\r\n",
            lambda text: wrapped(text, 80) + "\r\n",
        ],
    )
    def test_an_edited_file_keeps_its_style(self, style):
        message = READER.parse_text(style(CLEAN))
        message.set_value("NM1-3", "OKAFOR-QUILLON")
        message.add_child("/", "LX*1")
        body = CLAIM.replace("QUILLON", "OKAFOR-QUILLON") + "LX*1~"
        assert message.to_text() == style(interchange(transaction(1, body)))

    @given(st.lists(st.tuples(st.booleans(), st.integers(1, 3)), max_size=12))
    def test_true_counts_stay_true(self, edits):
        message = READER.parse_text(interchange(*map(transaction, (1, 2, 3))))
        for adding, number in edits:
            if adding:
                message.insert(f"ST[{number}]/CLM", "LX*1~", after=True)
            else:
                message.remove(f"ST[{number}]/LX", every=False)
        expected = 4 + message.get_count("ST[2]/LX")
        assert message.copy().get_value("ST[2]/SE-1") == str(expected)
        assert read_by_pyx12(message.to_text())[1] == set()

    def test_a_false_count_is_not_covered_up(self):
        message = READER.parse_text(CLEAN.replace("SE*4", "SE*9"))
        message.add_child("/", "LX*1")
        assert message.get_value("SE-1") == "9"

    def test_a_new_segment_stays_inside_its_transaction_set(self):
        two_groups = CLEAN.replace("IEA*1", f"{GS}{transaction(2)}GE*1*17~IEA*2")
        message = READER.parse_text(two_groups)
        message.set_value("ST[1]/LX-1", "1")
        assert "11:B:1~LX*1~SE*5*0001~GE" in message.to_text()

    def test_a_new_interchange_is_sound(self):
        message = READER.create()
        message.set_value("NM1-3", "QUILLON")
        assert read_by_pyx12(message.to_text())[1] == set()


class TestBinaryData:
    @given(st.binary(max_size=30) | st.sampled_from([CLEAN.encode(), "é~\r\n".encode()]))
    def test_it_may_hold_any_bytes(self, payload):
        segments = b"BIN*%d*%b~BDS*NOF*%d*%b~" % ((len(payload), payload) * 2)
        data = CLEAN.encode().replace(b"CLM", segments + b"CLM")
        for reader in (READER, BY_SET):
            assert list(reader.split([data * 2])) == [data, data]
        message = READER.parse(data)
        message.set_value("CLM-1", "X")
        assert message.to_bytes() == b"X".join(data.rsplit(b"V2291", 1))

    def test_setting_it_sets_its_length_in_bytes(self):
        message = READER.parse_text(CLEAN)
        message.set_value("BDS-3", "é~*")
        message.set_value("BDS-1", "NOF")
        assert READER.parse(message.to_bytes()).get_node("BDS") == "BDS*NOF*4*é~*"
        with pytest.raises(NodeError, match="would change in another character set"):
            message.to_bytes("latin-1")

    def test_a_wrapped_lines_break_is_not_part_of_it(self):
        text = wrapped(interchange(transaction(1, f"BIN*200*{'QUJD' * 50}~")), 80)
        message = READER.parse_text(text)
        assert (message.get_value("BIN-2"), message.to_text()) == ("QUJD" * 50, text)


class TestSplitting:
    def test_each_transaction_set_gets_a_sound_envelope(self):
        text = interchange(*map(transaction, (1, 2))).replace("~", "~\n")
        expected = [interchange(transaction(n)).replace("~", "~\n") for n in (1, 2)]
        assert split(BY_SET, text) == expected

    @pytest.mark.parametrize("path", corpus("x12"))
    def test_no_transaction_set_of_a_public_file_is_lost(self, path):
        whole = READER.parse(path.read_bytes())
        members = [READER.parse(each) for each in BY_SET.split([path.read_bytes()])]
        found = [each.get_all_values("ST-2") for each in members]
        assert found == ([[each] for each in whole.get_all_values("ST-2")] or [[]])

    def test_the_size_limit_is_for_each_member(self):
        text = interchange(*map(transaction, range(1, 200)))
        limits = Limits(message_bytes=1024)
        assert len(split(configured("x12", {"splitBy": "transaction"}, limits), text, 99)) == 199
        with pytest.raises(LimitError):
            split(X12(limits=limits), text, 99)

    @pytest.mark.parametrize("reader", [READER, BY_SET])
    def test_stray_text_is_a_member(self, reader):
        members = split(reader, f"title\n{CLEAN}between{CLEAN}end")
        assert members == ["title\n", CLEAN, "between", CLEAN, "end"]

    def test_what_lies_between_transaction_sets_is_a_member(self):
        ta1 = "TA1*000000001*260314*0915*A*000~"
        members = split(BY_SET, CLEAN.replace("GS", f"{ta1}GS").replace("GE", "REF*1~GE"))
        assert members == [
            f"{ISA}{ta1}IEA*0*000000417~",
            CLEAN,
            f"{ISA}{GS}REF*1~GE*0*17~IEA*1*000000417~",
        ]

    @pytest.mark.parametrize("reader", [READER, BY_SET])
    @pytest.mark.parametrize("before", ["20***", "SE*"])
    def test_a_cut_off_interchange_is_neither_mended_nor_joined_to_the_next(self, reader, before):
        cut = CLEAN[: CLEAN.index(before)]
        assert split(reader, cut + CLEAN + cut) == [cut, CLEAN, cut]

    def test_utf16_is_read_once_the_option_says_so(self):
        wide = configured("x12", {"encoding": "utf-16"})
        members = wide.split([(CLEAN * 2).encode("utf-16")])
        assert [wide.parse(each).to_text() for each in members] == [CLEAN, CLEAN]


def answer(text, refusal=None, **options):
    """The answer's segments between its envelopes, once pyx12 has found it sound."""
    return checked(configured("x12", options).acknowledge(text.encode(), refusal))


def checked(reply):
    text = reply.decode()
    segments, faults = read_by_pyx12(text)
    assert faults == set()
    assert pyx12.x12n_document.x12n_document(pyx12.params.params(), io.StringIO(text), None, None)
    envelope = ("ISA", "GS", "SE", "GE", "IEA")
    return [each.format()[:-1] for each in segments if each.get_seg_id() not in envelope]


class TestAcknowledgements:
    TA1 = "TA1*000000417*260314*0915"

    def test_version_5010_gets_a_999_and_an_earlier_one_a_997(self):
        assert answer(CLEAN) == [
            *("ST*999*0001*005010X231A1", "AK1*HC*17*005010X222A1"),
            *("AK2*837*0001*005010X222A1", "IK5*A", "AK9*A*1*1*1"),
        ]
        assert answer(OLD) == ["ST*997*0001", "AK1*HC*17", "AK2*837*0001", "AK5*A", "AK9*A*1*1*1"]

    def test_the_option_chooses_another(self):
        assert answer(CLEAN, acknowledgement="TA1") == [f"{self.TA1}*A*000"]
        assert answer(OLD, acknowledgement=999)[0] == "ST*999*0001*005010X231A1"

    def test_a_ta1_is_added_when_the_sender_asks(self):
        assert answer(CLEAN.replace("*0*T*", "*1*T*"))[0] == f"{self.TA1}*A*000"

    def test_it_turns_the_addresses_round_in_the_senders_style(self):
        reply = READER.acknowledge(CLEAN.replace("*", "|").replace("~", "~\r\n").encode(), None)
        assert b"|ZZ|PAYERONE       |ZZ|ELMFIELD       |" in reply
        assert b"|0|T|:~\r\nGS|FA|PAYERONE|ELMFIELD|" in reply

    @pytest.mark.parametrize(
        ("old", "new", "level", "line"),
        [
            ("SE*4*", "SE*5*", "st", "IK5*E*4"),
            ("SE*4*0001", "SE*4*0002", "st", "IK5*E*3"),
            ("GE*1*", "GE*2*", "gs", "AK9*E*2*1*1*5"),
            ("GE*1*17", "GE*1*18", "gs", "AK9*E*1*1*1*4"),
            ("GE*1*", f"{transaction(1)}GE*2*", "st", "IK5*E*23"),
            ("IEA*1*", "IEA*2*", "isa", f"{TA1}*E*021"),
            ("IEA*1*000000417", "IEA*1*000000418", "isa", f"{TA1}*E*001"),
            ("IEA*1*000000417~", "", "isa", f"{TA1}*E*023"),
            ("GE*1*17~IEA*1*000000417~", "", "gs", "AK9*E*1*1*1*3"),
            ("SE*4*0001~GE*1*17~IEA*1*000000417~", "", "st", "IK5*E*2"),
        ],
    )
    def test_an_envelope_fault_gets_the_code_that_pyx12_gives_it(self, old, new, level, line):
        faulty = CLEAN.replace(old, new)
        assert (level, line.rpartition("*")[2]) in read_by_pyx12(faulty)[1]
        assert line in answer(faulty)

    @pytest.mark.parametrize(
        ("text", "refusal", "ending"),
        [
            (CLEAN, ParseError("x"), "*R*024"),
            (CLEAN[:200], ParseError("x"), "*R*023"),
            (CLEAN, QuaylineError("the disk is full"), "*R*000"),
            ("SECRET", ParseError("x"), "*R*022"),
        ],
    )
    def test_what_was_refused_gets_a_ta1_that_rejects_it(self, text, refusal, ending):
        (only,) = answer(text, refusal)
        assert only.endswith(ending)

    @pytest.mark.parametrize("kind", ["auto", "TA1"])
    def test_an_answer_is_not_answered(self, kind):
        reply = configured("x12", {"acknowledgement": kind}).acknowledge(CLEAN.encode(), None)
        assert READER.acknowledge(reply, None) == b""

    def test_sets_that_were_split_get_one_answer_that_says_which_was_refused(self):
        sets = transaction(1), transaction(2, "not a segment~"), transaction(3)
        batch = interchange(*sets).replace("GE*3", "GE*4").encode()
        lines = checked(BY_SET.join_acknowledgements(batch, []))
        assert [line for line in lines if line.startswith(("IK5", "AK9"))] == [
            *("IK5*A", "IK5*R*5", "IK5*A", "AK9*P*4*3*2*5")
        ]
