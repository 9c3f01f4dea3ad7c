import base64

from hypothesis import strategies as st

from tests.support.formats import FormatCase

CASE = FormatCase(
    message=b"\xef\xbb\xbf%PDF\x00\xff\r\n\x1c",
    values={"0,3": ["77u/"], "3,7": ["JVBERg=="], "11,": ["HA=="], "50,60": []},
    editable=["0,3", "3,6", "8,11"],
    settable=st.binary(min_size=3, max_size=3).map(lambda data: base64.b64encode(data).decode()),
    creatable={"0,1": "/w==", "4,8": "JVBERg=="},
    malformed_paths=["", "5", ",5", "-1,5", "5,4", "1,2,3", "a,b"],
    unparseable=[],
)
