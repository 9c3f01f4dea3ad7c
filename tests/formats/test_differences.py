import importlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.formats import FORMATS
from quayline.formats.differences import differences
from quayline.limits import Limits
from tests.support.formats import configured

NAMES = ["hl7", "x12", "edifact", "astm", "xml", "json", "csv", "fixed", "text", "binary"]
NAMES += ["dicom", "iso8583"]
NAMESPACED = '<a xmlns="urn:1"/>', '<a xmlns="urn:2"/>'
HEADER = "MSH|^~\\&|LAB|NORTH|||20260314||ORU^R01|1|P|2.5.1\r"


def case_of(name):
    case = importlib.import_module(f"tests.formats.cases.{name}").CASE
    return case, configured(name, case.options).parse(case.message)


def between(name, before, after, ignore=()):
    parsed = (FORMATS[name]().parse(each.encode()) for each in (before, after))
    return [
        (each.kind, each.path, each.before, each.after) for each in differences(*parsed, ignore)
    ]


def results(*codes):
    return HEADER + "".join(f"OBX|{at}|NM|{code}-4||7{code}\r" for at, code in enumerate(codes, 1))


@pytest.mark.parametrize("name", NAMES)
def test_each_leaf_holds_what_its_path_reads_and_is_found_again(name):
    _, message = case_of(name)
    leaves = [each for each in message.tree().leaves() if "SHA-256" not in each.value]
    assert leaves
    for leaf in leaves:
        assert leaf.value in (message.get_value(leaf.path), message.get_node(leaf.path)), leaf.path
        assert message.tree().find(leaf.path).value == leaf.value
        message.format.check_path(leaf.general_path)


@pytest.mark.parametrize("name", NAMES)
@given(data=st.data())
def test_an_edit_is_found_and_ignoring_its_path_hides_it(name, data):
    case, before = case_of(name)
    path, after = data.draw(st.sampled_from(case.editable)), before.copy()
    after.set_value(path, data.draw(case.settable))
    after = after.format.parse(after.to_bytes())
    found = [each for each in differences(before, after) if each.kind != "layout"]
    if after.get_value(path).strip() != before.get_value(path).strip():
        assert found
    if name not in ("text", "binary"):
        assert len(found) <= 2
        assert {each.kind for each in differences(before, after, case.editable)} <= {"layout"}


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ("Doe", "Roe", [("changed", "PID-5", "Doe", "Roe")]),
        ("Doe", "Roe^Jo", [("changed", "PID-5.1", "Doe", "Roe"), ("added", "PID-5.2", None, "Jo")]),
        ("A&B", "A&C", [("changed", "PID-5.1.2", "B", "C")]),
        ("A~B", "N~A~B", [("added", "PID-5[1]", None, "N")]),
        ("A~B", "~B", [("removed", "PID-5[1]", "A", None)]),
        ("A", "~A", [("added", "PID-5[1]", None, "")]),
        ("A \\T\\ B", "", [("removed", "PID-5", "A & B", None)]),
        ("Doe", "Doe^^||", [("layout", "/", None, None)]),
        ("Doe", "Doe", []),
    ],
)
def test_a_field_differs_at_its_lowest_level(before, after, expected):
    assert between("hl7", f"{HEADER}PID|||||{before}", f"{HEADER}PID|||||{after}") == expected


def test_an_inserted_segment_is_one_addition_though_the_set_ids_move():
    assert between("hl7", results(1, 2, 3), results(1, 9, 2, 3)) == [
        ("added", "OBX[2]", None, "OBX|2|NM|9-4||79"),
        ("changed", "OBX[3]-1", "2", "3"),
        ("changed", "OBX[4]-1", "3", "4"),
    ]


def test_a_removed_segment_is_found_among_thousands_that_all_changed():
    before = results(*range(1000, 4000))
    after = before.replace("OBX|501|NM|1500-4||71500\r", "").replace("|NM|", "|ST|")
    found = between("hl7", before, after)
    assert [each[:2] for each in found if each[0] != "changed"] == [("removed", "OBX[501]")]
    assert [each[2:] for each in found if each[0] == "changed"] == [("NM", "ST")] * 2999


@pytest.mark.parametrize(
    ("name", "before", "after", "expected"),
    [
        ("json", '{"a": 1, "b": 2}', '{"b":2,"a":"1"}', [("changed", "/a", "1", '"1"')]),
        ("json", '{"a": [1, 2, 3]}', '{"a": [1, 3]}', [("removed", "/a/[2]", "2", None)]),
        ("json", '{"a": []}', '{"a": {}}', [("changed", "/a", "[]", "{}")]),
        ("xml", '<a x="1" y="2"/>', '<a y="3" x="1"/>', [("changed", "/a/@y", "2", "3")]),
        ("xml", "<a><b>1</b></a>", "<a>\n <c/>\n <b>1</b></a>", [("added", "/a/c", None, "<c/>")]),
        ("xml", *NAMESPACED, [("changed", "/a", *NAMESPACED)]),
        ("xml", "<a>1<b/>2</a>", "<a>1<b/>3</a>", [("changed", "/a/text()", "12", "13")]),
        ("csv", "id,sex\n1,F\n2,M\n", "id,sex\n1,F\n2,U\n", [("changed", "[2]/sex", "M", "U")]),
        ("text", "one\ntwo\n", "one\nnew\ntwo\n", [("added", "4,7", None, "new")]),
    ],
)
def test_other_formats_name_their_own_paths(name, before, after, expected):
    assert between(name, before, after) == expected


def test_ignoring_a_path_covers_every_instance_and_nothing_else():
    before = results(1, 2)
    after = before.replace("20260314", "20270101").replace("||7", "||8").replace("2-4", "2-5")
    assert between("hl7", before, after, ["MSH-7", "OBX-5"]) == [
        ("changed", "OBX[2]-3", "2-4", "2-5")
    ]


def test_an_envelope_s_date_can_be_ignored():
    _, before = case_of("x12")
    after = before.copy()
    after.set_value("ISA-9", "270101")
    assert [each.path for each in differences(before, after)] == ["ISA-9"]
    assert not list(differences(before, after, ["ISA-9"]))


def test_bytes_that_do_not_decode_are_spelled_out():
    before, after = (FORMATS["hl7"]().parse(HEADER.encode() + b"PID|" + e) for e in (b"\xe9", b"e"))
    assert [each.before for each in differences(before, after)] == ["\\udce9"]


def test_nesting_deeper_than_the_stack_is_compared():
    deep = FORMATS["json"](None, Limits(nesting=2000))
    before, after = (deep.parse(b"[" * 1500 + each + b"]" * 1500) for each in (b"1", b"2"))
    assert [each.after for each in differences(before, after)] == ["2"]
