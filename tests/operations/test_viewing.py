"""What the console shows of messages, and how it edits and exports them."""

import base64
import importlib
import io
import zipfile
from pathlib import Path

import pydicom
import pytest
from lxml import etree

from quayline.formats import FORMATS
from tests.support import calls
from tests.support.assistant import Assistant
from tests.support.channels import channel, destination, mapping
from tests.support.engine import RefusedError, eventually
from tests.support.hl7 import admission
from tests.support.peers import send

FAILS_FOR_BAD = "if (message.getValue('PID-5.1') === 'Bad') throw new Error('=cannot map');"
FROM_CHANNEL = {"type": "channel"}
HOSTILE = ["=1+1", "@SUM(A1)", "<r><t>a</t></r>", "007"]
SHEET = "{http://schemas.openxmlformats.org/spreadsheetml/2006/main}"


def encoded(data):
    return base64.b64encode(data).decode()


def view(engine, what, channel_id, message, **more):
    return engine.call(f"view_message_{what}", channelId=channel_id, message=message, **more)[
        "view"
    ]


def with_sample(engine, data, **settings):
    document = channel(**settings)
    engine.save(document)
    added = engine.call("add_sample", channelId=document["id"], content=encoded(data))
    return document["id"], {"sampleId": added["sampleId"]}, added["revision"]


def content_reads(engine, tool):
    entries = engine.audit()
    return [each for each in entries if (each["type"], each.get("tool")) == ("CONTENT_READ", tool)]


@pytest.fixture(scope="module")
def stocked(engine):
    document = channel(mapping(FAILS_FOR_BAD, "message.setValue('MSH-5', 'OUT')"), destination())
    engine.deploy(document)
    names = ["Alder", "Bad", *HOSTILE]
    send(document, *(admission(f"c{at}", name) for at, name in enumerate(names, 1)))
    eventually(lambda: engine.status(document["id"])["destinations"][0]["delivered"], 5)
    return document["id"]


@pytest.mark.parametrize("name", FORMATS.names())
def test_each_format_has_a_tree_whose_paths_find_their_nodes(engine, name):
    case = importlib.import_module(f"tests.formats.cases.{name}").CASE
    channel_id, sample, _ = with_sample(
        engine, case.message, format=name, formatOptions=case.options, source=FROM_CHANNEL
    )
    node = {"path": "/", "hasChildren": True}
    while node["hasChildren"]:
        node = view(engine, "nodes", channel_id, sample, path=node["path"])["nodes"][0]
    assert view(engine, "path", channel_id, sample, path=node["path"])["count"] == 1
    assert view(engine, "text", channel_id, sample)["format"] == name


def test_hl7_nodes_have_the_standards_names(engine, stocked):
    fields = view(engine, "nodes", stocked, {"messageId": "1"}, path="PID")["nodes"]
    assert {each["path"]: each["name"] for each in fields}["PID-5"] == "Patient Name"
    [family, *_] = view(engine, "nodes", stocked, {"messageId": "1"}, path="PID-5")["nodes"]
    assert (family["path"], family["name"], family["value"]) == ("PID-5.1", "Family Name", "Alder")


def test_a_long_message_comes_a_page_at_a_time(engine):
    text = admission("1").decode() + "".join(f"NTE|{at}|{'x' * 300}\r" for at in range(1, 1001))
    page = view(engine, "nodes", None, {"text": text}, offset=900, limit=50)
    assert (len(page["nodes"]), page["total"]) == (50, text.count("\r"))
    start = view(engine, "text", None, {"text": text})
    assert (start["text"], start["characters"]) == (text[:200_000], len(text))
    assert view(engine, "text", None, {"text": text}, whole=True)["text"] == text


def test_large_messages_of_one_size_do_not_share_a_tree(engine):
    def family_in(name):
        text = admission("1", name).decode() + f"NTE|1||{'x' * 600_000}\r"
        return view(engine, "nodes", None, {"text": text}, path="PID-5")["nodes"][0]["value"]

    names = ["Alder", "Alder", "Birch", "Alder"]
    assert list(map(family_in, names)) == names


