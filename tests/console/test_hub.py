"""The fleet page on a Hub, and the Hub page on an engine."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.console import serious_faults
from tests.support.engine import Engine
from tests.support.hub import Hub, StandIn, started_together

MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def servers(tmp_path_factory):
    with started_together(*(kind(tmp_path_factory.mktemp("it")) for kind in (Hub, Engine))) as both:
        yield both


def test_a_site_enrols_limits_and_cuts_off_its_hub_and_the_hub_removes_it(servers, open_console):
    hub, engine = servers
    fleet = open_console(hub)
    fleet.get_by_role("button", name="Enrol an engine").click()
    fleet.get_by_label("Id").fill("st-marys")
    fleet.get_by_role("button", name="Make a code").click()
    command = fleet.get_by_text("quayline hub-link enrol").inner_text()
    fleet.get_by_role("dialog", name="The code for").get_by_role("button", name="Close").click()
    row = fleet.get_by_role("row", name="st-marys")
    expect(row).to_contain_text("Invited")

    site = open_console(engine, "/admin/hub", theme="dark")
    site.get_by_label("Address").fill(command.split()[3])
    site.get_by_label("One-time code").fill(command.split()[4])
    site.get_by_role("button", name="Enrol").click()
    expect(site.get_by_text("certificate is not trusted")).to_be_visible()
    site.get_by_label("The Hub's authority").fill(hub.ca)
    site.get_by_role("button", name="Enrol").click()
    expect(site.get_by_text("Connected", exact=True)).to_be_visible()

    site.get_by_role("radio", name="Full").check()
    site.get_by_role("radiogroup", name="The most in default").get_by_text("view").click()
    assert serious_faults(site) == []
    site.get_by_role("button", name="Save").click()
    expect(row).to_contain_text(re.compile("Online.*full"))
    assert engine.call("get_hub_link")["zones"] == {"default": "view"}

    site.get_by_role("button", name="Cut the Hub off").click()
    expect(row).to_contain_text("Cut off")
    row.get_by_role("button").click()
    fleet.get_by_role("button", name="Remove from the Hub").click()
    fleet.get_by_role("button", name="Remove", exact=True).click()
    expect(fleet.get_by_text("No engines yet")).to_be_visible()


def test_the_fleet_puts_trouble_first_and_an_engines_text_stays_text(servers, open_console):
    hub = servers[0]
    StandIn(hub, id="z-away")
    with StandIn(hub, id="a-fine") as fine, StandIn(hub, id="m-stuck") as stuck:
        fine.report(channels=2, started=2, contentSwitch=True)
        stuck.report(errors=3, troubleCount=1, troubles=[{"about": "adt", "text": MARKUP}])
        page = open_console(hub)
        names = page.get_by_role("table", name="Engines").get_by_role("button")
        expect(names).to_have_text(["z-away", "m-stuck", "a-fine"])
        expect(page.get_by_role("row", name="m-stuck")).to_contain_text(MARKUP)
        assert serious_faults(page) == []
        page.get_by_label("Filter engines").fill("FINE")
        expect(names).to_have_text(["a-fine"])

    for place, shown in [
        ("MCP", f"{hub.url}/mcp"),
        ("People", "admin"),
        ("Settings", "Sessions"),
        ("Audit log", "ENGINE_ENROLLED"),
    ]:
        page.get_by_role("navigation", name="Main").get_by_role("link", name=place).click()
        expect(page.get_by_role("main").get_by_text(shown).first).to_be_visible()
