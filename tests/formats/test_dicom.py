import base64
import io
import json
import struct
import warnings
import zlib
from pathlib import Path

import pydicom
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydicom import uid
from pydicom.multival import MultiValue

from quayline.errors import LimitError, NodeError, ParseError, QuaylineError
from quayline.limits import Limits
from tests.formats.cases.dicom import study
from tests.support.formats import configured
from tests.support.shared import corpus

DICOM = configured("dicom")
SHIPPED = Path(pydicom.__file__).parent / "data"
DAMAGED = {"MR_truncated.dcm", "rtplan_truncated.dcm", "no_meta.dcm"}
PUBLIC = corpus("dicom") + [
    pytest.param(path, id=path.name)
    for path in sorted(SHIPPED.glob("*/*.dcm"))
    if path.name not in DAMAGED
]
SYNTAXES = [
    uid.ImplicitVRLittleEndian,
    uid.ExplicitVRLittleEndian,
    uid.ExplicitVRBigEndian,
    uid.DeflatedExplicitVRLittleEndian,
]


def by_pydicom(data):
    with warnings.catch_warnings(action="ignore"):
        data_set = pydicom.dcmread(io.BytesIO(data), force=True)
        list(data_set.iterall())
    return data_set


def leaves(data_set, prefix=""):
    """Each element that is no sequence, by its path."""
    for element in data_set:
        path = f"{prefix}/{element.tag.group:04X},{element.tag.element:04X}"
        if element.VR != "SQ":
            yield path, element
        for number, item in enumerate(element.value if element.VR == "SQ" else (), 1):
            yield from leaves(item, f"{path}/[{number}]")


def contents(data):
    found = leaves(by_pydicom(data))
    return {path: each.value for path, each in found if each.tag.element}


def implicit(tag, value, length=None):
    return struct.pack("<HHI", tag >> 16, tag & 0xFFFF, length or len(value)) + value


def nested(depth):
    opening = implicit(0x00081140, b"", 0xFFFFFFFF) + implicit(0xFFFEE000, b"", 0xFFFFFFFF)
    closing = implicit(0xFFFEE00D, b"") + implicit(0xFFFEE0DD, b"")
    return opening * depth + implicit(0x00100020, b"77") + closing * depth


@pytest.mark.parametrize("file", PUBLIC)
def test_public_files_are_kept_and_agree_with_pydicom(file):
    data = file.read_bytes()
    message, theirs = DICOM.parse(data), by_pydicom(data)
    for path, element in leaves(theirs):
        if element.keyword == "PixelData":
            assert message.get_count(path) == 1
        elif element.VR == "UN" and (element.value or b"").startswith(b"\xfe\xff\x00\xe0"):
            assert message.get_count(f"{path}/[]") > 0  # a private sequence, which pydicom skips
        elif isinstance(element.value, bytes):
            expected = element.value
            if element.VR == "OW" and not theirs.original_encoding[1]:
                expected = b"".join(each[::-1] for (each,) in struct.iter_unpack("2s", expected))
            assert base64.b64decode(message.get_value(path)) == expected, path
        else:
            many = isinstance(element.value, MultiValue | list)
            each = element.value if many else [element.value] * (not element.is_empty)
            marks = {"AT": "()", "CS": " "}.get(element.VR, "")
            expected = [str(value).strip(marks) for value in each]
            # pydicom drops a name's empty last groups.
            ours = message.get_all_values(f"{path}/[]")
            assert [value.rstrip("=" * (element.VR == "PN")) for value in ours] == expected, path
    assert message.to_bytes() == data
    assert message.file.to_bytes() == data or theirs.file_meta.TransferSyntaxUID.is_deflated


@pytest.mark.parametrize("file", PUBLIC)
def test_an_edit_of_a_public_file_changes_nothing_else(file):
    data = file.read_bytes()
    message, path = DICOM.parse(data), "/0040,0275/[1]/0040,0007"
    had_sequence = message.get_count("/0040,0275")
    message.set_value(path, "Right wrist")
    assert contents(message.to_bytes()) == contents(data) | {path: "Right wrist"}
    if not had_sequence and message.get_value("/TransferSyntaxUID") != SYNTAXES[-1]:
        message.remove("/0040,0275", every=False)
        assert message.to_bytes() == data


@pytest.mark.parametrize("file", PUBLIC)
def test_a_sample_of_a_public_file_comes_back_as_the_same_tags(file):
    def padded(pairs):
        """A binary value of odd length gains a zero byte."""
        data = base64.b64decode(pairs.pop("InlineBinary", ""))
        return pairs, data + bytes(len(data) % 2)

    sample = DICOM.to_sample(file.read_bytes())
    again = DICOM.to_sample(DICOM.from_sample(sample))
    assert json.loads(again, object_hook=padded) == json.loads(sample, object_hook=padded)


