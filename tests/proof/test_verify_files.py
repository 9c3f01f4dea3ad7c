"""`quayline verify`, on files as users write them."""

import base64
import importlib
import json
import re
from xml.etree import ElementTree

import pytest
import typer

from quayline.cli.verifying import conclude
from quayline.documents.yaml_files import read_documents, write_document
from quayline.errors import QuaylineError
from tests.formats.test_differences import NAMES
from tests.support.channels import channel, destination, mapping
from tests.support.engine import quayline
from tests.support.objects import password, service, table, text
from tests.support.pages import blocks

BODY = "MSH|^~\\&|LAB|NORTH|||20260314||ORU^R01|1|P|2.5.1\nPID|1||7||Okafor\nOBX|1||A\nOBX|2||B\n"
[PAGE] = (content for kind, content in blocks("proof/expectations") if kind == "yaml")


@pytest.fixture
def verified(verify_texts):
    def verify(*documents, **limits):
        texts = (each if isinstance(each, str) else write_document(each) for each in documents)
        return verify_texts({"all.yaml": "---\n".join(texts)}, **limits)

    return verify


def out(**expected):
    return {"destinations": {"out": expected}}


def scripted(verified, cases, *others, seconds=30, **keys):
    """Each case is a script and its sample's keys. Gives the samples' reports."""
    samples = [{"body": BODY, "expect": out()} | keys for _, keys in cases]
    for at, sample in enumerate(samples):
        sample["stubs"] = sample.get("stubs", {}) | {"metadata": {"CASE": at}}
    branches = (f"case '{at}': {{ {script}; break; }}" for at, (script, _) in enumerate(cases))
    script = "switch (qie.getMetadata('case')) {\n" + "\n".join(branches) + "}"
    document = channel(mapping(script), destination(), samples=samples, **keys)
    return verified(document, *others, scriptSeconds=seconds)[0]["samples"]


def texts_of(sample):
    return [each["text"] for each in sample["mismatches"]]


def line_with(content, wanted):
    return next(at for at, line in enumerate(content.splitlines(), 1) if wanted in line)


def test_the_command_reports_a_difference_with_its_line_in_text_and_in_junit(tmp_path):
    wrong = PAGE.replace("PV1-3: 4W", 'PV1-3: "<\\e>"').replace("{discarded: true}", "null")
    (file := tmp_path / "results.yaml").write_text(
        wrong + "---\n" + write_document(channel(id="bare"))
    )
    done = quayline("verify", tmp_path, "--junit", tmp_path / "new" / "verify.xml")
    assert done.returncode == 1
    assert f"{file}:{line_with(wrong, 'PV1-3: ')}: ehr: PV1-3 differs" in done.stdout
    assert 'actual:   "4W"' in done.stdout
    assert (
        "reached 3 of 3 nodes and 1 of 2 branches; no sample reaches is-result.fail" in done.stdout
    )
    assert "channel bare: untested (no samples)" in done.stdout
    root = ElementTree.parse(tmp_path / "new" / "verify.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "skipped")] == ["4", "1", "2"]
    assert root.find(".//failure").get("message") == "ehr: PV1-3 differs"


def test_the_command_does_not_succeed_if_nothing_was_tested(verified, capsys):
    reports = verified(channel(samples=[{"body": BODY}]))
    with pytest.raises(typer.Exit) as end:
        conclude(reports, as_json=True)
    [report] = json.loads(capsys.readouterr().out)["channels"]
    assert (end.value.exit_code, report["status"]) == (1, "untested")


def test_an_untested_channel_beside_one_that_passes_fails_only_a_strict_run(verified):
    reports = verified(PAGE, channel())
    conclude(reports, as_json=False)
    with pytest.raises(typer.Exit):
        conclude(reports, as_json=False, strict=True)


def test_the_manual_s_example_passes(verified):
    assert [each["status"] for each in verified(PAGE)[0]["samples"]] == ["passed"] * 3


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("ehr: {values:", "ehr: {valeus:", 'did you mean "values"?'),
        ("{discarded: true}", "{wrong: true}", "use one of: destinations"),
        ("{discarded: true}", "{}", "this expects nothing"),
        ("{discarded: true}", "{discarded: true, fails: true}", "neither fails nor reaches"),
        ("now: 2026-03-14T10:20:00", "now: tomorrow", "this is no time"),
        ("fails: {node:", "fails: {nod:", 'did you mean "node"?'),
        ("OBX-11: F, ", "OBX-11: {a: b}, ", "is no node's value"),
    ],
)
def test_an_expectation_that_is_not_valid_gives_its_file_and_line(verified, right, wrong, said):
    with pytest.raises(QuaylineError) as refusal:
        verified(PAGE.replace(right, wrong))
    assert f"all.yaml:{line_with(PAGE, right)}, samples[" in str(refusal.value)
    assert said in str(refusal.value)
    assert "problems" not in str(refusal.value)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_as_windows_saves_it_gives_the_same_report(verify_texts, encoding):
    wrong = PAGE.replace("PV1-3: 4W", "PV1-3: 0123")
    [report] = verify_texts({"a": wrong.replace("\n", "\r\n").encode(encoding)})
    assert [report] == verify_texts({"a": wrong})
    assert report["samples"][0]["mismatches"][0]["expected"] == "0123"


