from playwright.sync_api import expect

from tests.support.channels import channel, destination, mapping
from tests.support.console import open_tab, serious_faults
from tests.support.hl7 import admission


def retype(editor, text):
    """Over coloured text, `fill` has the browser try an inline style, which the page forbids."""
    editor.press("ControlOrMeta+a")
    editor.press("Backspace")
    editor.page.keyboard.insert_text(text)
    expect(editor).to_have_text(text)


def test_a_person_approves_an_output_and_the_gate_then_stops_a_change_to_it(engine, open_console):
    def naming(name):
        rule = {
            "id": "is-adt",
            "type": "condition",
            "rules": [{"path": "MSH-9.1", "equals": "ADT"}],
        }
        script = f"message.setValue('PID-5.1', '{name}');"
        return rule | {"pass": ["map"]}, mapping(script), destination()

    document = channel(*naming("Ng"), samples=[{"id": "one", "body": admission("1").decode()}])
    engine.deploy(document)
    feed = document["id"]
    page = open_console(engine, f"/channels/{feed}/test")
    page.get_by_role("button", name="Run to the end").click()
    page.get_by_role("button", name="Approve this output").click()
    expect(page.get_by_role("dialog", name="Approved")).to_contain_text("||Ng")
    page.keyboard.press("Escape")

    changed = {key: each for key, each in document.items() if key != "samples"}
    engine.save(changed | {"nodes": [*naming("<b>Wu</b>")]})
    open_tab(page, "Verify")
    expect(page.get_by_role("row").last).to_have_text("out: PID-5.1 differsNg<b>Wu</b>")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Coverage").click()
    expect(page.get_by_text("No sample with expectations reaches is-adt.fail.")).to_be_visible()

    open_tab(page, "Editor")
    page.get_by_role("button", name="Deploy…").click()
    page.get_by_role("dialog").get_by_role("button", name="Deploy", exact=True).click()
    question = page.get_by_role("dialog", name="Expectations fail")
    expect(question).to_contain_text("PID-5.1 differs")
    assert engine.status(feed)["undeployedChanges"]
    question.get_by_role("button", name="Deploy all the same").click()
    expect(page.get_by_text(f"Deployed {feed}.")).to_be_visible()
    [entry] = (each for each in engine.audit() if each["type"] == "GATE_OVERRIDE")
    assert (entry["via"], entry["sampleIds"]) == ("console", "one")

    page.goto(f"{engine.url}/channels/{feed}/verify?stopped=1")
    expect(page.get_by_text("1 failed.")).to_be_visible()
    page.get_by_role("button", name="Expectations").click()
    editor = page.get_by_role("textbox", name="Expectations and stubs, as YAML")
    retype(editor, "expect: {destinatons: {out: {}}}")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text('did you mean "destinations"?')).to_be_visible()
    assert serious_faults(page) == []
    retype(editor, "expect: {destinations: {out: {}}}")
    page.get_by_role("button", name="Save").click()
    page.get_by_role("link", name="Verify what is saved").click()
    expect(page.get_by_text("1 passed.")).to_be_visible()
