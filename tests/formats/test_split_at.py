"""One whole message for each match, which holds nothing of another patient."""

import io
import json

import pytest
import pyx12.errors
import pyx12.params
import pyx12.x12file
import pyx12.x12n_document
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from quayline.errors import NodeError
from tests.support.formats import configured
from tests.support.shared import corpus

ISA = (
    "ISA*00*          *00*          *ZZ*A              *ZZ*B              "
    "*260314*0915*^*00501*000000417*0*P*:~"
)
GS = "GS*HC*A*B*20260314*0915*17*X*005010X222A1~"
FALSE_COUNTS = {("st", "4"), ("gs", "5"), ("isa", "021")}
"""As pyx12 names them."""


def split(name, data, path, **options):
    reader = configured(name, options)
    return list(reader.parse(data if isinstance(data, bytes) else data.encode()).split_at(path))


def texts(name, data, path, **options):
    return [child.decode() for child in split(name, data, path, **options)]


def hl7(segments, path, event="ORU^R01"):
    """The children without their header. Spaces part the segments."""
    header = f"MSH|^~\\&|||||||{event}\r"
    children = texts("hl7", header + segments.replace(" ", "\r"), path)
    assert all(child.startswith(header) and child.endswith("\r") for child in children)
    return [" ".join(child.split()[1:]) for child in children]


def interchange(kind, segments):
    body = segments.split()
    inside = "".join(f"{segment}~" for segment in body)
    return f"{ISA}{GS}ST*{kind}*0001~{inside}SE*{len(body) + 2}*0001~GE*1*17~IEA*1*000000417~"


def check_x12(kind, segments, path, expected):
    children = texts("x12", interchange(kind, segments), path)
    assert children == [interchange(kind, each) for each in expected]


