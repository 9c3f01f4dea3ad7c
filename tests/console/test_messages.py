"""Searching, reading, mending and exporting stored messages, in a browser."""

import zipfile

import pytest
from playwright.sync_api import expect

from tests.support.assistant import add_by_hand
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.console import press, serious_faults
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.peers import Receiver, send

MARKUP = "<img src=x onerror=alert(1)>"
FAILS_FOR_BAD = "if (message.getValue('PID-5.1') === 'Bad') throw new Error('cannot map Bad');"


@pytest.fixture(scope="module")
def receiver():
    with Receiver() as peer:
        yield peer


def feed_of(engine, receiver, *messages):
    steps = mapping(FAILS_FOR_BAD, "message.setValue('MSH-5', 'LAB')")
    document = channel(steps, destination(mllp(receiver.port)))
    engine.deploy(document)
    send(document, *messages)

    def waiting():
        queues = engine.status(document["id"])["queues"]
        return queues["inbound"] + queues["outbound"]

    eventually(waiting, 0)
    return document["id"]


@pytest.fixture(scope="module")
def feed(engine, receiver):
    return feed_of(
        engine,
        receiver,
        admission("c1", "Alder", patient="p1"),
        admission("c2", "Bad", patient="p2"),
        admission("c3", MARKUP, patient="p3"),
    )


def listed(page):
    return page.get_by_role("table", name="Messages").get_by_role("link")


def test_a_search_finds_messages_and_keeps_patient_data_out_of_the_link(open_console, engine, feed):
    page = open_console(engine, f"/channels/{feed}/messages")
    expect(listed(page)).to_have_text(["3", "2", "1"])
    expect(page.get_by_role("cell", name=MARKUP)).to_be_visible()
    assert serious_faults(page) == []

    page.get_by_label("Patient", exact=True).fill("P1")
    page.get_by_label("Received from").fill("2020-01-01T00:00")
    page.keyboard.press("Enter")
    expect(listed(page)).to_have_text(["1"])
    kept = page.evaluate("JSON.stringify([location.search, history.state, {...sessionStorage}])")
    assert ("from=" in kept, "P1" in kept) == (True, False)

    listed(page).click()
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_label("Patient", exact=True)).to_have_value("P1")

    press(page, "Clear the search")
    press(page, "Add a condition on a field")
    field = page.get_by_label("Field", exact=True)
    field.fill("PID-x")
    page.get_by_label("Value", exact=True).fill("Bad")
    page.keyboard.press("Enter")
    expect(field).to_have_attribute("aria-invalid", "true")
    field.fill("PID-5.1")
    field.press("Enter")
    expect(listed(page)).to_have_text(["2"])


def test_a_message_shows_its_fields_outputs_and_responses(open_console, engine, feed):
    page = open_console(engine, f"/channels/{feed}/messages/3", theme="dark")
    tree = page.get_by_role("tree")
    tree.press("ArrowDown")
    tree.press("ArrowRight")
    expect(tree.get_by_role("treeitem", name="PID-5 Patient Name")).to_contain_text(MARKUP)
    for _ in range(3):
        tree.press("ArrowDown")
    expect(page.get_by_role("region", name="Selected field")).to_contain_text("PID-5")
    page.get_by_role("button", name="Path source, map, out").click()
    expect(page.locator("[data-node=map]")).to_have_attribute("data-state", "visited")

    page.get_by_role("button", name="To out").click()
    page.reload()
    changes = page.get_by_role("table", name="Changed fields")
    expect(changes.get_by_role("cell")).to_have_text(
        ["MSH-5 Receiving Application", "ENGINE", "LAB"]
    )
    expect(page.get_by_role("textbox", name="To out")).to_contain_text("|LAB|")
    assert serious_faults(page) == []

    page.get_by_role("button", name="Response from out").click()
    expect(tree.get_by_role("treeitem", name="MSA")).to_contain_text("MSA|AA|c3")


def test_errors_are_mended_resubmitted_and_discarded(open_console, engine, receiver):
    # The line feed in the last field must outlive the editor, which knows only line feeds.
    first = admission("m1", "Bad", patient="p1") + b"NTE|1||one\ntwo\r"
    others = admission("m2", "Bad", patient="p2"), admission("m3", "Fine", patient="p1")
    feed = feed_of(engine, receiver, first, *others)
    page = open_console(engine, f"/channels/{feed}/errors")
    expect(page.get_by_role("button", name="Script error at map")).to_contain_text("2")
    expect(page.get_by_text("cannot map Bad")).to_have_count(2)
    assert serious_faults(page) == []

    page.get_by_role("link", name="Message 1").click()
    press(page, "Edit and resubmit")
    dialog = page.get_by_role("dialog", name="Edit and resubmit")
    editor = dialog.get_by_role("textbox", name="The message's text")
    editor.press("Control+End")
    editor.press_sequentially("ZZZ|1")
    dialog.get_by_text("Fields", exact=True).click()
    dialog.get_by_label("Path").fill("PID-5.1")
    dialog.get_by_label("Value").fill("Good")
    press(dialog, "Set")
    expect(dialog.get_by_role("treeitem", name="PID")).to_contain_text("Good")
    press(dialog, "Resubmit")
    press(page, "Resubmit anyway")
    expect(page.get_by_role("status", name="Queue")).to_have_text("Completed")
    naming = {"channelId": feed, "message": {"messageId": "1", "which": "edited"}}
    edited = engine.call("view_message_text", **naming)["view"]["text"]
    assert edited.rstrip("\r") == first.replace(b"Bad", b"Good").decode() + "ZZZ|1"

    page.get_by_role("link", name="Back to the list").click()
    press(page, "Resubmit all")
    expect(page.get_by_text("Resubmitted 1 message.")).to_be_visible()
    eventually(lambda: engine.status(feed)["queues"]["inbound"], 0)
    page.get_by_label("Select message 2").check()
    press(page, "Discard 1 selected")
    press(page, "Discard")
    expect(page.get_by_role("heading", name="No errors")).to_be_visible()


def test_messages_are_exported_and_backfilled(open_console, engine, receiver):
    feed = feed_of(engine, receiver, admission("b1"), admission("b2"))
    page = open_console(engine, f"/channels/{feed}/messages")
    page.get_by_label("Select message 2").check()
    press(page, "Export")
    page.get_by_label("The messages themselves").check()
    with page.expect_download() as download:
        press(page, "Download")
    with zipfile.ZipFile(download.value.path()) as files:
        assert [files.read(name) for name in files.namelist()] == [admission("b2")]

    press(page, "Backfill")
    dialog = page.get_by_role("dialog", name="Backfill")
    expect(dialog).to_contain_text("Copies of 1 message")
    dialog.get_by_label("out", exact=True).check()
    press(dialog, "Start the backfill")
    eventually(lambda: receiver.ids.count("b2"), 2)


def test_a_viewer_sees_no_control_that_changes_anything(open_console, engine, feed):
    engine.call("add_user", name="vera", grants={"default": "view"})
    add_by_hand(engine, feed, admission("1"))
    page = open_console(engine, f"/channels/{feed}/messages", user="vera")
    for tab, landmark in [
        ("messages", "Alder"),
        ("errors", "cannot map Bad"),
        ("messages/2", "cannot map Bad"),
        ("samples", "Okafor"),
    ]:
        page.goto(f"/channels/{feed}/{tab}")
        expect(page.get_by_text(landmark).first).to_be_visible()
        names = " ".join(page.get_by_role("main").locator("button, a").all_inner_texts())
        for verb in ("esubmit", "Discard", "Backfill", "Test", "Add a sample", "Delete"):
            assert verb not in names
