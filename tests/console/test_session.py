from playwright.sync_api import expect

from tests.support.console import serious_faults


def test_an_address_that_is_no_view_says_so(engine, open_console):
    page = open_console(engine, "/no/such/page")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()
    assert serious_faults(page) == []