@pytest.mark.parametrize("name", ["CT_small.dcm", "test-SR.dcm", "rtplan.dcm", "waveform_ecg.dcm"])
def test_a_sample_is_the_json_that_pydicom_writes_but_for_pixel_data(name):
    data = (SHIPPED / "test_files" / name).read_bytes()
    expected = by_pydicom(data).to_json_dict(bulk_data_threshold=1 << 30)
    expected.get("7FE00010", {}).pop("InlineBinary", None)
    without_empty_lists = json.dumps(expected).replace(', "Value": []', "")
    assert json.loads(DICOM.to_sample(data)) == json.loads(without_empty_lists)


@pytest.mark.parametrize(
    "file", [*corpus("dicom/invalid"), *(SHIPPED / "test_files" / name for name in sorted(DAMAGED))]
)
def test_damaged_public_files_are_refused(file):
    with pytest.raises(ParseError, match=r"offset \d+"):
        DICOM.parse(file.read_bytes())


@pytest.mark.parametrize("syntax", SYNTAXES)
@pytest.mark.parametrize("delimited", [False, True])
def test_a_file_cut_anywhere_inside_an_element_is_refused(syntax, delimited):
    data = study(syntax, delimited=delimited)
    whole = []
    for length in range(len(data)):
        try:
            whole.append(len(DICOM.parse(data[:length]).file.body.elements))
        except ParseError:
            continue
    # A cut between two elements of the top level leaves a sound file. Deflate may end in a pad.
    assert whole in ([[], [11]] if syntax.is_deflated else [list(range(11))])


@pytest.mark.parametrize("syntax", SYNTAXES[:3])
@pytest.mark.parametrize("delimited", [False, True])
def test_edits_give_the_very_bytes_that_pydicom_writes(syntax, delimited):
    data = study(syntax, delimited=delimited)
    message, theirs = DICOM.parse(data), by_pydicom(data)
    message.set_value("/0040,0275/[2]/0040,0009", "S1")
    theirs.RequestAttributesSequence[1].ScheduledProcedureStepID = "S1"
    message.remove("/0040,0275/[1]", every=False)
    del theirs.RequestAttributesSequence[0]
    message.set_value("/ImageType/[4]", "X")
    theirs.ImageType = ["ORIGINAL", "PRIMARY", "", "X"]
    message.set_value("/Rows", "513")
    message.set_value("/FrameIncrementPointer", "0018,1063")
    message.set_value("/SourceApplicationEntityTitle", "WARD3")
    theirs.Rows, theirs.FrameIncrementPointer = 513, 0x00181063
    theirs.file_meta.SourceApplicationEntityTitle = "WARD3"
    theirs.save_as(out := io.BytesIO())
    assert message.to_bytes() == out.getvalue()


def test_group_lengths_follow_an_edit():
    message = DICOM.parse(implicit(0x00100000, struct.pack("<I", 10)) + implicit(0x00100020, b"77"))
    message.set_value("/PatientName", "Lind")
    assert message.get_value("/0010,0000") == "22"


@pytest.mark.parametrize(
    ("path", "value", "error"),
    [
        ("/PatientID", "x" * 65, "too long for LO"),
        ("/PatientID", "a\\b", "backslash"),
        ("/PatientID", "a\nb", "LO"),
        ("/ImageType/[1]", "A\\B", "one value"),
        ("/PatientBirthDate", "1971-05-06", "DA"),
        ("/Rows", "65536", "US"),
        ("/0040,0275/[5]/0008,1140/[2]/Rows", "many", "US"),
        ("/0040,0275/[99999]/Rows", "1", "past the last"),
        ("/0040,0275", "x", "sequence"),
        ("/PatientID/[1]/Rows", "1", "only a sequence"),
        ("/0009,1001", "x", ":LO"),
        ("/PixelData", "AAAA", "pixel data"),
        ("/TransferSyntaxUID", "1.2.840.10008.1.2", "transfer syntax"),
    ],
)
def test_a_value_that_does_not_fit_is_an_error_and_changes_nothing(path, value, error):
    message = DICOM.parse(study())
    with pytest.raises(NodeError, match=error):
        message.set_value(path, value)
    assert message.file.to_bytes() == study()


def test_pixel_data_exists_but_is_not_read():
    assert DICOM.parse(study()).get_count("/PixelData") == 1
    with pytest.raises(NodeError, match="pixel data"):
        DICOM.parse(study()).get_value("/PixelData")