class TestHl7:
    RESULTS = (
        "SFT|s PID|a NTE|a PV1|a ORC|1 OBR|1 NTE|1 OBX|1 NTE|x OBX|2 SPM|1 OBX|3 ORC|2 OBR|2 OBX|4 "
        "PID|b OBR|3 OBX|5 ZXT|5 DSC|d"
    )
    FIRST = "SFT|s PID|a NTE|a PV1|a"

    @pytest.mark.parametrize("path", ["OBR", "PID/OBR"])
    def test_an_order_keeps_its_own_patient_orc_and_results(self, path):
        assert hl7(self.RESULTS, path) == [
            f"{self.FIRST} ORC|1 OBR|1 NTE|1 OBX|1 NTE|x OBX|2 SPM|1 OBX|3 DSC|d",
            f"{self.FIRST} ORC|2 OBR|2 OBX|4 DSC|d",
            "SFT|s PID|b OBR|3 OBX|5 ZXT|5 DSC|d",
        ]

    def test_a_result_keeps_its_notes_and_the_specimen(self):
        order = f"{self.FIRST} ORC|1 OBR|1 NTE|1"
        assert hl7(self.RESULTS, "OBX")[:3] == [
            f"{order} OBX|1 NTE|x SPM|1 DSC|d",
            f"{order} OBX|2 SPM|1 DSC|d",
            f"{order} SPM|1 OBX|3 DSC|d",
        ]

    def test_a_filter_leaves_out_the_groups_that_it_does_not_match(self):
        assert hl7(self.RESULTS, "PID[@1=b]") == ["SFT|s PID|b OBR|3 OBX|5 ZXT|5 DSC|d"]
        assert hl7(self.RESULTS, "OBX[@1=4]") == [f"{self.FIRST} ORC|2 OBR|2 OBX|4 DSC|d"]
        assert hl7(self.RESULTS, "OBX[@1=9]") == []

    @pytest.mark.parametrize(
        ("event", "segments", "path", "expected"),
        [
            ("ORU^R01", "ORC||7 OBR|1|7 OBR|2|8", "OBR", ["ORC||7 OBR|1|7", "OBR|2|8"]),
            ("ORU^R01", "ORC||7 OBR|1|7 OBR|2|7", "OBR", ["ORC||7 OBR|1|7", "ORC||7 OBR|2|7"]),
            ("ORU^R01", "ORC|1 OBR|1 OBR|2 ORC|2", "ORC", ["ORC|1 OBR|1 OBR|2", "ORC|2"]),
            ("ORU^R01", "PID|a OBX|w OBR|1 OBX|1", "OBR", ["PID|a OBX|w OBR|1 OBX|1"]),
            ("ORU^R01", "PID|a OBX|w OBR|1 OBX|1", "OBX", ["PID|a OBX|w", "PID|a OBR|1 OBX|1"]),
            (
                "OUL^R22",
                "SPM|1 SAC|1 OBR|1 ORC|1 OBX|1 OBR|2 ORC|2 SPM|2 OBR|3",
                "OBR",
                ["SPM|1 SAC|1 OBR|1 ORC|1 OBX|1", "SPM|1 SAC|1 OBR|2 ORC|2", "SPM|2 OBR|3"],
            ),
            (
                "ORM^O01",
                "PID|a IN1|1 IN2|1 IN1|2 GT1|g ORC|1",
                "IN1",
                ["PID|a IN1|1 IN2|1 GT1|g ORC|1", "PID|a IN1|2 GT1|g ORC|1"],
            ),
            (
                "DFT^P03",
                "PID|a FT1|1 PR1|1 FT1|2 DG1|d IN1|i",
                "FT1",
                ["PID|a FT1|1 PR1|1 DG1|d IN1|i", "PID|a FT1|2 DG1|d IN1|i"],
            ),
            ("DFT^P03", "FT1|1 DG1|1 FT1|2 DG1|2", "FT1", ["FT1|1 DG1|1", "FT1|2 DG1|2"]),
            (
                "VXU^V04",
                "ORC|1 RXA|1 RXR|1 OBX|1 ORC|2 RXA|2",
                "RXA",
                ["ORC|1 RXA|1 RXR|1 OBX|1", "ORC|2 RXA|2"],
            ),
            ("ADR^A19", "EVN|a PID|a EVN|b PID|b", "PID", ["EVN|a PID|a", "EVN|b PID|b"]),
            ("ZZZ^Z01", "ZHD|a PID|a ZHD|b PID|b", "PID", ["ZHD|a PID|a", "ZHD|b PID|b"]),
            ("ADT^A40", "EVN|e PID|a MRG|a PID|b", "PID", ["EVN|e PID|a MRG|a", "EVN|e PID|b"]),
            (
                "ADT^A01",
                "PID|a NK1|1 NK1|2 PV1|v",
                "NK1",
                ["PID|a NK1|1 PV1|v", "PID|a NK1|2 PV1|v"],
            ),
            (
                "ADT^A01",
                "IN1|1 IN1|2 ZXT|1 ZXT|2",
                "ZXT",
                ["IN1|1 IN1|2 ZXT|1", "IN1|1 IN1|2 ZXT|2"],
            ),
            ("MFN^M02", "MFI|m MFE|1 STF|1 MFE|2", "MFE", ["MFI|m MFE|1 STF|1", "MFI|m MFE|2"]),
        ],
    )
    def test_groups_nest_as_the_type_of_message_has_them(self, event, segments, path, expected):
        assert hl7(segments, path, event) == expected

    @given(st.lists(st.lists(st.integers(0, 3), max_size=3), max_size=4))
    def test_each_result_comes_out_once_under_its_own_order_and_patient(self, patients):
        segments, expected = [], []
        for who, orders in enumerate(patients):
            segments.append(patient := f"PID|{who} PV1|{who}")
            for number, results in enumerate(orders):
                segments.append(order := f"ORC|{who}.{number} OBR|{who}.{number}")
                for result in (f"OBX|{who}.{number}.{at} NTE|{at}" for at in range(results)):
                    segments.append(result)
                    expected.append(f"{patient} {order} {result}")
        assert hl7(" ".join(segments), "OBX") == expected

    @pytest.mark.parametrize("path", [None, "MSH", "PID"])
    def test_a_batch_gives_its_members_in_their_own_character_set(self, path):
        members = [b"MSH|^~\\&" + b"|" * 16 + b"8859/1\rPID|\xe9\r", b"MSH|^~\\&\rPID|\xc3\xa9\r"]
        assert split("hl7", b"BHS|^~\\&\r" + b"".join(members) + b"BTS|2\r", path) == members

    def test_a_field_is_no_place_to_split(self):
        with pytest.raises(NodeError, match="segments, not fields"):
            hl7("PID|a", "PID-3")


