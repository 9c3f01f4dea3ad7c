"""The mapping functions that need no peer, and the rules that pick them."""

import json
from xml.etree import ElementTree

import pytest

from quayline.errors import ProblemsError
from tests.support.hl7 import admission
from tests.support.objects import service, table, tag, text
from tests.support.pages import blocks
from tests.support.pipeline import logged, scripted

HEADER = "MSH|^~\\&|REG\r"
PATIENT = "PID|1||7^^^NORTH^MR~88||Smith \\T\\ Sons^Robin|||F\r"
SEXES = table(["hl7", "fhir", "word"], [["F", "female", "Frau"], ["M", "male", "Herr"]])


def mapped(body, *functions, **keys):
    outcome = scripted(*functions, objects=keys.pop("objects", [SEXES]), **keys).run(body.encode())
    assert [failure.text for failure in outcome.failures] == []
    return outcome.outputs[0].body.decode()


def problems(*functions, **keys):
    with pytest.raises(ProblemsError) as raised:
        scripted(*functions, **keys)
    return str(raised.value)


def set_(path, **keys):
    return {"type": "set", "path": path, **keys}


def copy(origin, to, **keys):
    return {"type": "copy", "from": origin, "to": to, **keys}


def translate(path="PID-8", **keys):
    return {"type": "table", "path": path, "table": SEXES["id"], "notFound": "error", **keys}


@pytest.mark.parametrize(
    ("function", "added"),
    [
        (set_("ZZ1-1", value="{PID-5.1}^x"), "ZZ1|Smith \\T\\ Sons\\S\\x\r"),
        (set_("ZZ1-1", node="{PID-5.1}^x"), "ZZ1|Smith \\T\\ Sons^x\r"),
        (set_("ZZ1-1", value="{s[default=U]:PID-10}"), "ZZ1|U\r"),
        (set_("ZZ1-1", value="x", every=True), ""),
        (copy("PID-5", "ZZ1-1"), "ZZ1|Smith \\T\\ Sons^Robin\r"),
        (copy("PID-30", "ZZ1-1"), ""),
        (translate(to="ZZ1-1", toColumn="WORD"), "ZZ1|Frau\r"),
    ],
)
def test_a_function_changes_only_what_it_names(function, added):
    assert mapped(HEADER + PATIENT, function) == HEADER + PATIENT + added


def test_set_and_remove_reach_every_match():
    body = HEADER + "OBX|1\rNTE|a\rOBX|2\rNTE|b\r"
    functions = set_("OBX-2", value="NM"), set_("OBX-1", value="0", every=True)
    changed = mapped(body, *functions, {"type": "remove", "path": "NTE"})
    assert changed == HEADER + "OBX|0|NM\rOBX|0\r"


@pytest.mark.parametrize(("born", "age"), [("19800314", 46), ("19800315", 45), ("1980", 46)])
def test_the_manuals_common_scripts_do_what_it_says(born, age):
    scripts = [text for kind, text in blocks("channels/mappings") if kind == "js"]
    start = f"MSH|^~\\&|||||202603140830\rPID|||||||{born}\r"
    changed = mapped(start, *scripts)
    assert changed == start + f"ZAG|{age}\r"


def test_tags_read_the_source_the_message_the_cache_and_variables():
    site = text("North")
    functions = (
        set_("PID-8", value="X"),
        {"type": "set", "cacheKey": "ward", "value": "4W"},
        set_("ZZ1-1", value="{PID-8} {m:PID-8} {mc:ward} " + tag(site)),
        copy("PID-8", "ZZ1-2", fromSource=True),
    )
    assert mapped(HEADER + PATIENT, *functions, objects=[site]).endswith("ZZ1|F X 4W North|F\r")


HOSTILE = 'x", "y": <b>&amp;;\\'


@pytest.mark.parametrize(
    ("node", "expected"),
    [
        ("{/a}", HOSTILE),
        ("Dr {/a}", f"Dr {HOSTILE}"),
        ("{/a} {/n}", f"{HOSTILE} 12"),
        (
            '{"bare": {/a}, "quoted": "{/a}", "n": {/n}}',
            {"bare": HOSTILE, "quoted": HOSTILE, "n": 12},
        ),
    ],
)
def test_a_value_in_a_json_node_stays_a_value(node, expected):
    body = json.dumps({"a": HOSTILE, "n": "12"})
    assert json.loads(mapped(body, set_("/new", node=node), format="json"))["new"] == expected


