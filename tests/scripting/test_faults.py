import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from quayline.scripting.faults import find_faults

# Each line, then ways in which people get it wrong.
LINES = [
    ["const mrn = message.getValue('PID-3');", "const mrn = message.getValue('PID-3';"],
    ["var name = 'Zoë';", "var name = 'Zoë;", "var name = ;", "var = 'Zoë';"],
    ["for (let i = 0; i < 3; i++) {", "for (let i = 0; i < 3 i++) {"],
    ["  if (mrn === i) continue;", "  if (mrn === i continue;", "  if (mrn ==== i) continue;"],
    ["  qie.info(name + i);", "  qie.info(name i);", "  qie.info(name + i));"],
    ["}"],
    ["function tidy(text) {", "fucntion tidy(text) {", "function tidy(text {"],
    ["  return text.replace(/\\s/g, '');", "  return text.replace(/(\\s/g, '');"],
    ["}"],
    ["const codes = { F: 'female', M: 'male' };", "const codes = { F: 'female' M: 'male' };"],
    ["let list = [1, 2];", "let list = [1, 2;", "let tidy;", "break;", "1 = 2;"],
    ["message.setValue('PID-5', name);", "message.setValue(‘PID-5’, name);"],
    ["return true;", "}", "else return true;"],
]


@settings(max_examples=60)
@given(st.tuples(*map(st.sampled_from, LINES)))
def test_each_line_with_a_mistake_is_found_and_no_other(lines):
    wrong = {at + 1 for at, line in enumerate(lines) if line != LINES[at][0]}
    if lines[6].startswith("fucntion") and lines[10] == "let tidy;":
        wrong.remove(11)
    assert {fault.line for fault in find_faults("\n".join(lines)).found} == wrong


@settings(max_examples=60)
@given(st.text("(){}[]`'\"/\\*$;=a é\n\r\0\u2028", max_size=20))
def test_every_error_in_junk_has_a_place_inside_it(junk):
    lines = junk.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    for fault in find_faults(junk).found:
        assert 1 <= fault.column <= len(lines[fault.line - 1]) + 1


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("let é = ; let b = ;", [(1, 9, "unexpected token"), (1, 19, "unexpected token")]),
        ("a();\n}\nb();", [(2, 1, "closes nothing")]),
        ("if (a) {\n  b();\n", [(2, 7, "unfinished")]),
        ("a();\n/* it's open\nb();", [(2, 1, "end of comment")]),
        ("a = '\ud800';", [(1, 6, "not text")]),
        ("[" * 5000, [(1, 5001, "too deep")]),
    ],
    ids=range(6),
)
def test_an_error_has_its_line_column_and_message(script, expected):
    found = find_faults(script).found
    assert [fault[:2] for fault in found] == [each[:2] for each in expected]
    assert all(each[2] in fault.message for fault, each in zip(found, expected, strict=True))
