from hypothesis import strategies as st

from tests.support.formats import FormatCase

CASE = FormatCase(
    message="Dear Zoë,\r\nall is well.\n".encode(),
    values={"0,4": ["Dear"], "5,8": ["Zoë"], "18,": ["well.\n"], "18,99": ["well.\n"], "50,60": []},
    editable=["1,4", "5,8", "11,14"],
    settable=st.text(st.characters(codec="utf-8"), min_size=3, max_size=3),
    creatable={"0,4": "Dear", "5,8": "Zoë"},
    malformed_paths=["", "5", ",5", "-1,5", "5,4", "1,2,3", "a,b"],
    unparseable=["SECRET".encode("utf-16")],
    batch=b"one\r\n\r\ntwo\nsix",
    batch_values=("0,3", ["one", "two", "six"]),
    batch_options={"splitBy": "line"},
)