def test_a_sequence_is_copied_between_syntaxes_as_json():
    source, target = DICOM.parse(study(uid.ExplicitVRBigEndian)), DICOM.parse(nested(0))
    source.set_value("/0040,0275/[1]/PatientName", "Zoë")
    target.set_node("/0040,0275", source.get_node("/0040,0275"))
    target.add_child("/0040,0275/[2]", "2", name="Rows")
    first, second = by_pydicom(target.to_bytes()).RequestAttributesSequence
    assert (first.PatientName, second.Rows) == ("Zoë", 2)


def test_a_directory_is_read_but_not_edited():
    message = DICOM.parse((SHIPPED / "test_files" / "dicomdirtests" / "DICOMDIR").read_bytes())
    assert message.get_value("/DirectoryRecordSequence/DirectoryRecordType") == "PATIENT"
    with pytest.raises(NodeError, match="DICOMDIR"):
        message.set_value("/DirectoryRecordSequence/PatientID", "7")


def test_a_private_value_that_only_starts_like_a_sequence_is_bytes():
    item = implicit(0xFFFEE000, implicit(0x00100020, b"77"))
    message = DICOM.parse(implicit(0x00091001, item) + implicit(0x00091002, item + b"xy"))
    assert message.get_value("/0009,1001/PatientID") == "77"
    assert base64.b64decode(message.get_value("/0009,1002")) == item + b"xy"


def test_the_last_copy_of_an_element_is_read_and_an_edit_leaves_no_other():
    data = implicit(0x00100020, b"66") + implicit(0x00100040, b"F ") + nested(0)
    message = DICOM.parse(data)
    assert (message.get_all_values("/PatientID"), message.file.to_bytes()) == (["77"], data)
    message.remove("/PatientID", every=False)
    assert message.to_bytes() == implicit(0x00100040, b"F ")


def test_zero_bytes_may_follow_the_last_element_but_not_interrupt():
    message = DICOM.parse(nested(0) + bytes(21))
    message.set_value("/PatientID", "88")
    assert message.to_bytes() == implicit(0x00100020, b"88") + bytes(21)
    with pytest.raises(ParseError, match="offset 10: zero bytes"):
        DICOM.parse(nested(0) + bytes(16) + implicit(0x00100040, b"F "))


@pytest.mark.parametrize("limit", [256, 2000])
def test_nesting_works_up_to_the_limit_and_no_further(limit):
    reader = configured("dicom", limits=Limits(nesting=limit))
    message = reader.parse(nested(limit))
    message.set_value("/0008,1140" * limit + "/PatientID", "88")
    assert message.to_bytes() == nested(limit).replace(b"77", b"88")
    assert reader.to_sample(nested(limit)).count('"SQ"') == limit
    with pytest.raises(LimitError, match="nested"):
        reader.parse(nested(limit + 1))
    with pytest.raises(LimitError, match="nested"):
        message.set_value("/0008,1140" * (limit + 1) + "/PatientID", "88")


def test_json_is_nested_up_to_the_limit_and_no_further():
    def sample(depth):
        return '{"00081140": {"vr": "SQ", "Value": [' * depth + "{}" + "]}}" * depth

    assert DICOM.parse(DICOM.from_sample(sample(256))).get_count("/0008,1140" * 256) == 1
    for depth in (257, 100_000):
        with pytest.raises(LimitError, match="nested"):
            DICOM.from_sample(sample(depth))


def test_a_deflate_bomb_is_refused_at_the_size_limit():
    data = study(uid.DeflatedExplicitVRLittleEndian)
    meta = data[: 144 + int.from_bytes(data[140:144], "little")]
    with pytest.raises(LimitError, match="messageBytes"):
        configured("dicom", limits=Limits(message_bytes=100_000)).parse(
            meta + zlib.compress(bytes(5_000_000), wbits=-15)
        )


def test_a_flood_of_empty_items_is_refused():
    flood = implicit(0x00081140, implicit(0xFFFEE000, b"") * 100_000)
    with pytest.raises(LimitError, match="more than 100,000 elements"):
        configured("dicom", limits=Limits(message_bytes=1_000_000)).parse(flood)


@pytest.mark.parametrize("name", ["chrH31", "chrH32", "chrI2", "chrX1", "chrX2", "chrRuss"])
def test_the_standards_own_names_are_encoded_as_it_shows(name):
    data = (SHIPPED / "charset_files" / f"{name}.dcm").read_bytes()
    message = DICOM.parse(data)
    message.set_value("/PatientName", message.get_value("/PatientName"))
    assert message.to_bytes() == data
    assert by_pydicom(message.to_bytes("utf-8")).PatientName == by_pydicom(data).PatientName


