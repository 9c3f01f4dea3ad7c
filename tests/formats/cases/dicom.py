import io

from hypothesis import strategies as st
from pydicom import Dataset, dcmwrite, uid

from tests.support.formats import FormatCase


def study(transfer_syntax=uid.ExplicitVRLittleEndian, *, delimited=False):
    """An invented image, as pydicom writes it."""
    image = Dataset()
    image.SpecificCharacterSet = "ISO_IR 192"
    image.ImageType = ["ORIGINAL", "PRIMARY"]
    image.SOPClassUID, image.SOPInstanceUID = uid.SecondaryCaptureImageStorage, "2.25.7"
    image.StudyDescription = "Wrist"
    image.PatientName, image.PatientID, image.PatientWeight = "Lindström^Zoë", "7", "61.50"
    image.Rows = 2
    image.RequestAttributesSequence = [Dataset(), Dataset()]
    image["RequestAttributesSequence"].is_undefined_length = delimited
    for item, name in zip(image.RequestAttributesSequence, ["Left", "Right"], strict=True):
        item.ScheduledProcedureStepDescription = name
        item.is_undefined_length_sequence_item = delimited
    image.add_new("PixelData", "OW", b"\x01\x02\x03\x04")
    image.ensure_file_meta()
    image.file_meta.TransferSyntaxUID = transfer_syntax
    dcmwrite(out := io.BytesIO(), image, enforce_file_format=True)
    return out.getvalue()


CASE = FormatCase(
    message=study(),
    values={
        "/0010,0020": ["7"],
        "/PatientName": ["Lindström^Zoë"],
        "/PatientWeight": ["61.50"],
        "/ImageType": ["ORIGINAL\\PRIMARY"],
        "/ImageType/[]": ["ORIGINAL", "PRIMARY"],
        "/Rows": ["2"],
        "/0040,0275/0040,0007": ["Left", "Right"],
        "/0040,0275/[2]": ['{"00400007": {"vr": "LO", "Value": ["Right"]}}'],
        "/MediaStorageSOPInstanceUID": ["2.25.7"],
        "/PatientSex": [],
    },
    editable=[
        "/PatientID",
        "/StudyDescription",
        "/0040,0275/[1]/0040,0007",
        "/0040,0275/[2]/0040,0007",
    ],
    settable=st.text(
        st.characters(codec="utf-8", exclude_categories=["Cc"], exclude_characters="\\"),
        max_size=20,
    ).map(lambda text: text.rstrip(" ")),
    creatable={"/PatientName": "Lindström^Zoë", "/Rows": "2", "/0040,0275/[2]/0040,0007": "Right"},
    malformed_paths=[
        "",
        "/0010",
        "/0010,002",
        "/PatientNam",
        "/0040,0275/[0]",
        "/Rows/",
        "/Rows:X",
    ],
    unparseable=[b"SECRET", bytes(128) + b"DICMSECRET", study() + b"SECRETSECRET"],
)