def test_an_astm_order_keeps_its_patient_and_is_numbered_from_one():
    records = "H|\\^& P|1|a C|1|a O|1|x R|1|x C|1|x O|2|y R|1|y P|2|b O|1|z L|1|N"
    children = texts("astm", records.replace(" ", "\r\n") + "\r\n", "O")
    assert [child.replace("\r\n", " ") for child in children] == [
        "H|\\^& P|1|a C|1|a O|1|x R|1|x C|1|x L|1|N ",
        "H|\\^& P|1|a C|1|a O|1|y R|1|y L|1|N ",
        "H|\\^& P|1|b O|1|z L|1|N ",
    ]


def faults_by_pyx12(text):
    reader = pyx12.x12file.X12Reader(io.StringIO(text.replace("*00400*", "*00401*"), newline=""))
    list(reader)
    reader.cleanup()
    return {error[:2] for error in reader.pop_errors()}


def meets_its_guide(text):
    try:
        return pyx12.x12n_document.x12n_document(
            pyx12.params.params(), io.StringIO(text), None, None
        )
    except (pyx12.errors.EngineError, pyx12.errors.X12Error):
        return False  # it has no map for this guide


class TestX12:
    CLAIMS = (
        "BHT*b HL*1**20*1 NM1*85 HL*2*1*22*1 NM1*IL*a CLM*1 LX*1 LX*2 "
        "HL*3*2*23*0 NM1*QC*b CLM*2 SBR*S NM1*IL*other LX*1 HL*4*1*22*0 NM1*IL*c CLM*3"
    )
    TOP = "BHT*b HL*1**20*1 NM1*85"

    def test_a_claim_keeps_only_its_own_levels(self):
        expected = [
            f"{self.TOP} HL*2*1*22*0 NM1*IL*a CLM*1 LX*1 LX*2",
            f"{self.TOP} HL*2*1*22*1 NM1*IL*a HL*3*2*23*0 NM1*QC*b CLM*2 SBR*S NM1*IL*other LX*1",
            f"{self.TOP} HL*2*1*22*0 NM1*IL*c CLM*3",
        ]
        check_x12(837, self.CLAIMS, "CLM", expected)
        check_x12(837, self.CLAIMS, "HL[@3=23]", expected[1:2])
        check_x12(837, self.CLAIMS, "NM1[@2=c]", expected[2:])

    def test_a_service_line_becomes_the_first(self):
        check_x12(837, self.CLAIMS, "LX[2]", [f"{self.TOP} HL*2*1*22*0 NM1*IL*a CLM*1 LX*1"])

    def test_a_level_belongs_to_the_parent_that_it_names(self):
        segments = "HL*1**20 HL*2*1*22 NM1*a HL*3*1*22 NM1*b HL*4*2*23 CLM*1"
        check_x12(837, segments, "CLM", ["HL*1**20 HL*2*1*22 NM1*a HL*3*2*23 CLM*1"])

    def test_a_payment_leaves_the_providers_adjustments_behind(self):
        segments = "BPR*I N1*PR LX*1 TS3*t CLP*1 SVC*1 CLP*2 LX*2 CLP*3 PLB*p"
        claims = ["LX*1 TS3*t CLP*1 SVC*1", "LX*1 TS3*t CLP*2", "LX*2 CLP*3"]
        check_x12(835, segments, "CLP", [f"BPR*I N1*PR {claim}" for claim in claims])
        check_x12(835, segments, "PLB", ["BPR*I N1*PR PLB*p"])

    def test_a_member_keeps_coverage_and_categories(self):
        first = "INS*Y NM1*a HD*1 HD*2 LS*2700 LX*1 LE*2700"
        check_x12(834, f"BGN*0 {first} INS*N", "INS", [f"BGN*0 {first}", "BGN*0 INS*N"])
        check_x12(834, first, "HD[1]", [first.replace(" HD*2", "")])

    def test_an_unknown_set_has_loops_that_run_to_the_next_namesake(self):
        check_x12(
            846,
            "BIA*0 LIN*1 QTY*1 LIN*2 CTT*2",
            "LIN",
            ["BIA*0 LIN*1 QTY*1 CTT*1", "BIA*0 LIN*2 CTT*1"],
        )

    @pytest.mark.parametrize(
        ("kind", "segments", "path", "cause"),
        [
            (837, "HL*1**20 HL*2*9*22 CLM*1", "CLM", "names no HL"),
            (837, "HL*1**20 HL*2**23 CLM*1", "CLM", "names no HL"),
            (837, "SE*2*0001 GE*1*17 IEA*1*1 ST*837 CLM*1", "CLM", "outside every message"),
            (837, "CLM*1 REF*1 REF*2", "REF", "starts no loop"),
            (837, "SE*2*0001 CLM*1", "CLM", "outside every message"),
            (148, "NM1*QC*a LX*1 NM1*QC*b LX*2", "LX", "wrong party"),
        ],
    )
    def test_what_is_ambiguous_is_refused(self, kind, segments, path, cause):
        with pytest.raises(NodeError, match=cause):
            split("x12", interchange(kind, segments), path)

    @pytest.mark.parametrize("path", [None, "ST", "CLM"])
    def test_each_set_gets_an_envelope_of_its_own(self, path):
        second = "ST*837*0001~CLM*2~SE*3*0001~GE*2"
        both = interchange(837, "CLM*1").replace("GE*1", second)
        assert texts("x12", both, path) == [interchange(837, "CLM*1"), interchange(837, "CLM*2")]

    @given(st.lists(st.lists(st.integers(0, 2), min_size=1, max_size=3), max_size=4))
    def test_each_claim_comes_out_once_with_its_own_people(self, families):
        segments, expected, level = ["HL*1**20*1"], [], 1
        for claim_counts in families:
            subscriber = level + 1
            for claims in claim_counts:
                level += 1
                place = "1*22*1" if level == subscriber else f"{subscriber}*23*0"
                segments.append(f"HL*{level}*{place} NM1*{level}")
                for claim in (f"{level}.{at}" for at in range(claims)):
                    segments.append(f"CLM*{claim} LX*1")
                    expected.append((sorted({subscriber, level}), [claim]))
        children = texts("x12", interchange(837, " ".join(segments)), "CLM")
        messages = map(configured("x12").parse_text, children)
        found = [
            ([*map(int, m.get_all_values("NM1-1"))], m.get_all_values("CLM-1")) for m in messages
        ]
        assert found == expected
        assert not any(map(faults_by_pyx12, children))

    @pytest.mark.parametrize("file", corpus("x12"))
    def test_pyx12_accepts_the_children_of_public_files(self, file):
        message = configured("x12").parse(file.read_bytes())
        # pyx12 reads neither binary data nor a terminator that is not ASCII.
        is_readable = not message.get_count("BIN") and message.syntax.terminator.isascii()
        text = message.to_text()
        text = text.replace("\n", "") if "\n" in text[:100] else text  # nor wrapped lines
        was_valid = is_readable and meets_its_guide(text)
        inherited = faults_by_pyx12(text) - FALSE_COUNTS if is_readable else None
        for path in ("ST", "CLM", "CLP", "INS", "SV1", "SVC", "EB", "IT1"):
            children = [child.decode() for child in message.split_at(path)]
            assert len(children) == message.get_count(path)
            for child, node in zip(children, message.get_all_nodes(path), strict=True):
                assert message.format.parse_text(child).get_all_nodes(path) == [node]
                assert not is_readable or faults_by_pyx12(child) <= inherited
                assert not was_valid or meets_its_guide(child)


