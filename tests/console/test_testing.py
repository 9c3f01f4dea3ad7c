"""Samples, the Test tab and the lookup tools, in a browser."""

import pydicom
from playwright.sync_api import expect

from tests.support.assistant import add_by_hand, saved
from tests.support.channels import channel, destination, mapping
from tests.support.console import open_tab, press, serious_faults
from tests.support.hl7 import admission


def steps(page):
    return page.get_by_role("navigation", name="Steps").get_by_role("button")


def at_test_tab(open_console, engine, document, **options):
    add_by_hand(engine, saved(engine, document), admission("1"))
    return open_console(engine, f"/channels/{document['id']}/test", **options)


def test_a_sample_is_pasted_edited_and_deleted(open_console, engine):
    fields = [{"name": "id", "length": 3}, {"name": "ward", "length": 4}]
    document = channel(source={"type": "channel"}, format="fixed", formatOptions={"fields": fields})
    page = open_console(engine, f"/channels/{saved(engine, document)}/samples")
    press(page, "Add a sample")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("AI assistants can see this")
    dialog.get_by_label("Description").fill("one bed")
    press(dialog, "Add")
    expect(dialog.get_by_text("Paste a message here.")).to_be_visible()
    dialog.get_by_role("textbox", name="Message").fill("0074WES")
    press(dialog, "Add")
    expect(page.get_by_role("button", name="one bed")).to_contain_text("From a person")
    page.get_by_role("treeitem").click()
    expect(page.get_by_role("treeitem", name="ward")).to_contain_text("4WES")
    assert serious_faults(page) == []

    press(page, "Edit")
    dialog.get_by_role("textbox", name="The message's text").fill("0075EAS")
    add_by_hand(engine, document["id"], b"0081ICU")
    press(dialog, "Save")
    expect(dialog).to_contain_text("was changed while you edited")
    press(dialog, "Save")
    expect(page.get_by_role("treeitem", name="ward")).to_contain_text("5EAS")

    press(page, "Delete")
    press(dialog, "Delete")
    expect(page.get_by_role("heading", name="1 sample")).to_be_visible()


def test_an_uploaded_dicom_file_has_its_tags_edited_and_lends_no_name(open_console, engine):
    feed = saved(engine, channel(source={"type": "channel"}, format="dicom"))
    page = open_console(engine, f"/channels/{feed}/samples")
    press(page, "Add a sample")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_text("Choose a file")).to_be_visible()
    dialog.locator("input[type=file]").set_input_files(pydicom.examples.get_path("ct"))
    press(dialog, "Add")
    press(page, "Edit tags")
    dialog.get_by_label("Path").fill("/Rows")
    dialog.get_by_label("Value").fill("many")
    press(dialog, "Set")
    expect(dialog.get_by_label("Value")).to_have_attribute("aria-invalid", "true")
    dialog.get_by_role("treeitem", name="0010,0010 PatientName").click()
    dialog.get_by_label("Value").fill("Doe^Jo")
    press(dialog, "Set")
    press(dialog, "Save")
    expect(dialog).to_be_hidden()
    expect(page.get_by_role("treeitem", name="0010,0010 PatientName")).to_contain_text("Doe^Jo")
    [sample] = engine.call("list_samples", channelId=feed)["samples"]
    assert sample["description"] == ""


def test_a_run_shows_changes_and_takes_the_chosen_message_and_way(open_console, engine):
    spawn = """
        for (const name of ['First', 'Second']) {
            const copy = qie.parseHL7String(message.getNode('/'));
            copy.setValue('PID-5.1', name);
            qie.spawnNewMessage(copy);
        }"""
    document = channel(
        mapping("message.setValue('PID-5.1', 'Mapped'); qie.info('hello')", then=["spawn"]),
        mapping(spawn, name="spawn", then=["out", "mark"]),
        mapping("message.setValue('PID-5.1', 'Marked')", name="mark", then=["other"]),
        destination(),
        destination(name="other"),
    )
    page = at_test_tab(open_console, engine, document, theme="dark")
    press(page, "Start")
    expect(page.get_by_text("Next is map")).to_be_visible()
    page.keyboard.press("Enter")
    changes = page.get_by_role("table", name="Changed fields")
    expect(changes.get_by_role("cell")).to_have_text(["PID-5.1 Family Name", "Okafor", "Mapped"])
    expect(page.get_by_role("log")).to_contain_text("hello")
    assert serious_faults(page) == []

    press(page, "Run to the end")
    page.get_by_role("combobox", name="Go on with").click()
    page.get_by_role("option", name="Spawned message 2").click()
    expect(page.get_by_role("treeitem", name="PID")).to_contain_text("Second")
    page.get_by_role("radio", name="mark").check()
    press(page, "Run to the end")
    expect(page.get_by_text("Nothing was delivered")).to_be_visible()
    expect(steps(page)).to_contain_text(["source", "map", "spawn", "mark", "other"])
    steps(page).nth(3).click()
    expect(changes.get_by_role("cell")).to_contain_text(["PID-5.1", "Second", "Marked"])


def test_a_slow_step_is_stopped_and_a_failing_one_explained(open_console, engine):
    document = channel(mapping("qie.pause(500000)"), destination())
    page = at_test_tab(open_console, engine, document)
    press(page, "Run to the end")
    expect(page.get_by_text("Running map")).to_be_visible()
    press(page, "Stop the step")
    expect(page.get_by_text("You stopped the run at map.")).to_be_visible()

    engine.save(document | {"nodes": [mapping("\nthrow new Error('no ward')"), destination()]})
    press(page, "Run to the end")
    expect(page.get_by_role("alert")).to_contain_text("Failed at map, function 1, line 2")
    expect(page.get_by_role("alert")).to_contain_text("no ward")


def test_the_tools_find_paths_and_try_expressions(open_console, engine):
    page = open_console(engine, "/tools")
    page.get_by_label("Message", exact=True).fill(admission("1").decode() + "NTE|1\r" * 100)
    page.get_by_role("treeitem", name="Show more (3 left)").click()
    expect(page.get_by_role("treeitem").last).to_contain_text("NTE[100]")
    page.get_by_role("treeitem", name="PID").click()
    page.get_by_role("treeitem", name="PID-5 ").click()
    page.get_by_role("treeitem", name="PID-5.2").click()
    path = page.get_by_role("textbox", name="Path")
    expect(path).to_have_value("PID-5.2")
    expect(page.get_by_role("status").filter(has_text="1 match")).to_contain_text("Given Name")
    path.fill("PID-")
    expect(path).to_have_attribute("aria-invalid", "true")
    assert serious_faults(page) == []

    open_tab(page, "HL7 dictionary")
    page.get_by_label("Search the HL7 dictionary").fill("sex")
    press(page, "PID-8")
    expect(page.get_by_text("Table 0001 has these values")).to_be_visible()

    open_tab(page, "Cron")
    page.get_by_label("Cron schedule").fill("0 30 6 ? * SUN")
    expect(page.get_by_role("row", name="Sunday").filter(has_text="06:30:00")).to_have_count(10)

    open_tab(page, "Date formats")
    page.get_by_label("Date format").fill("'in' G")
    expect(page.get_by_role("cell")).to_have_text("in AD")

    open_tab(page, "Regular expressions")
    page.get_by_label("Regular expression").fill(r"(\d)W")
    page.get_by_label("Text to search").fill("none\nward 4W")
    expect(page.get_by_role("cell")).to_have_text(["2", "4W", "4"])
