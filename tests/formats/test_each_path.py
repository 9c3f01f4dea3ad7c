"""A path for each match, through which the matches can be changed one by one."""

import importlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import NodeError, PathError
from quayline.formats import FORMATS
from tests.formats.cases.dicom import study
from tests.support.formats import configured
from tests.support.shared import corpus

ISA = (
    "ISA*00*          *00*          *ZZ*A              *ZZ*B              "
    "*260314*0915*^*00501*000000417*0*P*:~"
)
OPTIONS = {"fixed": {"fields": [{"name": "code", "length": 3}]}}

# For a list of codes: a message that holds them, and a path to those that are "a".
HOLDING = {
    "hl7 segments": (
        lambda codes: "MSH|^~\\&\r" + "".join(f"OBR|1\rOBX|1||{code}^x\r" for code in codes),
        "OBR/OBX[@3.1=a]-3.1",
        "OBX-3.1",
    ),
    "hl7 repetitions": (
        lambda codes: "MSH|^~\\&\rPID|1||" + "~".join(f"7^{code}" for code in codes),
        "PID-3[@2=a].2",
        "PID-3.2",
    ),
    "x12": (
        lambda codes: ISA + "".join(f"HI*{code}:1^{code}:2~" for code in codes),
        "HI[@1.1=a]-1[@2=1].1",
        "HI-1[1].1",
    ),
    "edifact": (
        lambda codes: "UNH+1'" + "".join(f"NAD+{code}+?+'" for code in codes),
        "NAD[@1=a]-1",
        "NAD-1",
    ),
    "astm": (
        lambda codes: "H|\\^&\r" + "".join(f"R|1|^^^{code}\r" for code in codes),
        "R[@3.4=a]-3.4",
        "R-3.4",
    ),
    "xml attributes": (
        lambda codes: "<r>" + "".join(f"<!----><x/><e c='{code}'/>" for code in codes) + "</r>",
        "//e[@c='a']/@c",
        "//@c",
    ),
    "xml elements": (
        lambda codes: "<r xmlns='u:r'>" + "".join(f"<e>{code}</e>" for code in codes) + "</r>",
        "/r/e[.='a']",
        "/r/e",
    ),
    "json": (
        lambda codes: '{"e": [' + ", ".join(f'{{"c/d": "{code}"}}' for code in codes) + "]}",
        '/e/["c/d"=a]/"c/d"',
        '/e/"c/d"',
    ),
}


def parsed(name, data):
    reader = configured(name, OPTIONS.get(name))
    return reader.parse(data if isinstance(data, bytes) else data.encode())


def check_each_names_its_match(message, path):
    paths = message.each_path(path)
    assert [message.get_value(each) for each in paths] == message.get_all_values(path)
    assert [message.get_count(each) for each in paths] == [1] * len(set(paths))


@pytest.mark.parametrize("name", FORMATS.names())
def test_each_path_reads_what_the_path_matched(name):
    case = importlib.import_module(f"tests.formats.cases.{name}").CASE
    message = configured(name, case.options).parse(case.message)
    for path, values in case.values.items():
        assert [message.get_value(each) for each in message.each_path(path)] == values
        check_each_names_its_match(message, path)
    assert message.each_path("/") == ["/"]
    for path in case.malformed_paths:
        with pytest.raises(PathError):
            message.each_path(path)


@pytest.mark.parametrize("shape", HOLDING)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.sampled_from(["a", "c", ""])), min_size=1))
def test_a_filter_on_the_translated_field_does_not_shift(shape, changes):
    write, filtered, every = HOLDING[shape]
    message = parsed(shape.split()[0], write([old for old, _ in changes]))
    translations = [new for old, new in changes if old == "a"]
    for each, new in zip(message.each_path(filtered), translations, strict=True):
        assert message.get_value(each) == "a"
        message.set_value(each, new)
    assert message.get_all_values(every) == [new if old == "a" else old for old, new in changes]


@pytest.mark.parametrize(
    ("name", "data", "path"),
    [
        ("hl7", "MSH|^~\\&\rPID|1||a~b^c~~d^e\rPID|2\rPID|3||f^g\r", "PID-3.2"),
        ("csv", 'id,"the ""code"""\n1,a\n\n2,b\n3,c\n', 'the "code"'),
        ("csv", "id,code\n1,a\n2,b\n3,c\n", "2"),
        ("fixed", "a\nb\nc\n", "code"),
        ("json", '[[{"*": "a", "": "b"}], {" x": "c"}]', "/*"),
        ("xml", "<r>a<x/>b<!--x--><y/>c</r>", "//text()"),
        ("xml", "<r><x>a<y/>b</x><?pi?>c</r>", "//text()"),
        ("xml", "<!--a--><r><?pi?><!--b--></r><!--c-->", "//comment()"),
        (
            "xml",
            "<r xmlns:p='u:1' p:c='a'><é xmlns:q='u:1' xmlns:p='u:2' q:c='b' p:c='c'/></r>",
            "//@*",
        ),
        ("dicom", study(), "/0040,0275/0040,0007"),
        ("dicom", study(), "/ImageType/[]"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 22 else "",
)
def test_emptying_the_first_match_leaves_the_others_in_place(name, data, path):
    message = parsed(name, data)
    check_each_names_its_match(message, path)
    values, (first, *others) = message.get_all_values(path), message.each_path(path)
    message.set_value(first, "")
    assert [message.get_value(each) for each in others] == values[1:] != []
    for each in others:
        message.set_value(each, "Z")
    assert [value for value in message.get_all_values(path) if value] == ["Z"] * len(others)


def test_a_json_member_that_a_namesake_hides_is_refused():
    with pytest.raises(NodeError, match="two members of one name"):
        parsed("json", '{"a": 1, "a": 2}').each_path("/*")


@pytest.mark.parametrize(
    "file", [each for name in ("hl7", "x12", "edifact", "astm") for each in corpus(name)]
)
def test_public_delimited_files(file):
    reader = configured(file.parent.name, {} if file.suffix == ".x12" else {"encoding": "latin-1"})
    message = reader.parse(next(reader.split([file.read_bytes()])))
    for tag in filter(message.syntax.is_tag, set(message.segments.tags)):
        for ending in ("", "-1", "-2", "-3.2", "-3[2]", "[@2!=]-5.1"):
            check_each_names_its_match(message, tag + ending)


@pytest.mark.parametrize("file", [*corpus("xml"), *corpus("json")])
def test_public_documents(file):
    message = parsed(file.parent.name, file.read_bytes())
    for path in (
        ("//@code", "//title", "/*/*/text()", "//comment()")
        if file.suffix == ".xml"
        else ("/*", "/*/*/*")
    ):
        check_each_names_its_match(message, path)