class TestEdifact:
    START = b"UNA:+.? 'UNB+UNOC:3+A+B+260314:0915+9'"

    def test_a_line_keeps_the_heading_and_the_summary(self):
        heading = self.START + b"UNH+1+ORDERS:D'NAD+BY+Ren\xe9?'s'"
        whole = heading + b"LIN+1'QTY+1'LIN+2'UNS+S'CNT+2:2'UNT+8+1'UNZ+1+9'"
        assert split("edifact", whole, "LIN") == [
            heading + b"LIN+1'QTY+1'UNS+S'CNT+2:1'UNT+7+1'UNZ+1+9'",
            heading + b"LIN+2'UNS+S'CNT+2:1'UNT+6+1'UNZ+1+9'",
        ]

    @pytest.mark.parametrize("path", [None, "UNH"])
    def test_each_message_gets_an_envelope_of_its_own(self, path):
        messages = [b"UNH+1'BGM+1'UNT+3+1'", b"UNH+2'UNT+2+2'"]
        children = split("edifact", self.START + b"".join(messages) + b"UNZ+2+9'", path)
        assert children == [self.START + each + b"UNZ+1+9'" for each in messages]


@pytest.mark.parametrize(
    "file", [each for name in ("hl7", "edifact", "astm") for each in corpus(name)]
)
def test_each_child_of_a_public_file_holds_its_one_match_and_its_patient(file):
    reader = configured(file.parent.name, {"encoding": "latin-1"})
    for member in reader.split([file.read_bytes()]):
        message = reader.parse(member)
        for tag in {"PID", "ORC", "OBR", "OBX", "IN1", "UNH", "LIN", "P", "O", "R"}:
            patient, expected = [], []
            for name, segment in zip(message.segments.tags, message.segments.all, strict=True):
                fields = message.syntax.field.join(segment).split(message.syntax.field)
                patient = [fields[2:]] if name in ("PID", "P") else patient
                expected += [(patient, [fields[2:]])] * (name == tag)
            children = map(reader.parse, message.split_at(tag)) if expected else ()
            assert [(fields_of(c, "PID", "P"), fields_of(c, tag)) for c in children] == expected