def test_each_large_message_is_listed_and_audited_with_its_own_patient(engine):
    engine.deploy(document := channel())
    padding = b"NTE|1||" + b"x" * 600_000 + b"\r"
    send(document, *(admission("1", patient=each) + padding for each in ("p1", "p2")))
    for message_id in "1212":
        view(engine, "nodes", document["id"], {"messageId": message_id})
    first, second, *again = (
        it["patients"] for it in content_reads(engine, "view_message_nodes")[-4:]
    )
    assert first != second
    assert again == [first, second]
    rows = engine.call("browse_messages", channelId=document["id"])["rows"]
    assert [row["values"][0] for row in rows] == ["p2", "p1"]


def test_what_does_not_parse_or_decode_is_still_shown(engine):
    channel_id, sample, _ = with_sample(engine, b"Ren\xe9e is no HL7")
    assert view(engine, "nodes", channel_id, sample)["fault"]
    shown = view(engine, "text", channel_id, sample)
    assert (shown["text"].endswith("e is no HL7"), shown["isExact"]) == (True, False)


def test_a_malformed_path_is_an_answer_with_its_column(engine, stocked):
    verdict = view(engine, "path", stocked, {"messageId": "1"}, path="PID-x")
    assert (verdict["valid"], "column 5" in verdict["reason"]) == (False, True)


def test_a_comparison_names_the_changed_field_and_audits_both_messages(engine, stocked):
    sides = {"before": {"messageId": "1"}, "after": {"messageId": "1", "which": "message"}}
    [change] = engine.call("view_message_changes", channelId=stocked, **sides)["view"]["changes"]
    assert (change["path"], change["name"], change["after"]) == (
        "MSH-5",
        "Receiving Application",
        "OUT",
    )
    reads = content_reads(engine, "view_message_changes")
    assert sorted((each["kind"], each["messageId"]) for each in reads) == [
        ("message", "1"),
        ("source", "1"),
    ]


def test_browsing_gives_search_fields_and_errors(engine, stocked):
    table = engine.call("browse_messages", channelId=stocked, queue="error")
    [row] = table["rows"]
    values = dict(zip((each["path"] for each in table["columns"]), row["values"], strict=True))
    assert (values["PID-5.1"], row["errorKind"]) == ("Bad", "script")
    assert "=cannot map" in row["errorText"]


def test_a_user_of_another_zone_can_view_and_export_nothing(engine, stocked):
    engine.call("add_zone", name="elsewhere")
    engine.call("add_user", name="olga", grants={"elsewhere": "edit"})
    headers = {"Authorization": f"Bearer {engine.token(user='olga', audience='api')}"}
    first = {"messageId": "1"}
    for name, arguments in {
        "view_message_text": {"message": first},
        "view_message_nodes": {"message": first},
        "view_message_path": {"message": first, "path": "PID"},
        "view_message_changes": {"before": {"text": ""}, "after": first},
        "browse_messages": {},
        "export_messages": {"shape": "messages"},
    }.items():
        url, body = f"{engine.url}/api/{name}", {"channelId": stocked, **arguments}
        refusal = calls.post(url, json=body, headers=headers).json()
        assert refusal["message"].startswith("there is no such channel"), name


def exported(engine, channel_id, **arguments):
    result = engine.call("export_messages", channelId=channel_id, **arguments)
    return zipfile.ZipFile(io.BytesIO(base64.b64decode(result["content"])))


def test_an_export_holds_the_bytes_as_received_and_is_audited(engine, stocked):
    files = exported(engine, stocked, shape="messages", messageIds=["2", "1"])
    assert {name: files.read(name) for name in files.namelist()} == {
        "1.hl7": admission("c1", "Alder"),
        "2.hl7": admission("c2", "Bad"),
    }
    read = content_reads(engine, "export_messages")[-1]
    assert (read["messageIds"], bool(read["patients"])) == ("1 2", True)


