"""Connections, variables, functions and alerts, and their files, in a browser."""

from playwright.sync_api import expect

from tests.support.console import press, serious_faults
from tests.support.editor import field, from_menu, pick, save, stored, upload
from tests.support.objects import service
from tests.support.web import Answer, WebServer


def create(page, name):
    field(page, "Id").fill(name)
    press(page, "Create")
    expect(page.get_by_role("heading", name=name)).to_be_visible()


def test_a_saved_password_is_never_shown_nor_sent_to_a_changed_address(open_console, engine, web):
    page = open_console(engine, "/connections")
    page.get_by_role("link", name="New connection").click()
    page.get_by_text("Web service", exact=True).click()
    field(page, "URL").fill(web.url)
    pick(page, "Authentication", "Bearer")
    field(page, "Token").fill("hunter2")
    create(page, "fhir")
    expect(field(page, "Token")).to_have_attribute("placeholder", "Saved. Type to replace it.")
    web.on("/", Answer())
    press(page, "Test")
    expect(page.get_by_text("It works")).to_be_visible()
    assert web.seen[-1].headers["Authorization"] == "Bearer hunter2"
    assert serious_faults(page) == []

    with WebServer() as other:
        other.on("/", Answer())
        field(page, "URL").fill(other.url)
        press(page, "Test")
        expect(page.get_by_role("alert").filter(has_text="Not tested")).to_contain_text("again")
        page.get_by_role("link", name="Connections").last.click()
        moved = f"{{kind: connection, id: fhir, type: webService, url: '{other.url}', auth: "
        upload(
            page, "Import YAML", "a.yaml", f"{moved}{{type: bearer, token: <withheld>}}}}".encode()
        )
        expect(page.get_by_role("dialog")).to_contain_text("type it again")
        assert other.connections == []

        page.go_back()
        field(page, "Token").fill("typed")
        save(page)
        expect(field(page, "Token")).to_have_value("")
        press(page, "Test")
        expect(page.get_by_text("It works")).to_be_visible()
        assert other.seen[-1].headers["Authorization"] == "Bearer typed"

    from_menu(page, "More actions", "Duplicate")
    expect(field(page, "Id")).to_have_value("fhir-copy")
    expect(field(page, "Token")).to_have_attribute("placeholder", "Type it, or {v:name}")


def test_a_table_of_100000_rows_is_imported_found_in_and_edited(open_console, engine):
    rows = [[f"{number:06}", f"Zoë {number}"] for number in range(100_000)]
    lines = ["code;name", *map(";".join, rows)]
    page = open_console(engine, "/variables/+new")
    page.get_by_text("Table", exact=True).click()
    upload(page, "Import CSV", "codes.csv", "\r\n".join(lines).encode("utf-8-sig"))
    press(page, "Replace the rows")
    create(page, "codes")
    page.get_by_label("Filter the rows").fill("099998")
    field(page, "name, row 99999").fill("changed")
    press(page, "Add row")
    expect(field(page, "code, row 100001")).to_be_focused()
    page.keyboard.type("007")
    assert page.get_by_role("textbox").count() < 100
    assert serious_faults(page) == []
    save(page)
    rows[99_998][1] = "changed"
    assert stored(engine, {"kind": "variable", "id": "codes"})["rows"] == [*rows, ["007", ""]]


def test_an_alert_is_made_and_sends_its_test(open_console, engine, web):
    engine.save(hook := service(web.url))
    web.on("/", Answer())
    page = open_console(engine, "/alerts/+new", theme="dark")
    press(page, "Add webhook")
    pick(page, "Connection", hook["id"])
    page.get_by_label("Errors off").check()
    create(page, "on-call")
    press(page, "Send a test")
    expect(page.get_by_text("To the webhook: sent")).to_be_visible()
    assert b"This is a test" in web.seen[-1].body
    assert stored(engine, {"kind": "alert", "id": "on-call"})["when"] == {"errors": None}
    assert serious_faults(page) == []


def test_a_file_is_imported_and_exported_as_it_was(open_console, engine):
    text = "kind: function\nid: names\nzone: default\nscript: |\n  const ward = 'Süd';\n"
    page = open_console(engine, "/functions")
    upload(page, "Import YAML", "names.yaml", text.encode("cp1252"))
    expect(page.get_by_role("dialog")).to_contain_text("names.yaml: this is not UTF-8")
    press(page, "Close")
    upload(page, "Import YAML", "names.yaml", text.encode())
    press(page.get_by_role("dialog"), "Import")
    page.get_by_role("row", name="ward").get_by_role("link").click()
    with page.expect_download() as download:
        from_menu(page, "More actions", "Export YAML")
    assert download.value.path().read_text() == text
