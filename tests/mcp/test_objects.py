"""Listing, reading and saving objects, and the schemas that describe them."""

import jsonschema
import pytest

from tests.support.assistant import add_by_hand, saved, setting
from tests.support.channels import channel, destination, mapping
from tests.support.hl7 import admission


def patched(assistant, feed, *steps):
    revision = assistant.revision(feed)
    return assistant.attempt("save_object", kind="channel", id=feed, patch=steps, revision=revision)


def stored(assistant, feed):
    return assistant.call("get_object", kind="channel", id=feed)["object"]


def test_what_is_saved_is_read_back(assistant):
    document = channel(description="Für die Station")
    revision = assistant.call("save_object", object=document)["revision"]
    fetched = assistant.call("get_object", kind="channel", id=document["id"])
    assert fetched == {"object": document | {"zone": "default"}, "revision": revision}


def test_a_save_needs_the_current_revision(assistant):
    document = channel()
    assert assistant.refusal("save_object", object=document, revision="1-0").startswith("stale_")
    first = assistant.call("save_object", object=document)["revision"]
    assert assistant.call("save_object", object=document, revision=first)["revision"] != first
    for old in ({}, {"revision": first}):
        refusal = assistant.refusal("save_object", object=document, **old)
        assert refusal.startswith("stale_revision: ")


def test_a_dry_run_saves_nothing(assistant):
    document = channel()
    assert assistant.call("save_object", object=document, dryRun=True) == {"saved": False}
    refusal = assistant.refusal("get_object", kind="channel", id=document["id"])
    assert refusal.startswith("not_found: ")


def test_a_wrong_document_gets_all_its_problems_and_changes_nothing(engine, assistant):
    document = channel()
    revision = engine.save(document)["revision"]
    nodes = [mapping("if (", name="out", then=["ot"]), destination(name="lost")]
    wrong = document | {"nodes": nodes, "descripton": "", "zone": "nowhere"}
    refusal = assistant.refusal("save_object", object=wrong, revision=revision)
    assert refusal.startswith("invalid: 5 problems")
    for place in ("zone:", "descripton:", "functions[0].script", "next[0]", "nodes[lost]"):
        assert place in refusal
    assert assistant.revision(document["id"]) == revision


def test_a_patch_changes_what_it_names(engine, assistant):
    feed = saved(engine, channel(description="old"))
    assert not patched(
        assistant, feed, {"op": "add", "path": "/description", "value": "new"}
    ).is_error
    assert stored(assistant, feed)["description"] == "new"


@pytest.mark.parametrize(
    "step",
    [
        {"op": "remove", "path": "/nothing"},
        {"op": "replace", "path": "/id", "value": "another"},
        {"op": "replace", "path": "", "value": []},
        {"path": "/description"},
    ],
)
def test_a_patch_that_does_not_apply_is_refused(engine, assistant, step):
    assert patched(assistant, saved(engine, channel()), step).content[0].text.startswith("invalid")


def test_a_patch_that_keeps_doubling_the_document_is_refused(engine, assistant):
    steps = [{"op": "copy", "from": "/source", "path": f"/source/{n}"} for n in range(100)]
    assert "fit size" in patched(assistant, saved(engine, channel()), *steps).content[0].text


def test_samples_are_withheld_and_no_save_changes_them(engine, assistant):
    feed = saved(engine, channel())
    add_by_hand(engine, feed, admission("1"))
    before = assistant.call("list_samples", channelId=feed)["samples"]
    with setting(engine, "mcp.returnMessageContent", True):
        document = stored(assistant, feed)
    assert [sample["body"] for sample in document["samples"]] == ["<withheld>"]
    for samples in (document["samples"], [], [{"body": "new"}], "nonsense"):
        changed = document | {"samples": samples}
        assistant.call("save_object", object=changed, revision=assistant.revision(feed))
        assert assistant.call("list_samples", channelId=feed)["samples"] == before


def test_a_patch_cannot_test_a_guess_at_a_sample(engine, assistant):
    feed = saved(engine, channel())
    add_by_hand(engine, feed, b"right")
    right, wrong = (
        patched(assistant, feed, {"op": "test", "path": "/samples/0/body", "value": guess})
        for guess in ("right", "wrong")
    )
    assert right.is_error
    assert right.content == wrong.content


def test_pages_give_each_object_once_though_others_are_added(engine, assistant):
    engine.call("add_zone", name="paged")
    names = [f"p{number}" for number in range(1, 6)]
    engine.save(*(channel(id=name, zone="paged") for name in names))
    with setting(engine, "mcp.maxPageSize", 2):
        pages = [assistant.call("list_objects", zone="paged", limit=50)]
        engine.save(channel(id="p0", zone="paged"))
        while cursor := pages[-1].get("nextCursor"):
            pages.append(assistant.call("list_objects", zone="paged", cursor=cursor))
    found = [[each["id"] for each in page["objects"]] for page in pages]
    assert found == [["p1", "p2"], ["p3", "p4"], ["p5"]]
    for cursor in (pages[0]["nextCursor"], "made up", "é", ""):
        assert assistant.refusal("list_objects", cursor=cursor).startswith("invalid: cursor")


def test_a_misspelled_id_gets_the_nearest_one(engine, assistant):
    engine.save(channel(id="admissions"))
    assert 'mean "admissions"' in assistant.refusal("get_object", kind="channel", id="admisions")


@pytest.mark.parametrize(
    "asked",
    [
        {"kind": "channel"},
        *({"nodeType": name} for name in ("condition", "mapping", "destination")),
        {"functionType": "script"},
        *({"connector": name} for name in ("mllp", "file", "discard")),
        {"kind": "channel", "connector": "mllp"},
    ],
    ids=str,
)
def test_a_schema_comes_with_an_example_that_fits_it(assistant, asked):
    described = assistant.call("get_schema", **asked)
    assert described["example"]
    jsonschema.validate(described["example"], described["schema"])


def test_the_example_channel_can_be_saved_as_it_is(assistant):
    example = assistant.call("get_schema", kind="channel")["example"]
    assert assistant.call("save_object", object=example)["saved"]