def test_the_export_of_a_batch_is_audited_with_its_members_patients(engine):
    engine.deploy(document := channel())
    send(document, admission("1", patient="p1") + admission("2", patient="p2"))
    exported(engine, document["id"], shape="messages", messageIds=["1"])
    assert len(content_reads(engine, "export_messages")[-1]["patients"].split()) == 2


def test_every_cell_of_a_spreadsheet_is_text(engine, stocked):
    book = exported(engine, stocked, shape="spreadsheet", paths=["PID-5"])
    sheet = etree.fromstring(book.read("xl/worksheets/sheet1.xml"))
    assert {each.get("t") for each in sheet.iter(f"{SHEET}c")} == {"s"}
    assert list(sheet.iter(f"{SHEET}f")) == []
    strings = etree.fromstring(book.read("xl/sharedStrings.xml"))
    assert set(HOSTILE) <= {"".join(each.itertext()) for each in strings}


def test_an_edit_of_an_assistants_sample_makes_it_a_persons(engine):
    saved = engine.save(channel())
    naming = {"channelId": saved["id"]}
    with Assistant(engine) as assistant:
        pushed = assistant.call(
            "push_sample",
            **naming,
            revision=saved["revision"],
            description="invented",
            format="hl7",
            body=admission("1").decode(),
        )
        change = [{"path": "PID-5.1", "value": "Real & True"}]
        engine.call("edit_sample", **naming, **pushed, edits=change)
        [listed] = assistant.call("list_samples", **naming)["samples"]
    assert (listed["origin"], listed["readable"]) == ("console", False)
    body = engine.call("get_sample", **naming, sampleId=pushed["sampleId"])["body"]
    assert body == admission("1", "Real \\T\\ True").decode()
    with pytest.raises(RefusedError, match="stale_revision"):
        engine.call("edit_sample", **naming, **pushed, description="late")


def test_editing_a_dicom_tag_keeps_the_pixels(engine):
    data = Path(pydicom.examples.get_path("ct")).read_bytes()
    channel_id, sample, revision = with_sample(engine, data, format="dicom", source=FROM_CHANNEL)
    edits = [{"path": "/PatientName", "value": "Doe^Jo"}, {"path": "/0010,0020"}]
    engine.call("edit_sample", channelId=channel_id, **sample, revision=revision, edits=edits)
    names = view(engine, "path", channel_id, sample, path="/PatientName")["values"]
    assert names == ["Doe^Jo"]
    assert view(engine, "path", channel_id, sample, path="/PatientID")["count"] == 0
    [listed] = engine.call("list_samples", channelId=channel_id)["samples"]
    assert listed["size"] > len(pydicom.dcmread(io.BytesIO(data)).PixelData)


@pytest.mark.parametrize(
    "correction",
    [{"text": admission("1", "Zoë").decode()}, {"edits": [{"path": "PID-5.1", "value": "Zoë"}]}],
    ids=["text", "edits"],
)
def test_a_correction_is_resubmitted_in_the_channels_character_set(engine, correction):
    document = channel(mapping(FAILS_FOR_BAD), destination(), formatOptions={"encoding": "latin-1"})
    engine.deploy(document)
    send(document, admission("1", "Bad"))
    naming = {"channelId": document["id"], "messageId": "1"}
    eventually(lambda: engine.errors(document["id"]))
    engine.call("resubmit_edited", **naming, **correction)
    eventually(lambda: engine.call("get_message_history", **naming)["queue"], "completed")
    sent = engine.call("get_message_content", **naming, encoding="base64")["body"]
    assert base64.b64decode(sent) == admission("1", "Zoë").decode().encode("latin-1")
    as_received = view(engine, "text", document["id"], {"messageId": "1"})["text"]
    assert as_received == admission("1", "Bad").decode()
