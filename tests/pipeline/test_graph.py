import pytest

from tests.support.channels import destination, mapping
from tests.support.hl7 import admission
from tests.support.pipeline import Graph, logged, scripted

MESSAGE = admission("1") + b'OBX|2|ST|NOTE||A \\T\\ E\rZZZ|""| \r'


def condition(**keys):
    return {"id": "if", "type": "condition", "pass": ["out"], **keys}


def holds(**keys):
    outcome = Graph(condition(**keys), destination()).run(MESSAGE)
    assert not outcome.failures
    return bool(outcome.outputs)


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ({"path": "MSH-9.1", "equals": "ADT"}, True),
        ({"path": "MSH-9.1", "equals": "adt"}, False),
        ({"path": "MSH-9.1", "in": ["ORU", "ADT"]}, True),
        ({"path": "MSH-9.1", "in": ["ORU", "ADT"], "not": True}, False),
        ({"path": "OBX-5", "equals": "A & E"}, True),
        ({"path": "OBX-5", "equals": 72}, True),
        ({"path": "OBX-5", "equals": 72, "not": True}, False),
        ({"path": "PID-5.1", "contains": "kaf"}, True),
        ({"path": "PID-5.1", "startsWith": "kaf"}, False),
        ({"path": "PID-5.1", "matches": r"\p{Upper}\w+"}, True),
        ({"path": "PID-5.1", "matches": "kaf"}, False),
        ({"path": "PV1-2", "blank": True}, True),
        ({"path": "PV1-2", "equals": ""}, True),
        ({"path": "ZZZ-2", "blank": True}, True),
        ({"path": "ZZZ-1", "blank": True}, False),
        ({"path": "PID-5", "blank": False}, True),
        ({"path": "OBX-5", "greaterThan": 8}, True),
        ({"path": "OBX-5", "greaterThan": 60, "lessThan": "72.0"}, False),
        ({"path": "PID-5.1", "lessThan": 100}, False),
    ],
)
def test_a_rule_holds_if_any_value_passes(rule, expected):
    assert holds(rules=[rule]) == expected


def test_rules_match_all_by_default_or_any():
    rules = [{"path": "MSH-9.1", "equals": "ADT"}, {"path": "MSH-9.2", "equals": "A08"}]
    assert (holds(rules=rules), holds(rules=rules, match="any")) == (False, True)


def test_a_conditions_script_decides_by_what_it_returns():
    assert holds(script="return message.getValue('PID-5').match(/Oka/)")
    assert not holds(script="return message.getCount('PV1') > 0")


def test_a_condition_that_forgets_to_return_is_an_error_and_not_a_discard():
    [failure] = Graph(condition(script="1 == 1"), destination()).run().failures
    assert "returned nothing" in failure.text


def test_a_message_that_reaches_no_destination_is_discarded_by_the_node_that_decided():
    outcome = Graph(condition(script="return false"), destination()).run()
    assert (outcome.path, outcome.discarded_by) == (["source", "if"], "if")


def test_each_branch_has_its_own_copy_and_a_failure_ends_only_its_own():
    outcome = Graph(
        mapping("message.setValue('PID-5.1', 'One')", name="one", then=["a"]),
        mapping("message.setValue('PID-5.1', 'Broken'); null.x", name="broken", then=["a"]),
        destination(name="a"),
        destination(name="b"),
        first=["one", "broken", "b"],
    ).run()
    assert outcome.path == ["source", "one", "a", "broken", "b"]
    assert [(each.node, each.body) for each in outcome.outputs] == [
        ("a", admission("1", "One")),
        ("b", admission("1")),
    ]
    assert [each.facts.node for each in outcome.failures] == ["broken"]


def test_discard_and_error_stop_the_later_functions():
    discarded = scripted("message.discard()", "qie.info('ran')").run()
    assert (discarded.discarded_by, logged(discarded), discarded.outputs) == ("map", [], [])
    flagged = scripted("message.error('no bed'); null.x", "qie.info('ran')").run()
    assert [(each.facts.kind, each.text) for each in flagged.failures] == [("flagged", "no bed")]
    assert not flagged.log


def test_a_function_runs_only_when_its_condition_holds():
    def only_for(kind):
        when = {"rules": [{"path": "MSH-9.1", "equals": kind}]}
        return {"type": "script", "script": f"qie.info('{kind}')", "when": when}

    assert logged(scripted(only_for("ORU"), only_for("ADT")).run()) == ["ADT"]


def test_a_destination_sends_in_the_set_that_it_names_or_fails_clearly():
    graph = Graph(destination(encoding="iso-8859-1"))
    assert b"S\xf8ren" in graph.run(admission("1", "Søren")).outputs[0].body
    assert "cannot be written in iso-8859-1" in graph.run(admission("1", "Łukasz")).failures[0].text