@pytest.mark.parametrize(
    ("name", "said"), [(b"Ren\xe9e", "is not UTF-8"), (b"\x1c", "has a control character")]
)
def test_a_character_that_yaml_cannot_hold_gives_its_line(verify_texts, name, said):
    data = f"# {'é' * 200}\n{PAGE}".encode().replace(b"Robin", name)
    with pytest.raises(QuaylineError, match=f"a, line {line_with(PAGE, 'Robin') + 1}: .*{said}"):
        verify_texts({"a": data})


def test_samples_keep_their_own_ids_and_lines_and_a_withheld_expect_is_skipped(verified):
    samples = [{"id": 1, "expect": "<withheld>"}, {"id": 0, "expect": {"discarded": True}}]
    file = write_document(channel(destination(), samples=[it | {"body": BODY} for it in samples]))
    skipped, failed = verified(file)[0]["samples"]
    assert (skipped["id"], skipped["status"], failed["id"]) == ("1", "skipped", "0")
    assert failed["mismatches"][0]["line"] == line_with(file, "discarded: true")
    with pytest.raises(QuaylineError, match=f":{line_with(file, 'id: 0')}, .*have one id"):
        verified(file.replace("id: 0", "id: '1'"))


def test_a_mistyped_name_cannot_make_a_check_that_always_holds(verified):
    never = {"messages": []}
    mistakes = {
        'webb: this zone has no such connection; did you mean "web"?': {
            "expect": {"connections": {"webb": never}}
        },
        "nope: this zone has no such channel": {"expect": {"channels": {"nope": never}}},
        "web: this is a web service": {"stubs": {"connections": {"web": [{"rows": [{"a": 1}]}]}}},
        "db: this is a database": {"stubs": {"connections": {"db": [{"body": [{"a": 1}]}]}}},
        "nope: this zone has no such variable": {"stubs": {"variables": {"nope": "A"}}},
        'limt: the channel has no such script variable; did you mean "limit"?': {
            "stubs": {"scriptVariables": {"limt": 2}}
        },
        "out: neither HL7 nor this sample has a segment PDI": {
            "expect": out(values={"PDI-19": None, "GT1": None, "ZZ1-1": "", "XYZ-1": []}),
            "body": BODY + "XYZ|1\n",
        },
    }
    cases = [("message.removeAllNodes('XYZ')", keys) for keys in mistakes.values()]
    web = service("https://a.invalid", id="web")
    database = {"kind": "connection", "id": "db", "type": "database", "url": "sqlite:///none"}
    samples = scripted(verified, cases, web, database, scriptVariables={"limit": 1})
    for sample, said in zip(samples, mistakes, strict=True):
        [found] = texts_of(sample)
        assert (sample["status"], found[: len(said)]) == ("failed", said)


def test_each_kind_of_expectation_can_fail(verified):
    approved = BODY.replace("Okafor", "Other")
    expectations = {
        "the channel has no destination otu": {"destinations": {"otu": {}, "out": {}}},
        "reaches out, which it should not": {"discarded": True},
        "nothing fails": {"fails": True},
        "out: PID-x cannot be read: column 5": out(values={"PID-x": "1"}),
        "out: OBX-3 differs": out(values={"OBX-3": ["A"]}),
        "out: PID-9 is missing": out(values={"PID-9": "A"}),
        "out: PID-5 differs": out(output=approved, ignore=["PID-3"]),
        "out: PID-x cannot be ignored": out(output=approved, ignore=["PID-x"]),
        "out: / differs in its delimiters": out(output=BODY.replace("Okafor", "Okafor||")),
        "out is hl7, and the approved output is not": out(output="{}"),
        "out: the number of messages differs": out(messages=[{}, {}]),
        "the reply: the number of messages differs": {"reply": {}},
        "lab: the number of calls differs": {"connections": {"lab": {}}},
    }
    cases = [("", {"expect": each}) for each in expectations.values()]
    samples = scripted(verified, cases, service("https://a.invalid", id="lab"))
    for sample, said in zip(samples, expectations, strict=True):
        [found] = texts_of(sample)
        assert (sample["status"], found[: len(said)]) == ("failed", said)


def test_a_failure_must_be_the_one_that_is_expected(verified):
    fails = [{"node": "map", "kind": "flagged", "text": "bad"}, {"kind": "script"}, {"text": "x"}]
    samples = scripted(
        verified, [("message.error('too bad')", {"expect": {"fails": it}}) for it in fails]
    )
    assert [each["status"] for each in samples] == ["passed", "failed", "failed"]


