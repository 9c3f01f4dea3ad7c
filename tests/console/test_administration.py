import re

from playwright.sync_api import expect

from tests.support.browser import Browser
from tests.support.console import open_tab, serious_faults
from tests.support.engine import eventually
from tests.support.oauth import knock


def setting(engine, key):
    return engine.call("list_settings")["settings"][key]


def test_a_zone_a_user_and_a_token_are_made_and_the_user_removed(engine, open_console):
    page = open_console(engine, "/admin/people/zones")
    dialog = page.get_by_role("dialog")
    page.get_by_role("button", name="Add zone").click()
    dialog.get_by_label("Name").fill("lab")
    page.keyboard.press("Enter")
    expect(page.get_by_role("cell", name="lab")).to_be_visible()

    open_tab(page, "Users")
    page.get_by_role("button", name="Add user").click()
    name = dialog.get_by_label("Name")
    name.fill("no spaces")
    dialog.get_by_role("radiogroup", name="Right in lab").get_by_text("manage").click()
    name.press("Enter")
    expect(name).to_have_accessible_description(re.compile("not a valid user name"))
    expect(name).to_have_value("no spaces")
    assert serious_faults(page) == []
    name.fill("ines")
    name.press("Enter")
    assert Browser(engine.url).set_up(dialog.locator("pre").inner_text()).is_signed_in()
    assert engine.call("list_users")["users"][-1]["grants"] == {"lab": "manage"}
    page.keyboard.press("Escape")

    open_tab(page, "Tokens")
    page.get_by_role("button", name="New token").click()
    dialog.get_by_label("Acts for").select_option("ines")
    page.get_by_role("button", name="Make token").click()
    token = {"access_token": dialog.get_by_text("quay_").inner_text()}
    assert knock(engine, token) == 200
    page.keyboard.press("Escape")

    open_tab(page, "Users")
    page.get_by_role("row", name="ines").get_by_role("button", name="Remove").click()
    dialog.get_by_role("button", name="Remove").click()
    expect(dialog).to_be_hidden()  # while it is open, no row has a role
    expect(page.get_by_role("row", name="ines")).to_be_hidden()
    eventually(lambda: knock(engine, token), 401)


def test_the_content_switch_goes_on_only_past_its_warning_and_is_audited(engine, open_console):
    page = open_console(engine, "/admin/mcp", theme="dark")
    expect(page.get_by_text(f"--transport http quayline {engine.url}/mcp")).to_be_visible()
    assert serious_faults(page) == []
    switch = page.get_by_role("switch", name="Let assistants see patient data")
    switch.press("Space")
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_role("dialog")).to_be_hidden()
    assert setting(engine, "mcp.returnMessageContent") is False
    switch.press("Space")
    page.get_by_role("button", name="Turn on").click()
    expect(page.get_by_text("Assistants can see patient data.")).to_be_visible()
    assert setting(engine, "mcp.returnMessageContent") is True

    open_tab(page, "Audit log")
    page.get_by_label("Filter entries").fill("returnmessagecontent")
    expect(page.get_by_role("row", name="console")).to_have_text(
        [re.compile("TOOL_OUTCOMEset_settingok"), re.compile("TOOL_CALLset_settingstarted")]
    )
    page.get_by_role("button", name="Verify").click()
    expect(page.get_by_text("The log is whole")).to_be_visible()
    assert serious_faults(page) == []


def test_a_wrong_setting_is_refused_at_its_field_which_keeps_it(engine, open_console):
    page = open_console(engine, "/admin/settings")
    nesting = page.get_by_label("Nesting")
    for wrong, complaint in [("9000", "2,?000"), ("deep", "number")]:
        nesting.fill(wrong)
        nesting.press("Enter")
        expect(nesting).to_have_accessible_description(re.compile(complaint))
        expect(nesting).to_have_value(wrong)
    nesting.fill("300")
    nesting.press("Enter")
    expect(page.get_by_text("Saved limits.nesting.")).to_be_visible()
    assert setting(engine, "limits.nesting") == 300
    assert page.locator("form").count() >= sum(
        not key.startswith(("mcp.", "hub.")) for key in engine.call("list_settings")["settings"]
    )