@pytest.mark.parametrize(
    ("name", "start", "end", "pool"),
    [
        ("hl7", "MSH|^~\\&", "\r", "MSH|^~\\& BHS|^~\\& BTS EVN PID ORC OBR OBX SPM NTE ZXT DSC"),
        ("astm", "H|\\^&", "\r", "H|\\^& P|2 O|2 R C Q L"),
        (
            "x12",
            ISA[:-1],
            "~",
            "GS ST*837 ST*834 ST*1 HL*1 HL*2*1 HL*1*2 CLM LX HD LS CTT*1 SE*1 GE",
        ),
        ("edifact", "UNB+UNOA:1", "'", "UNG UNH+1+ORDERS UNH LIN NAD UNS CNT+2 UNT+1 UNE UNZ+1"),
    ],
    ids=["hl7", "astm", "x12", "edifact"],
)
@given(data=st.data())
def test_segments_in_any_order_give_readable_children_or_a_clear_error(
    name, start, end, pool, data
):
    reader = configured(name)
    segments = data.draw(st.lists(st.sampled_from(pool.split()), min_size=1, max_size=15))
    message = reader.parse_text(end.join([start, *segments]) + end)
    for tag in sorted(set(message.segments.tags)):
        try:
            children = message.split_at(tag)
        except NodeError:
            continue
        counts = [reader.parse(child).get_count(tag) for child in children]
        assert len(counts) == message.get_count(tag)
        assert all(counts)


def fields_of(message, *tags):
    """Past the sequence number, of each segment with one of these names."""
    nodes = (
        node for tag in tags if message.syntax.is_tag(tag) for node in message.get_all_nodes(tag)
    )
    return [node.split(message.syntax.field)[2:] for node in nodes]


