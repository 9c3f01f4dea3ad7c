import re

import pytest
from playwright.sync_api import expect

from tests.support.assistant import Assistant
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.console import serious_faults
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.peers import Receiver, send

MARKUP = "<img src=x onerror=alert(1)>"
CHANGES = re.compile(
    "^(Start|Stop|Pause|Deploy|Retry|Skip|Save|New|Delete|Resubmit|Discard|Restore"
    "|Add(?! a condition))"  # that one narrows a search
)
SCRIPT = f"""
    qie.warn('{MARKUP}');
    channelCache.setValue('last', '{MARKUP}');
    qie.setSharedCache('last', '{MARKUP}');
    if (message.getValue('MSH-10') === '2') throw new Error('planted');
"""


@pytest.fixture(scope="module")
def away(engine):
    """The receiver of the channel `waiting`, which is not listening yet."""
    receiver = Receiver()
    waiting = channel(destination(mllp(receiver.port, host="127.0.0.1")), id="waiting")
    failing = channel(mapping(SCRIPT), destination(), id="mistaken")
    for each in (channel(id="calm-a"), channel(id="calm-b"), waiting, failing):
        engine.deploy(each)
    send(waiting, admission(1), admission(2))
    send(failing, admission(1), admission(2))
    yield receiver
    receiver.stop()


def names(page):
    return page.get_by_role("table", name="Channels").locator("td:nth-child(2) a")


def test_an_empty_engine_says_how_to_begin(engine, open_console):
    page = open_console(engine)
    expect(page.get_by_role("link", name="New channel")).to_be_visible()
    expect(page.get_by_role("link", name="Connect an assistant")).to_be_visible()


def test_someone_who_may_only_view_gets_no_control(engine, away, open_console):
    engine.call("add_user", name="vera", grants={"default": "view"})
    page = open_console(engine, user="vera", theme="dark")
    page.get_by_role("button", name="Destinations of waiting").click()
    expect(page.get_by_text("retrying", exact=True)).to_be_visible()
    assert serious_faults(page) == []
    assert page.get_by_role("checkbox").count() == 0
    assert page.get_by_role("link", name="Settings").count() == 0
    controls = page.get_by_role("main").get_by_role("button", name=CHANGES)
    assert controls.count() == 0
    page.get_by_role("link", name="mistaken").last.click()
    tabs = page.get_by_role("navigation", name="Channel").get_by_role("link")
    expect(tabs.first).to_be_visible()
    assert "Test" not in tabs.all_inner_texts()
    for tab in tabs.all():
        tab.click()
        expect(tab).to_have_attribute("aria-current", "page")
        expect(page.get_by_role("status", name="Loading")).to_have_count(0)
        assert controls.all_inner_texts() == [], tab.inner_text()
    assert not [each for each in engine.audit() if each.get("outcome") == "forbidden"]
    page.goto("/admin/settings")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()


def test_trouble_comes_first_and_a_destination_is_steered_from_its_row(engine, away, open_console):
    page = open_console(engine)
    expect(names(page)).to_have_text(["waiting", "mistaken", "calm-a", "calm-b"])
    expect(page.get_by_role("region", name="Waiting")).to_contain_text("2the oldest for")
    expect(page.get_by_role("region", name="Current alerts")).to_be_visible()
    page.get_by_role("button", name="Destinations of waiting").click()
    assert serious_faults(page) == []
    page.get_by_role("button", name="Skip out").click()
    page.get_by_role("dialog").get_by_role("button", name="Skip").click()
    expect(page.get_by_role("link", name="1 in the error queue of waiting")).to_be_visible()
    page.get_by_role("button", name="Pause out").click()
    resume = page.get_by_role("button", name="Resume out")
    expect(resume).to_be_visible()
    away.start()
    resume.click()
    away.gets("2")
    expect(page.get_by_role("region", name="Waiting")).to_contain_text("the queues are empty")


def test_many_are_stopped_at_once_but_none_that_the_filter_hides(engine, away, open_console):
    page = open_console(engine)
    page.get_by_label("Select mistaken").check()
    page.get_by_label("Filter channels").fill("CALM")
    expect(names(page)).to_have_count(2)
    expect(page).to_have_url("/?name=CALM")
    page.get_by_label("Select all that match").check()
    page.get_by_role("button", name="Stop 2").click()
    page.get_by_role("dialog").get_by_role("button", name="Stop").click()
    expect(page.get_by_text("Stopped 2 channels.")).to_be_visible()
    states = {each["id"]: each["state"] for each in engine.call("get_status")["channels"]}
    assert [name for name in states if states[name] == "stopped"] == ["calm-a", "calm-b"]
    page.get_by_role("button", name="Start 2").click()
    eventually(lambda: engine.status("calm-b")["state"], "started")


def test_the_keyboard_reaches_logs_and_caches_whose_text_stays_text(engine, away, open_console):
    page = open_console(engine, "/shared-cache")
    expect(page.get_by_role("cell", name=MARKUP).first).to_be_visible()
    for wanted, shown in [("mistak", "Errors by cause"), ("Log", MARKUP), ("Cache", MARKUP)]:
        expect(page.get_by_role("dialog")).to_be_hidden()
        page.keyboard.press("Control+k")
        page.get_by_role("dialog").get_by_label("Go to").fill(wanted)
        expect(page.get_by_role("dialog").get_by_role("button").first).to_contain_text("channel")
        page.keyboard.press("Enter")
        page.wait_for_url(f"**/{'overview' if wanted == 'mistak' else wanted.lower()}")
        expect(page.get_by_role("main").get_by_text(shown).first).to_be_visible()


def test_the_link_in_a_refusal_opens_where_the_person_can_deploy(engine, open_console):
    draft = engine.save(channel())["id"]
    with Assistant(engine, person=None) as assistant:
        refusal = assistant.refusal("control_channel", channelId=draft, action="deploy")
    page = open_console(engine, re.search(r"http://\S+", str(refusal))[0])
    page.get_by_role("button", name="Deploy…").click()
    page.get_by_role("dialog").get_by_role("button", name="Deploy").click()
    expect(page.get_by_text("started", exact=True)).to_be_visible()
    assert engine.status(draft)["state"] == "started"