def test_a_missing_stub_is_named_cannot_be_caught_and_serves_once_pasted(verified):
    others = [service("{v:address}", id="fhir"), text("<withheld>", id="mrn")]
    others += [table(["a", "b"], "<withheld>", id="codes"), text(None, id="address", local=True)]
    others += [password({"env": "NOT_SET"})]
    cache = [{"key": "last", "value": "<withheld>"}]
    reads = [
        "qie.callRESTWebService('fhir', 'Patient')",
        "qie.getVariable('mrn')",
        "qie.doTableLookup('F', '', 'codes')",
        "qie.readFile('/srv/a.txt')",
        "channelCache.getValue('last')",
    ]
    scripts = [f"try {{ {each} }} catch {{}}" for each in reads]
    samples = scripted(verified, [(each, {}) for each in scripts], *others, cache=cache)
    assert {each["status"] for each in samples} == {"failed"}
    pasted = [read_documents(f"stubs: {it['mismatches'][0]['stub']}".encode())[0] for it in samples]
    samples = scripted(verified, list(zip(scripts, pasted, strict=True)), *others, cache=cache)
    assert {each["status"] for each in samples} == {"passed"}


def test_stubs_give_what_they_state(verified):
    answers = [{"when": "GET b", "body": {"n": 1}}, {"status": 404}, {"body": "2"}, {"body": "3"}]
    stubs = {
        "now": "2030-05-06T07:08:09Z",
        "connections": {"web": answers, "down": [{"away": True}]},
        "variables": {"name": "stubbed"},
        "scriptVariables": {"limit": [2]},
        "channelCache": {"count": 41},
        "sharedCache": {"beds/4W": "taken", "global:default/all": True},
    }
    get = "qie.callRESTWebService('web', '{}', 'GET', null, null, null, null, true).{}".format
    values = {
        "new Date().toISOString()": "2030-05-06T07:08:09.000Z",
        f"[{get('a', 'status')}, {get('b', 'body')}, {', '.join([get('a', 'body')] * 3)}]": (
            '404,{"n": 1},2,3,3'
        ),
        "[qie.getVariable('name'), limit[0], kept]": "stubbed,2,own",
        "[channelCache.increment('count'), channelCache.getKeys()]": "42,count",
        "[qie.getSharedCache('4W', 'beds'), qie.getSharedCache('all', 'default', 'global')]": (
            "taken,true"
        ),
    }
    cases = [
        (f"message.setValue('PID-4', String({code}))", {"expect": out(values={"PID-4": value})})
        for code, value in values.items()
    ]
    cases.append(("qie.callRESTWebService('down')", {"expect": {"fails": {"kind": "outage"}}}))
    others = [service("https://a.invalid", id=name) for name in ("web", "down")]
    samples = scripted(
        verified,
        [(script, keys | {"stubs": stubs}) for script, keys in cases],
        *others,
        text("saved", id="name"),
        scriptVariables={"limit": [1], "kept": "own"},
    )
    assert [each["mismatches"] for each in samples] == [[]] * len(cases)


def test_a_script_that_loops_costs_only_its_own_sample(verified):
    unparsed = {"body": "no message", "expect": {"fails": {"kind": "parse"}}}
    looped, other = scripted(verified, [("for (;;);", {}), ("", unparsed)], seconds=1)
    assert (looped["status"], other["status"]) == ("failed", "passed")
    assert re.match(r"fails at map.* \(timeout\)", texts_of(looped)[0])


def test_a_channel_that_feeds_itself_is_stopped(verified):
    [sample] = scripted(verified, [("qie.addInboundMessage(message)", {})])
    assert "1,000 messages at most" in texts_of(sample)[0]


def test_every_format_s_own_output_is_approved_and_a_changed_node_is_not(verified):
    def documents(outputs):
        for name, output in zip(NAMES, outputs, strict=True):
            case = importlib.import_module(f"tests.formats.cases.{name}").CASE
            path, value = case.editable[0], "OTk5" if name == "binary" else "9"
            edit = mapping(f"if (qie.getMetadata('EDIT')) message.setValue({path!r}, {value!r})")
            sample = {"encoding": "base64", "body": base64.b64encode(case.message).decode()}
            sample["expect"] = out(output=output)
            samples = [sample, sample | {"stubs": {"metadata": {"EDIT": "yes"}}}]
            keys = {"format": name, "formatOptions": case.options, "samples": samples}
            yield channel(edit, destination(), **keys)

    first = verified(*documents([None] * len(NAMES)))
    second = verified(*documents(each["samples"][0]["outputs"][0]["message"] for each in first))
    for name, report in zip(NAMES, second, strict=True):
        same, edited = report["samples"]
        assert (same["mismatches"], edited["status"]) == ([], "failed"), name
        assert "differs" in texts_of(edited)[0], name
