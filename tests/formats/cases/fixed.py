from hypothesis import strategies as st

from tests.support.formats import FormatCase

FIELDS = [
    {"name": "mrn", "length": 6, "type": "number", "pad": "0"},
    {"name": "name", "length": 10},
    {"name": "ward", "length": 4, "align": "right"},
]

CASE = FormatCase(
    options={"fields": FIELDS},
    message=b"000007Okafor      W3\r\n\r\n000080Lind        W4\r\n",
    values={"mrn": ["7", "80"], "2": ["Okafor", "Lind"], "[2]/ward": ["W4"], "[3]/mrn": []},
    editable=["name", "[1]/ward", "[2]/name", "[2]/3"],
    settable=st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=4).map(
        lambda text: text.strip(" ")
    ),
    creatable={"mrn": "7", "ward": "W3", "[3]/name": "Lind"},
    malformed_paths=["", "0", "[0]/mrn", "[1", "[1]mrn", "mrn[1]"],
    unparseable=[b"000007Okafor      W3 SECRET", b"000007SECRET     W"],
    batch=b"Census\n000007Okafor      W3\n\n000008Lind\n000009",
    batch_values=("mrn", ["7", "8", "9"]),
    batch_options={"splitBy": "row", "skipLines": 1},
)