class TestXml:
    def test_an_element_keeps_its_spelling_namespaces_entities_and_character_set(self):
        prolog = b'<?xml version="1.0" encoding="ISO-8859-1"?>\n<!DOCTYPE r [<!ENTITY e "x">]>\n'
        body = b"<r xmlns='u:r' xmlns:p='u:1'><g xmlns:p='u:2'><p:a>\xe9&e;</p:a></g> <b/></r>"
        assert split("xml", prolog + body, "//p:a | //b") == [
            prolog + b"<p:a xmlns='u:r' xmlns:p='u:2'>\xe9&e;</p:a>",
            prolog + b"<b xmlns='u:r' xmlns:p='u:1'/>",
        ]

    def test_a_byte_order_mark_stays(self):
        data = "\ufeff<r><a>é</a></r>".encode("utf-16-le")
        assert split("xml", data, None) == ["\ufeff<a>é</a>".encode("utf-16-le")]

    def test_children_show_earlier_edits(self):
        message = configured("xml").parse(b"<r><a/><!-- --><b/></r>")
        message.remove("/r/a", every=True)
        message.add_child("/r", "<c>1</c>")
        assert list(message.split_at(None)) == [b"<b/>", b"<c>1</c>"]

    @pytest.mark.parametrize("path", ["//@a", "//text()", "count(/r)"])
    def test_only_elements_can_be_documents(self, path):
        with pytest.raises(NodeError, match="only an element"):
            split("xml", "<r a='1'>x</r>", path)

    @pytest.mark.parametrize("file", corpus("xml"))
    def test_lxml_reads_each_section_of_a_public_file_as_it_was(self, file):
        def canonical(element):
            return etree.tostring(element, method="c14n", exclusive=True)

        sections = etree.parse(file).iter("{*}section")
        children = map(etree.fromstring, split("xml", file.read_bytes(), "//section"))
        assert list(map(canonical, children)) == list(map(canonical, sections))


class TestJson:
    @pytest.mark.parametrize(
        ("text", "path", "expected"),
        [
            ('{"e": [1.10, { "a" : "\\u00e9" }]}', "/e", ["1.10", '{ "a" : "\\u00e9" }']),
            ('{"e": [{"a": 1}, {"a": 2}]}', "/e/[a=2]", ['{"a": 2}']),
            ("[[1, 2], [3]]", "/[]", ["[1, 2]", "[3]"]),
            ("[[1, 2], [3]]", None, ["[1, 2]", "[3]"]),
            ("[[1, 2], [3]]", "/[1]", ["1", "2"]),
            ('{"e": []}', "/e", []),
            ('{"e": []}', "/f", []),
            ('{"e": []}', None, ['{"e": []}']),
        ],
    )
    def test_each_value_is_spelled_as_it_was(self, text, path, expected):
        assert texts("json", text, path) == expected

    @pytest.mark.parametrize("file", corpus("json"))
    def test_public_files_give_the_members_that_python_reads(self, file):
        members = json.loads(file.read_bytes()).values()
        items = [item for each in members for item in (each if isinstance(each, list) else [each])]
        assert list(map(json.loads, split("json", file.read_bytes(), "/*"))) == items


class TestRowsAndLines:
    TABLE = 'id;name\r\n1;"a\nb"\r\n\r\n2;é'

    @pytest.mark.parametrize("path", [None, "[]", "name"])
    def test_each_row_has_the_header(self, path):
        children = split("csv", self.TABLE.encode("cp1252"), path, encoding="cp1252")
        assert children == [b'id;name\r\n1;"a\nb"\r\n', b"id;name\r\n2;\xe9"]

    def test_a_path_chooses_rows(self):
        assert texts("csv", self.TABLE, "[2]") == ["id;name\r\n2;é"]
        assert texts("csv", self.TABLE, "[3]") == texts("csv", self.TABLE, "age") == []

    def test_fixed_records_need_no_line_breaks(self):
        options = {"fields": [{"name": "code", "length": 2}], "lineBreaks": False}
        assert texts("fixed", "a b ", None, **options) == ["a ", "b "]

    def test_text_splits_into_lines_and_at_no_path(self):
        assert texts("text", "a\n\nb", None) == ["a\n", "b"]
        with pytest.raises(NodeError, match="cannot split at a path"):
            split("text", "a", "0,1")
