from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from tests.support.browser import PASSWORD, user_with_password
from tests.support.channels import channel
from tests.support.console import serious_faults
from tests.support.oauth import OAuthClient, age, knock
from tests.support.web import Answer


def sign_in(page, name):
    page.get_by_label("User name").fill(name)
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in").click()


def test_a_link_leads_through_the_sign_in_to_its_view_until_the_sign_out(engine, open_console):
    name, view = user_with_password(engine), f"/channels/{engine.save(channel())['id']}/log"
    page = open_console(engine, f"{view}?level=warn", user=None)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert serious_faults(page) == []
    sign_in(page, name)
    expect(page.get_by_role("radio", name="warn")).to_be_checked()
    expect(page).to_have_url(f"{view}?level=warn")
    page.get_by_role("button", name=f"Signed in as {name}").click()
    page.get_by_role("menuitem", name="Sign out").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    assert page.evaluate("localStorage.getItem('quayline-key')") is None
    own = [each for each in engine.audit() if each.get("user") == name]
    assert {each["via"] for each in own} == {"console"}
    assert own[-1]["type"] == "SIGN_OUT"


def test_the_policy_stops_a_script_that_gets_into_the_page(engine, open_console):
    page = open_console(engine, "/no/such/page")
    expect(page.get_by_role("heading", name="There is no such page")).to_be_visible()
    with page.expect_console_message():
        page.evaluate("""document.body.append(
            Object.assign(document.createElement('script'), {text: 'window.ran = true'}))""")
    assert page.evaluate("window.ran") is None
    assert "Content Security Policy" in open_console.faults.pop()


def test_an_idle_session_warns_then_hides_the_page_and_keeps_what_was_typed(
    own_engine, open_console
):
    engine = own_engine
    page = open_console(engine, "/admin/people/users")
    page.get_by_role("button", name="Add user").click()
    typed = page.get_by_label("Name")
    typed.fill("half-typed")

    def idle_for(seconds):
        age(engine, "sessions", "used_at", seconds)
        page.evaluate("dispatchEvent(new Event('quayline-session-changed'))")  # look now

    key = {"X-Quayline-Key": page.evaluate("localStorage.getItem('quayline-key')")}
    idle_for(page.request.get("/session", headers=key).json()["secondsLeft"] - 44)
    page.get_by_role("button", name="Stay signed in").dispatch_event("click")
    expect(page.get_by_text("You will be signed out")).to_be_hidden()

    idle_for(3600)
    expect(page.get_by_role("heading", name="You are signed out")).to_be_visible()
    expect(typed).to_be_hidden()
    expect(page.get_by_role("table", include_hidden=True)).to_be_hidden()
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in again").click()
    sign_in(opened.value, "admin")
    expect(typed).to_be_visible()
    typed.press("Enter")
    expect(page.get_by_role("dialog", name="Set-up link for half-typed")).to_be_visible()


def test_a_client_that_a_person_approved_is_listed_and_can_be_revoked(engine, open_console, web):
    name, callback = user_with_password(engine), f"http://localhost:{web.port}/back"
    client = OAuthClient(engine, client_name="<b>Desk</b> helper", redirect_uris=[callback])
    page = open_console(engine, client.request(redirect_uri=callback), user=None)
    sign_in(page, name)
    expect(page.get_by_role("main")).to_contain_text("<b>Desk</b> helper")
    assert serious_faults(page) == []
    page.set_viewport_size({"width": 1366, "height": 657})
    expect(page.get_by_role("button", name="Allow")).to_be_in_viewport(ratio=1)
    web.on("/back", Answer(body=b"Connected"))
    page.get_by_role("button", name="Allow").click()
    page.wait_for_url(f"{callback}?*")  # closing a page in mid-navigation can hang
    [code] = parse_qs(urlsplit(page.url).query)["code"]
    page.close()
    tokens = client.exchange(code, redirect_uri=callback).json()
    assert knock(engine, tokens) == 200

    page = open_console(engine, "/admin/mcp")
    page.get_by_role("row", name="<b>Desk</b> helper").get_by_role("button").click()
    page.get_by_role("dialog").get_by_role("button", name="Revoke").click()
    expect(page.get_by_text("No client is connected yet.")).to_be_visible()
    assert knock(engine, tokens) == 401
