"""`apply`, `export` and `sample`."""

import base64
import json

from quayline.documents.yaml_files import write_document
from tests.formats.cases import dicom
from tests.support.assistant import Assistant, add_by_hand, saved
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import quayline
from tests.support.hl7 import admission
from tests.support.peers import send


def filed(folder, *documents):
    file = folder / f"{documents[0]['id']}.yaml"
    file.write_text("---\n".join(map(write_document, documents)))
    return file


def ids(engine):
    return [each["id"] for each in engine.call("list_objects")["objects"]]


def contents(folder):
    return {file.name: file.read_text() for file in folder.iterdir()}


def test_apply_with_deploy_puts_a_channel_live_even_if_it_was_stopped(engine, receiver, tmp_path):
    document = channel(destination(mllp(receiver.port)))
    file, feed = filed(tmp_path, document), document["id"]
    printed = engine.cli("apply", file, "--deploy")
    assert printed == f"channel {feed}: created, deployed and started\n"
    engine.control(feed, "stop")
    [again] = json.loads(engine.cli("apply", file, "--deploy", "--json"))
    assert (again["change"], again["state"]) == ("unchanged", "started")
    send(document, admission("1"))
    receiver.gets("1")


def test_a_dry_run_shows_the_diff_and_saves_nothing(engine, tmp_path):
    old, new = channel(description="before"), channel()
    revision = engine.save(old)["revision"]
    file = filed(tmp_path, old | {"description": "after"}, new)
    printed = engine.cli("apply", file, "--dry-run", "--deploy")
    assert "\n-description: before\n+description: after\n" in printed
    assert f"channel {new['id']}: would be created" in printed
    status = engine.status(old["id"])
    assert (status["savedRevision"], status["state"]) == (revision, "undeployed")
    assert new["id"] not in ids(engine)


def test_all_problems_of_all_files_come_at_once_and_nothing_is_saved(engine, tmp_path):
    sound, misspelled = channel(), channel(mapping(then=["ot"]), destination(), fromat="hl7")
    for document in (sound, misspelled, channel(destination(mllp(70_000)))):
        filed(tmp_path, document)
    printed = engine.cli("apply", tmp_path, succeeds=False)
    assert printed.startswith("error: 4 problems:\n")
    line = (tmp_path / f"{misspelled['id']}.yaml").read_text().splitlines().index("fromat: hl7") + 1
    assert f'{misspelled["id"]}.yaml:{line}, fromat: unknown key; did you mean "format"?' in printed
    assert "nodes[out].connector.port: this value is not allowed ('70000')" in printed
    assert sound["id"] not in ids(engine)


def test_a_file_that_cannot_be_read_is_named(engine, tmp_path):
    (broken := tmp_path / "broken.yaml").write_text("kind: channel\nid: [a\n")
    printed = engine.cli("apply", broken, tmp_path / "missing.yaml", succeeds=False)
    assert "broken.yaml, line 3" in printed
    assert "missing.yaml: no such file" in printed


def test_a_taken_port_fails_one_deploy_and_not_the_others(engine, receiver, tmp_path):
    blocked, free = channel(source=mllp(receiver.port)), channel()
    printed = engine.cli("apply", filed(tmp_path, blocked, free), "--deploy", succeeds=False)
    assert f"channel {blocked['id']} is saved, but not live" in printed
    assert str(receiver.port) in printed
    assert engine.status(free["id"])["state"] == "started"


def test_export_and_apply_are_a_stable_round_trip(engine, own_engine, tmp_path):
    script = "// Größe: 'a' #b\nif (true) {\n\tqie.info(\"0123\");\n}\n"
    samples = [{"description": "no", "body": admission("1").decode()}]
    feed = saved(
        engine, channel(mapping(script), destination(), description="2.10", samples=samples)
    )
    with Assistant(engine) as assistant:
        assistant.push(feed, base64.b64encode(dicom.study()), "dicom")
        assistant.push(feed, "AP8=", "binary")
    engine.cli("export", tmp_path / "first")

    changes = json.loads(engine.cli("apply", tmp_path / "first", "--json"))
    assert {each["change"] for each in changes} == {"unchanged"}
    own_engine.cli("apply", tmp_path / "first")
    own_engine.cli("export", tmp_path / "second")
    assert contents(tmp_path / "second") == contents(tmp_path / "first")
    copied = own_engine.call("get_object", kind="channel", id=feed)["object"]
    assert (copied["description"], len(copied["samples"])) == ("2.10", 3)
    assert copied["nodes"][0]["functions"][0]["script"] == script


def test_export_leaves_out_what_may_be_patient_data_unless_asked(engine, tmp_path):
    feed = saved(engine, channel())
    sample_id = add_by_hand(engine, feed, admission("1"))
    file = tmp_path / f"{feed}.channel.yaml"
    done = quayline("export", tmp_path, "--data", engine.data)
    assert f"may be patient data: sample {sample_id}" in done.stderr
    assert "samples" not in file.read_text()
    engine.cli("export", tmp_path, "--include-content")
    assert base64.b64encode(admission("1")).decode() in file.read_text()
    assert file.stat().st_mode & 0o777 == 0o600
    reads = [each for each in engine.audit() if each["type"] == "CONTENT_READ"]
    assert [each.get("sampleId") for each in reads].count(sample_id) == 1


def test_apply_updates_the_samples_that_a_file_lists_and_leaves_the_others(engine):
    document = channel(samples=[{"description": "listed", "body": "one"}])
    feed = saved(engine, document)
    add_by_hand(engine, feed, b"by hand")
    engine.save(document | {"samples": [{"description": "listed", "body": "three"}]})
    samples = engine.call("list_samples", channelId=feed)["samples"]
    assert [(each["description"], each["size"]) for each in samples] == [("listed", 5), ("", 7)]


def test_sample_add_prints_an_id_and_never_stores_the_files_name(engine, tmp_path):
    feed = saved(engine, channel())
    (file := tmp_path / "okafor.hl7").write_bytes(admission("1"))
    sample_id = engine.cli("sample", "add", feed, file).removesuffix("\n")
    [listed] = json.loads(engine.cli("sample", "list", feed, "--json"))
    assert (listed["id"], listed["origin"], listed["description"]) == (sample_id, "console", "")
    engine.cli("sample", "remove", feed, sample_id)
    assert engine.call("list_samples", channelId=feed)["samples"] == []
