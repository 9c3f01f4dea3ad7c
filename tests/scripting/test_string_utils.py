import base64
import json

import pytest

from quayline.scripting.api import FUNCTIONS
from tests.scripting.oracle.record import recorded
from tests.support.pipeline import logged, scripted

RECORDED = recorded()
CALLING = """
    const [name, cases] = JSON.parse(qie.base64Decode(message.getValue('NTE-1')));
    qie.info(cases.map(([given]) => {
      try { return StringUtils[name](...given) } catch { return {} }
    }));
"""


@pytest.fixture(scope="module")
def caller():
    return scripted(CALLING)


def without_halves(value):
    """Java cuts a character beyond U+FFFF in two, and keeps the half."""
    if isinstance(value, list):
        return [without_halves(each) for each in value]
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "ignore")
    return value


@pytest.mark.parametrize("name", [each.name for each in FUNCTIONS if each.object == "StringUtils"])
def test_string_utils_answers_as_apache_commons_lang_does(caller, name):
    cases = RECORDED[name]
    packed = base64.b64encode(json.dumps([name, cases]).encode())
    answers = json.loads(logged(caller.run(b"MSH|^~\\&|A\rNTE|" + packed))[0])
    ours = [[given, answer] for (given, _), answer in zip(cases, answers, strict=True)]
    assert ours == without_halves(cases)


@pytest.mark.parametrize("mark", ["", "// Promise"])
@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("StringUtils.isBlank({}.missing)", True),
        ("StringUtils.leftPad(7, '3', 0)", "007"),
        ("StringUtils.equalsAny('b', 'a', null, 'b')", True),
        ("StringUtils.equalsAny('b')", False),
        ("[' a', 'b '].map(StringUtils.trim)", ["a", "b"]),
        ("'𠮷-a'.slice(StringUtils.indexOf('𠮷-a', '-'))", "-a"),
    ],
)
def test_string_utils_suits_javascript(call, expected, mark):
    assert json.loads(logged(scripted(f"qie.info([{call}]){mark}").run())[0]) == [expected]
