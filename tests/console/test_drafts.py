"""Unsaved edits outlast whatever happens, and history can be gone back to."""

from playwright.sync_api import expect

from tests.support.assistant import add_by_hand, saved
from tests.support.browser import Browser, link_for
from tests.support.channels import channel, destination, mapping
from tests.support.console import open_tab, press, serious_faults
from tests.support.editor import field, from_menu, node, save, settled, show, stored
from tests.support.hl7 import admission

STORED_TEXT = """async () => {
    const store = await caches.open((await caches.keys())[0]);
    return Promise.all((await store.matchAll()).map((each) => each.text()));
}"""


def test_edits_outlast_leaving_a_reload_a_sign_out_and_a_new_sample(open_console, engine):
    engine.call("add_user", name="robin", grants={"default": "edit"})
    address = f"/channels/{saved(engine, feed := channel())}/edit?view=settings"
    page = open_console(engine, address, user="robin")
    field(page, "Description").fill("Okafor's feed")
    open_tab(page, "Test")
    page.get_by_role("link", name="your unsaved changes").click()
    expect(page.get_by_role("button", name="Undo")).to_be_enabled()
    settled(page, "Unsaved changes")
    [kept] = page.evaluate(STORED_TEXT)
    assert "Okafor" not in kept

    page.goto("/healthz")
    page.context.clear_cookies()
    again = Browser(engine.url).set_up(link_for(engine, "robin"))
    cookies = again.http.cookies.items()
    page.context.add_cookies([{"name": k, "value": v, "url": engine.url} for k, v in cookies])
    page.goto(f"/#{again.response.url.fragment}")
    expect(page.get_by_role("heading", name="Dashboard")).to_be_visible()
    page.goto(address)
    expect(field(page, "Description")).to_have_value("Okafor's feed")
    add_by_hand(engine, feed["id"], admission("1"))
    save(page)
    assert stored(engine, feed)["description"] == "Okafor's feed"
    assert page.evaluate(STORED_TEXT) == []


def test_a_stale_save_is_combined_with_the_other_persons(open_console, engine):
    feed = channel(mapping(), destination())
    page = open_console(engine, f"/channels/{saved(engine, feed)}/edit?node=out")
    field(page, "Id").fill("lab")
    show(page, "Settings")
    field(page, "Description").fill("mine")
    theirs = [mapping(then=["out", "copy"]), destination(), destination(name="copy")]
    engine.save(feed | {"nodes": theirs, "description": "theirs", "lanes": 3})
    press(page, "Save")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("You both changed description.")
    expect(field(dialog, "Changes")).to_contain_text("lanes: 3")
    assert serious_faults(page) == []
    press(dialog, "Combine with my edits")
    save(page)
    both = stored(engine, feed)
    assert (both["description"], both["lanes"]) == ("mine", 3)
    assert [each["id"] for each in both["nodes"]] == ["map", "lab", "copy"]
    assert both["nodes"][0]["next"] == ["lab", "copy"]


def test_a_deploy_shows_its_changes_and_an_old_revision_is_restored(open_console, engine):
    engine.deploy(feed := channel())
    engine.save(feed | {"nodes": [destination(description="second thoughts")]})
    page = open_console(engine, f"/channels/{feed['id']}/edit")
    press(page, "Deploy…")
    expect(page.locator(".cm-changedLine")).to_have_text(["    description: second thoughts"])
    press(page, "Cancel")
    open_tab(page, "History")
    page.get_by_role("button", name="Deployed").click()
    press(page, "Restore")
    expect(node(page, "out")).to_contain_text("Discard")
    save(page)
    assert not engine.status(feed["id"])["undeployedChanges"]

    from_menu(page, "More actions", "Delete")
    press(page.get_by_role("dialog"), "Delete")
    expect(page.get_by_role("heading", name="Channels")).to_be_visible()
    assert feed["id"] not in [each["id"] for each in engine.call("list_objects")["objects"]]
