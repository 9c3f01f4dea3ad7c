"""A newcomer's first channel, by hand and from the installed wheel."""

import re

from playwright.sync_api import expect

from tests.support.browser import PASSWORD
from tests.support.channels import channel, mllp
from tests.support.console import open_tab, press
from tests.support.engine import Engine, eventually, free_port
from tests.support.hl7 import admission
from tests.support.peers import send

FAULTY = "message.setValue('PID-5.1', message.getValue('PID-5.1').match(/^[a-z]+$/i)[0] + '!');"
MENDED = "message.setValue('PID-5.1', message.getValue('PID-5.1') + '!');"


def fill(scope, name, text):
    scope.get_by_role("textbox", name=re.compile(rf"^{name}\W*$")).fill(str(text))


def set_up(page):
    for field in page.locator("input[type=password]").all():
        field.fill(PASSWORD)
    press(page, "Set password")


def build(page, port, receiver):
    page.get_by_role("link", name="New channel").click()
    fill(page, "Id", "admissions")
    fill(page, "Port", port)
    press(page, "Create")
    node = page.get_by_role("region", name="Node")
    press(page, "Mapping")
    press(node, "Add function")
    page.get_by_role("menuitem", name="Script").click()
    fill(node, "Script", FAULTY)
    press(page, "Destination")
    fill(node, "Port", receiver.port)
    press(page, "Save")
    expect(page.get_by_role("button", name="Deploy…", exact=True)).to_be_visible()


def try_a_sample(page):
    open_tab(page, "Samples")
    press(page, "Add a sample")
    dialog = page.get_by_role("dialog")
    fill(dialog, "Message", admission("sample").decode().replace("\r", "\n"))
    press(dialog, "Add")
    page.get_by_role("link", name="Test it").click()
    press(page, "Run to the end")
    expect(page.get_by_text("Nothing was delivered")).to_be_visible()


def test_a_channel_is_built_tested_deployed_fed_and_mended(
    installed, tmp_path, open_console, receiver
):
    with Engine(tmp_path, command=[installed / "bin" / "quayline"]) as engine:
        link = eventually(lambda: re.search(r"http\S+/set-up\S+", engine.log))[0]
        page, port = open_console(engine, link, user=None), free_port()
        dialog = page.get_by_role("dialog")
        set_up(page)
        build(page, port, receiver)
        try_a_sample(page)
        assert receiver.messages == []
        press(page, "Deploy…")
        press(dialog, "Deploy")
        expect(page.get_by_text("started", exact=True)).to_be_visible()

        sent = admission("1", "Okafor", patient="1"), admission("2", "O'Neil", patient="2")
        assert send(channel(source=mllp(port)), *sent) == ["AA", "AA"]
        receiver.gets("1")
        page.get_by_role("link", name="Dashboard").click()
        page.get_by_role("link", name="1 in the error queue of admissions").click()
        expect(page.get_by_role("button", name="Script error at mapping")).to_be_visible()

        open_tab(page, "Editor")
        page.locator("[data-node=mapping]").click()
        fill(page.get_by_role("region", name="Node"), "Script", MENDED)
        press(page, "Save and deploy…")
        press(dialog, "Deploy")
        eventually(lambda: not engine.status("admissions")["undeployedChanges"])
        expect(dialog).to_be_hidden()

        open_tab(page, "Errors")
        press(page, "Resubmit all")
        receiver.gets("1", "2")
        assert b"|Okafor!^" in receiver.messages[0]
        assert b"|O'Neil!^" in receiver.messages[1]
        page.get_by_role("link", name="Dashboard").click()
        expect(page.get_by_role("region", name="Errors")).to_contain_text("nothing to mend")
        deploys = [each for each in engine.audit() if each.get("action") == "deploy"]
        assert {each["via"] for each in deploys} == {"console"}
        page.close()  # before the engine stops answering its polls
