import json
import re
import subprocess
import sys

import pytest
import typer

from quayline.cli import app
from quayline.scripting.api import FUNCTIONS
from quayline.scripting.wizard.entries import find, whole_wizard
from quayline.scripting.wizard.pages import pages
from tests.scripting.scripts import result_of
from tests.support.assistant import Assistant, setting
from tests.support.engine import quayline
from tests.support.pages import blocks
from tests.support.shared import ROOT

WIZARD = "get_code_wizard_reference"


@pytest.fixture(scope="module")
def reader(engine):
    with Assistant(engine, engine.token("read")) as client:
        yield client


@pytest.fixture(scope="module")
def builder(engine):
    with Assistant(engine) as client:
        yield client


def test_the_help_pages_are_what_the_declarations_give():
    """To remake them: python -m quayline.scripting.wizard.pages docs/scripting"""
    files = (ROOT / "docs/scripting").glob("api-*.md")
    assert {each.name: each.read_text(encoding="utf-8") for each in files} == pages()


def test_the_sandbox_has_just_the_functions_that_the_wizard_and_the_types_list():
    bound = result_of("""
        const all = { qie, messageCache, channelCache, StringUtils, message: message.__proto__ };
        return Object.entries(all).flatMap(([owner, object]) =>
          Object.getOwnPropertyNames(object).map((name) => `${owner}.${name}`));
    """)
    bound = set(bound) - {"message.constructor", "message.toJSON"}
    assert sorted(bound) == sorted(each.name for each in find(None, "function", None))
    typed = re.findall(r"(?m)^  (\w+)\(.*;$", quayline("script", "types").stdout)
    assert sorted(typed) == sorted(name.partition(".")[2] for name in bound)


def test_the_start_up_options_are_those_of_serve():
    serve = typer.main.get_command(app).commands["serve"]
    helps = {each.opts[0]: each for each in serve.params}
    variables = re.findall(r"QUAYLINE_\w+", " ".join([serve.help, *(p.help for p in serve.params)]))
    listed = {each.option: each.description for each in find(None, "javaOption", None)}
    assert set(listed) == {*helps, *variables, "TZ"}
    for option, parameter in helps.items():
        assert parameter.help in listed[option]
        assert not parameter.default or f"By default {parameter.default}." in listed[option]


def test_pages_of_twenty_add_up_to_the_whole_wizard(reader):
    page = reader.call(WIZARD)
    listed = page["entries"]
    assert len(listed) == 20
    while "nextCursor" in page:
        page = reader.call(WIZARD, cursor=page["nextCursor"], limit=60)
        listed += page["entries"]
    assert listed == json.loads(whole_wizard())["entries"]
    assert page["total"] == len(listed) > len(FUNCTIONS)


def test_an_entry_has_parameters_a_return_value_and_an_example(reader):
    [entry] = reader.call(WIZARD, query="stringutils.LEFTPAD start")["entries"]
    assert entry["signature"] == "StringUtils.leftPad(text, length, padding?)"
    assert [each["optional"] for each in entry["parameters"]] == [False, False, True]
    assert (entry["returns"], entry["exampleResult"]) == ("string | null", '"0007"')


@pytest.mark.parametrize(
    ("filters", "names"),
    [
        ({"object": "messageCache"}, ["getValue", "setValue", "remove", "getKeys"]),
        ({"object": "source", "query": "getNode"}, ["getNode"]),
        ({"kind": "javaOption", "query": "data folder --"}, ["--data", "QUAYLINE_DATA"]),
        ({"kind": "function", "query": "--port"}, []),
        ({"object": "qie", "kind": "javaOption"}, []),
        ({"query": "get.alue"}, []),
        ({"object": "message", "query": "age"}, []),
        ({"object": "message", "query": "exists"}, ["checkNodeExists"]),
    ],
)
def test_filters_narrow_the_entries(reader, filters, names):
    found = reader.call(WIZARD, **filters)["entries"]
    assert [each.get("method") or each["option"] for each in found] == names


def test_a_cursor_is_good_only_with_its_filters_and_a_page_has_a_cap(engine, reader):
    with setting(engine, "mcp.maxPageSize", 3):
        page = reader.call(WIZARD, object="qie", limit=50)
    assert len(page["entries"]) == 3
    assert reader.refusal(WIZARD, cursor=page["nextCursor"]).startswith("invalid: ")


def test_the_syntax_check_gives_every_error_and_needs_full_access(engine, reader, builder):
    script = "let okafor = ;\nqie.info(1);\nif (okafor {}"
    verdict = builder.call("check_script_syntax", script=script)
    assert not verdict["valid"]
    assert [(each["line"], each["column"]) for each in verdict["errors"]] == [(1, 14), (3, 12)]
    assert "okafor" not in json.dumps([verdict, engine.audit()])
    assert reader.refusal("check_script_syntax", script=script).startswith("forbidden: ")


def test_the_syntax_check_runs_nothing(builder):
    verdict = builder.call("check_script_syntax", script="for (;;) {} return missing")
    assert verdict == {"valid": True, "errors": []}


def test_a_megabyte_of_junk_gets_a_short_answer_and_more_is_refused(builder):
    verdict = builder.call("check_script_syntax", script="x = ;\n" * 170_000)
    assert verdict["truncated"]
    assert 1 <= len(verdict["errors"]) <= 100
    assert builder.refusal("check_script_syntax", script=";" * 2**21).startswith("invalid: ")


def test_an_installed_python_function_joins_the_sandbox_and_the_wizard(tmp_path):
    [extension] = (text for kind, text in blocks("scripting/scripts") if kind == "python")
    (tmp_path / "clinic_scripts.py").write_text(extension)
    (package := tmp_path / "clinic_scripts-1.dist-info").mkdir()
    (package / "METADATA").write_text("Name: clinic-scripts\nVersion: 1\n")
    (package / "entry_points.txt").write_text("[quayline.scripts]\nclinic = clinic_scripts\n")
    code = f"""if True:
        import sys; sys.path.append({str(tmp_path)!r})
        from quayline.scripting.wizard.entries import find
        from tests.scripting.scripts import error_of, result_of
        [entry] = find("clinic", None, None)
        print(entry.signature, entry.example_result, result_of(entry.example))
        print(error_of("clinic.checkDigit('x')"))
    """
    printed = subprocess.check_output([sys.executable, "-c", code], cwd=ROOT, text=True)
    assert printed.startswith("clinic.checkDigit(digits) 3 3\nError: ValueError(")
