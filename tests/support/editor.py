"""What a person does in the console's editors."""

from playwright.sync_api import expect

from tests.support.console import press


def field(scope, name):
    return scope.get_by_role("textbox", name=name, exact=True)


def write(editor, text):
    """Replaces a code editor's text by keys, as the editor keeps a selection of its own."""
    editor.press("Control+a")
    editor.page.keyboard.insert_text(text)


def pick(page, name, option):
    page.get_by_role("combobox", name=name, exact=True).click()
    page.get_by_role("option", name=option, exact=True).click()


def from_menu(page, button, item):
    page.get_by_role("button", name=button).click()
    page.get_by_role("menuitem", name=item).click()
    expect(page.get_by_role("menu")).to_have_count(0)


def show(page, view):
    page.get_by_role("radiogroup", name="View").get_by_text(view).click()


def node(page, name):
    return page.locator(f"[data-node='{name}']")


def settled(page, status):
    """The status also tells when the browser's copy of the edits is up to date."""
    shown = page.get_by_role("status").get_by_text(status, exact=True)
    expect(shown).to_have_attribute("aria-busy", "false")


def save(page):
    settled(page, "Unsaved changes")
    press(page, "Save")
    settled(page, "Saved")


def stored(engine, document):
    return engine.call("open_object", kind=document["kind"], id=document["id"])["object"]


def upload(page, button, name, content):
    with page.expect_file_chooser() as chooser:
        press(page, button)
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})