def test_a_value_in_an_xml_node_stays_a_value():
    root = ElementTree.Element("r")
    ElementTree.SubElement(root, "a").text = HOSTILE
    function = set_("/r/s", node='<b c="{/r/a}">{/r/a}</b>')
    changed = mapped(ElementTree.tostring(root, "unicode"), function, format="xml")
    added = ElementTree.fromstring(changed).find("s/b")
    assert (added.text, added.attrib, list(added)) == (HOSTILE, {"c": HOSTILE}, [])


@pytest.mark.parametrize(("node", "cell"), [("{a}", '"x;""y"""'), ('"Dr {a}"', '"Dr x;""y"""')])
def test_a_value_in_a_csv_node_stays_in_its_cell(node, cell):
    changed = mapped('a;b\n"x;""y""";old\n', set_("b", node=node), format="csv")
    assert changed == f'a;b\n"x;""y""";{cell}\n'


@pytest.mark.parametrize(
    ("origin", "to", "expected"),
    [
        ("/r/a", "/r/s", '<s at="1">A &amp; B</s>'),
        ("/r/a", "/r/s/@at", '<s at="A &amp; B">old</s>'),
        ("/r/id/@root", "/r/s", '<s at="1">2.16</s>'),
        ("/r/id", "/r/s", '<s root="2.16"/>'),
        ("/r/name", "/r/s", "<s><given>Jo</given></s>"),
        ("/r/name", "/r/alias", '<s at="1">old</s><alias><given>Jo</given></alias>'),
    ],
)
def test_a_copied_xml_element_takes_the_name_of_its_target(origin, to, expected):
    start = '<r><a>A &amp; B</a><id root="2.16"/><name><given>Jo</given></name>'
    changed = mapped(start + '<s at="1">old</s></r>', copy(origin, to), format="xml")
    assert changed == f"{start}{expected}</r>"


def test_a_copy_into_a_template_takes_on_its_delimiters():
    functions = {"type": "template", "template": HEADER}, copy("PID-5", "PID-5", fromSource=True)
    changed = mapped("MSH|$~\\&|REG\rPID|||||A^B$Jo\r", *functions)
    assert changed == HEADER + "PID|||||A\\S\\B^Jo\r"


def test_a_copy_between_formats_carries_the_value():
    new = {"type": "template", "format": "json", "template": "{}"}
    changed = mapped(HEADER + PATIENT, new, copy("PID-5.1", "/name", fromSource=True))
    assert json.loads(changed) == {"name": "Smith & Sons"}


def test_a_table_translates_every_match_and_can_keep_the_rest():
    body = HEADER + "NK1|F\rNK1||x\rNK1|M\r"
    assert (
        mapped(body, translate("NK1-1", notFound="keep"))
        == HEADER + "NK1|female\rNK1||x\rNK1|male\r"
    )


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"notFound": "keep"}, "U"),
        ({"notFound": "blank"}, ""),
        ({"notFound": "default", "default": "other {NK1-1}"}, "other U"),
    ],
)
def test_a_value_that_no_row_has_gets_the_stated_outcome(keys, expected):
    changed = mapped(HEADER + "NK1|U|x\r", translate("NK1-1", **keys))
    assert changed == f"{HEADER}NK1|{expected}|x\r"


def test_a_value_that_no_row_has_can_discard_or_fail_the_message():
    def run(outcome):
        return scripted(translate("PID-5.1", notFound=outcome), objects=[SEXES]).run()

    assert run("discard").discarded_by == "map"
    [failure] = run("error").failures
    assert (failure.facts.kind, failure.facts.function) == ("noMatch", 0)
    assert "Okafor" in failure.text


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"template": "MSH|^~\\&\nNTE|{PID-5.1}\n"}, "MSH|^~\\&\rNTE|Smith \\T\\ Sons\r"),
        ({"format": "xml", "template": "<n>{PID-5.1}</n>"}, "<n>Smith &amp; Sons</n>"),
        ({"format": "json", "template": '{"id": "{PID-3.1}"}'}, '{"id": "7"}'),
        (
            {
                "format": "csv",
                "formatOptions": {"separator": "&"},
                "template": "a&b\n{PID-5.1}&1\n",
            },
            'a&b\n"Smith & Sons"&1\n',
        ),
    ],
)
def test_a_template_makes_a_message_in_any_text_format(keys, expected):
    assert mapped(HEADER + PATIENT, {"type": "template", **keys}) == expected


@pytest.mark.parametrize(
    "function", [set_("ZZ1-1", value="x"), {"type": "split", "path": "OBX", "keepOriginal": True}]
)
def test_a_when_script_that_discards_the_message_stops_its_function(function):
    outcome = scripted(function | {"when": {"script": "message.discard(); return true;"}}).run()
    assert (outcome.discarded_by, list(outcome.changes)) == ("map", [])


