from hypothesis import strategies as st

from tests.support.formats import FormatCase

CASE = FormatCase(
    # Bits 1, 2, 4, 39, 41, 48, 55 and 102.
    message=b"0210D0000000028102000000000004000000"
    + b"164000000000000002"
    + b"000000001250"
    + b"00"
    + b"DESK1   "
    + b"005a|b c"
    + b"003\x9f\x27\x00"
    + b"04AC-7",
    values={
        "mti": ["0210"],
        "2": ["4000000000000002"],
        "4": ["000000001250"],
        "41": ["DESK1"],
        "55": ["9F2700"],
        "102": ["AC-7"],
        "3": [],
    },
    editable=["41", "48", "102"],
    settable=st.text(st.characters(min_codepoint=0x21, max_codepoint=0x7E), max_size=8),
    creatable={"mti": "0800", "11": "000001", "70": "301"},
    malformed_paths=["", "0", "1", "129", "2.1", "type"],
    unparseable=[b"SECRET", b"02004000000000000000SECRET", b"02000000000000000000SECRET"],
)
