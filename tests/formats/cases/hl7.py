from tests.support.formats import FormatCase

HEADER = b"MSH|^~\\&|LAB|NORTH|ENGINE|MAIN|20260314101500||ORU^R01|%b|P|2.5.1\r"

CASE = FormatCase(
    message=HEADER % b"1"
    + b"PID|1||7^^^NORTH&1.2&ISO^MR~8^^^STATE^PI||Smith \\T\\ Sons^Robin||||\r"
    + b"OBX|1|NM|8867-4||72\rOBX|2|TX|NOTE||a\\.br\\b\rZXY|kept^^\r",
    values={
        "MSH-1": ["|"],
        "MSH-2": ["^~\\&"],
        "MSH-9.2": ["R01"],
        "PID-3.1": ["7", "8"],
        "PID-5.1": ["Smith & Sons"],
        "OBX-5": ["72", "a\nb"],
        "PV1-1": [],
    },
    editable=["MSH-5", "PID-3[1].4.2", "PID-3[2].1", "PID-5.1", "PID-5.2", "OBX[2]-5", "ZXY-1.3"],
    creatable={"MSH-9.1": "ADT", "PID-5.2": "Robin", "OBX[2]-5": "72"},
    malformed_paths=["", "PID.5", "PID-0", "PID-5.", "PID-5.1.1.1", "OBX[1", "OBX[@3]", "P-1"],
    unparseable=[b"SECRET", b"MSH|SECRET", HEADER % b"1" + b"SECRET text\r"],
    batch=b"FHS|^~\\&\rBHS|^~\\&\r"
    + HEADER % b"1"
    + b"PID|1\r"
    + HEADER % b"2"
    + b"BTS|2\rFTS|1\r",
    batch_values=("MSH-10", ["1", "2"]),
)
