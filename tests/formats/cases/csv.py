from tests.support.formats import FormatCase

CASE = FormatCase(
    message=b'mrn,name,note\r\n7,"Okafor, Robin","said ""hello""\r\ntwice"\r\n\r\n8,Lind,\r\n',
    values={
        "mrn": ["7", "8"],
        "2": ["Okafor, Robin", "Lind"],
        "[1]/note": ['said "hello"\r\ntwice'],
        "[2]": ["8,Lind,"],
        "[3]/mrn": [],
        "ward": [],
    },
    editable=["mrn", "[1]/name", "[1]/note", "[2]/1", "[2]/name", "[2]/note"],
    creatable={"mrn": "7", "name": "Okafor, Robin", "[3]/name": "Lind"},
    malformed_paths=["", "0", "[0]/mrn", "[1", "[x]/mrn", "[1]mrn", "[1]/", "mrn[1]", '"mrn'],
    unparseable=[b'a,b\r\n1,"SECRET', b"a,b\r\n1,2,SECRET", b'a,b\r\n1,"SECRET"x', b"a,SECRET;b"],
    batch=b'mrn;note\r\n7;"one\r\ntwo"\r\n;\r\n8;\r\n9;x',
    batch_values=("mrn", ["7", "8", "9"]),
    batch_options={"splitBy": "row"},
)