@given(data=st.data())
@pytest.mark.parametrize(
    ("label", "letters"),
    [
        ("\\ISO 2022 IR 87\\ISO 2022 IR 159", "山田倍鷗"),
        ("ISO 2022 IR 13\\ISO 2022 IR 87", "ﾔﾏ山倍"),
        ("ISO 2022 IR 100\\ISO 2022 IR 144\\ISO 2022 IR 149", "éЖ홍"),
        ("\\ISO 2022 IR 58", "张小"),
        ("GB18030", "王乗é"),
    ],
)
def test_mixed_scripts_read_back(label, letters, data):
    name = data.draw(st.text(letters + "a^", max_size=12))
    message = DICOM.create()
    message.set_value("/SpecificCharacterSet", label)
    message.set_value("/OtherPatientNames", f"{name}\\{name}")
    assert message.copy().get_all_values("/OtherPatientNames/[]") == [name, name]


def test_text_outside_the_character_set_needs_a_new_one_which_recodes_the_rest():
    message = DICOM.parse(implicit(0x00080005, b"ISO_IR 100") + implicit(0x00100010, b"Zo\xeb "))
    with pytest.raises(NodeError, match="SpecificCharacterSet to ISO_IR 192"):
        message.set_value("/PatientID", "Ж")
    message.set_value("/SpecificCharacterSet", "ISO_IR 192")
    message.set_value("/PatientID", "Ж")
    theirs = by_pydicom(message.to_bytes())
    assert (theirs.PatientName, theirs.PatientID) == ("Zoë", "Ж")
    with pytest.raises(NodeError, match="not in the data set's character set"):
        message.to_bytes("iso-8859-1")


def test_bytes_that_do_not_decode_pass_through_until_their_set_is_named():
    data = implicit(0x00100010, b"Zo\xeb ")
    message = DICOM.parse(data)
    for use in (message.get_value, lambda path: message.set_value("/PatientID", "é")):
        with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
            use("/PatientName")
    assert configured("dicom", {"encoding": "latin-1"}).parse(data).get_value("/0010,0010") == "Zoë"
    message.set_value("/SpecificCharacterSet", "ISO_IR 100")
    assert message.to_bytes() == implicit(0x00080005, b"ISO_IR 100") + data


def test_faulty_values_cause_no_warning_and_no_log(caplog, recwarn):
    caplog.set_level("DEBUG", "pydicom")
    data = implicit(0x00080005, b"SECRET") + implicit(0x00100030, b"SECRET")
    message = DICOM.parse(DICOM.from_sample(DICOM.to_sample(data)))
    assert message.get_value("/PatientBirthDate") == "SECRET"
    with pytest.raises(NodeError) as caught:
        message.set_value("/PatientBirthDate", "SECRET")
    assert "SECRET" not in str(caught.value)
    assert (caplog.records, recwarn.list) == ([], [])


def test_a_sample_is_base64_or_json_and_keeps_the_spelling_of_numbers():
    assert DICOM.from_sample(base64.b64encode(study()).decode()) == study()
    sample = DICOM.to_sample(study())
    assert '"00101030": {"vr": "DS", "Value": [61.50]}' in sample
    theirs = by_pydicom(DICOM.from_sample(sample))
    assert (str(theirs.PatientWeight), theirs.PatientName) == ("61.50", "Lindström^Zoë")
    assert theirs.file_meta.MediaStorageSOPInstanceUID == "2.25.7"
    unlabelled = '[{"00100010": {"vr": "PN", "Value": [{"Alphabetic": "Zo\\u00eb"}]}}]'
    assert by_pydicom(DICOM.from_sample(unlabelled)).PatientName == "Zoë"


@pytest.mark.parametrize(
    "sample",
    [
        "SECRET!",
        base64.b64encode(b"SECRET").decode(),
        '{"SECRET"',
        '{"SECRET": {}}',
        '{"00100020": {"vr": "SECRET"}}',
        '{"00100020": {"vr": "LO", "Value": "SECRET"}}',
        '{"00100020": {"vr": "LO", "Value": ["SECRET\\\\2"]}}',
        '{"00280010": {"vr": "US", "Value": ["SECRET"]}}',
        '{"7FE00010": {"vr": "OW", "BulkDataURI": "SECRET"}}',
    ],
)
def test_a_sample_that_is_not_dicom_is_refused_without_being_quoted(sample):
    with pytest.raises(QuaylineError) as caught:
        DICOM.from_sample(sample)
    assert "SECRET" not in str(caught.value)
