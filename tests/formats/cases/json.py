from tests.support.formats import FormatCase

CASE = FormatCase(
    message=b'{ "status" : "final",\r\n  "value": 1.10, "big": 12345678901234567890123,\r\n'
    b'  "active": true, "note": null, "twice": 1, "twice": 2,\r\n'
    b'  "name": [{"family": "Ren\\u00e9e \\"R\\"", "given": ["Robin", "Jo"]},'
    b' {"family": "Lind"}],\r\n'
    b'  "entry": [{"id": "a", "status": "deleted"}, {"id": "b"}], "none": [ ]\r\n}\r\n',
    values={
        "/value": ["1.10"],
        "/big": ["12345678901234567890123"],
        "/note": [""],
        "/twice": ["2"],
        "/name/[1]/family": ['Renée "R"'],
        "/name/given/[]": ["Robin", "Jo"],
        "/entry/[]/id": ["a", "b"],
        "/entry/[status!=deleted]/id": ["b"],
        "/none/[]": [],
    },
    editable=["/status", "/value", "/active", "/note", "/name/[1]/family", "/name/[1]/given/[2]"],
    creatable={"/id": "7", "/name/[2]/given/[1]": "Robin", "/telecom/[use=home]/value": "555"},
    malformed_paths=["", "name", "$.a", "//a", "/a/", "/[0]", "/[1", "/[a]", "/[a=b", '/"a', "/a]"],
    unparseable=[b"SECRET", b'{"a": "SECRET', b'{"SECRET": 1,}', b'["SECRET", NaN]', b"{} SECRET"],
    batch=b'{"total": 3, "entry": [{"id": "a]"},\n {"id": "b\\""}, {"id": 3}], "more": [{}]}',
    batch_values=("/id", ["a]", 'b"', "3"]),
    batch_options={"splitBy": "/entry"},
)