def test_when_takes_rules_and_sees_what_earlier_functions_did():
    def when(value):
        return {"when": {"rules": [{"path": "PID-8", "equals": value}]}}

    functions = (
        translate(),
        set_("ZZ1-1", value="a") | when("F"),
        set_("ZZ1-2", value="b") | when("female"),
    )
    assert mapped(HEADER + PATIENT, *functions).endswith("ZZ1||b\r")


def test_a_node_that_throws_leaves_no_write_or_spawn_behind():
    outcome = scripted(
        "channelCache.increment('n'); qie.spawnNewMessage(message);", "throw new Error('no');"
    ).run()
    assert (len(outcome.failures), list(outcome.changes)) == (1, [])


def test_a_runaway_pattern_in_a_rule_fails_its_message():
    runaway = {"when": {"rules": [{"path": "PID-5.1", "matches": r"(a|aa)+\1b"}]}}
    graph = scripted(set_("ZZ1-1", value="x") | runaway)
    assert graph.run(admission("1", "a" * 200 + "cb")).failures
    assert graph.run().outputs


def test_script_variables_are_globals_that_no_message_can_change():
    graph = scripted("qie.info(wards.push('5E'));", scriptVariables={"wards": ["4W"]})
    assert logged(graph.run()) == logged(graph.run()) == ["2"]


def test_a_save_names_a_wrong_column_and_a_wrong_response_path():
    fhir = service("http://127.0.0.1:1")
    results = [{"from": "/entry/[0]/id", "path": "PID-2"}]
    lookup = {"type": "webService", "connection": fhir["id"], "responseFormat": "json"}
    found = problems(
        translate(toColumn="fihr"), lookup | {"results": results}, objects=[SEXES, fhir]
    )
    assert 'functions[0].toColumn: the table "' in found
    assert 'did you mean "fhir"?' in found
    assert "functions[1].results[0].from" in found


def test_a_reference_to_another_type_of_variable_says_so():
    found = problems(set_("PID-2", value=tag(SEXES)), objects=[SEXES])
    assert "this variable is no text variable" in found


@pytest.mark.parametrize(("keep", "kinds", "sent"), [(False, ["noMatch"], 0), (True, [], 1)])
def test_a_split_that_finds_no_part_does_not_make_the_message_vanish(keep, kinds, sent):
    outcome = scripted({"type": "split", "path": "OBR", "keepOriginal": keep}).run()
    assert [each.facts.kind for each in outcome.failures] == kinds
    assert len(outcome.outputs) == sent


@pytest.mark.parametrize(
    ("name", "path", "before", "after"),
    [
        (
            "hl7",
            "OBX-3.3",
            "MSH|^~\\&\rOBX|1||K\rOBX|2\rOBX|3||A^^L~B\r",
            "MSH|^~\\&\rOBX|1||K^^LN\rOBX|2||^^LN\rOBX|3||A^^LN~B^^LN\r",
        ),
        ("hl7", "OBX-3.3", "MSH|^~\\&\r", "MSH|^~\\&\r"),
        ("json", "/[]/a", '[{"a":"x"},{}]', '[{"a":"LN"},{"a":"LN"}]'),
        ("xml", "/r/o/@a", '<r><o a="x"/><o/></r>', '<r><o a="LN"/><o a="LN"/></r>'),
    ],
)
def test_set_every_reaches_each_parent_that_lacks_the_node(name, path, before, after):
    function = {"type": "set", "path": path, "value": "LN", "every": True}
    outcome = scripted(function, format=name).run(before.encode())
    assert [each.body.decode().replace(": ", ":") for each in outcome.outputs] == [after]


@pytest.mark.parametrize("result", ["OBX|2||", "OBX|2"])
def test_an_empty_code_is_not_found_like_any_other(result):
    codes = {"kind": "variable", "id": "c", "type": "table", "columns": ["a"], "rows": [["K"]]}
    function = {"type": "table", "path": "OBX-3.1", "table": "c", "notFound": "error"}
    outcome = scripted(function, objects=[codes]).run(f"MSH|^~\\&\rOBX|1||K\r{result}\r".encode())
    assert [each.facts.kind for each in outcome.failures] == ["noMatch"]


def test_only_empty_fields_are_filled_and_a_when_cannot_pretend_to_do_that():
    fill = set_("OBX-2", value="F", every=True)
    body = HEADER + "OBX|1|P\rOBX|2|\rOBX|3\r"
    assert mapped(body, fill | {"onlyIfEmpty": True}) == HEADER + "OBX|1|P\rOBX|2|F\rOBX|3|F\r"
    with pytest.raises(ProblemsError, match="would overwrite every match"):
        scripted(fill | {"when": {"rules": [{"path": "OBX-2", "equals": ""}]}})
