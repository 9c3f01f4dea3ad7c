"""A channel's editor, in a browser: its graph, forms, scripts and YAML."""

import pytest
from playwright.sync_api import expect

from tests.connectors.test_plugins import install
from tests.support.assistant import saved
from tests.support.channels import channel, destination, mapping
from tests.support.console import press, serious_faults
from tests.support.editor import field, from_menu, node, pick, save, show, stored, write
from tests.support.engine import Engine, free_port
from tests.support.folders import at
from tests.support.hl7 import admission
from tests.support.objects import published, table
from tests.support.peers import send


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """With a third party's connector."""
    folder = tmp_path_factory.mktemp("engine")
    install(folder)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", str(folder))
        with Engine(folder) as running:
            yield running


@pytest.fixture
def edit(open_console, engine):
    def opened(document, search="", **options):
        return open_console(engine, f"/channels/{saved(engine, document)}/edit{search}", **options)

    return opened


def links(document):
    holders = {"source": document["source"], **{each["id"]: each for each in document["nodes"]}}
    return {
        f"{name}.{key}": holder[key]
        for name, holder in holders.items()
        for key in ("next", "pass", "fail")
        if holder.get(key)
    }


def test_a_channel_is_built_by_hand_and_deployed(open_console, engine, receiver):
    engine.save(codes := table(["from", "to"], [["1", "one"]]))
    page, port = open_console(engine, "/channels/+new"), free_port()
    field(page, "Id").fill("by-hand")
    expect(page.get_by_role("combobox", name="Format", exact=True)).to_have_value("HL7 v2")
    field(page, "Port").fill("66x")
    press(page, "Create")
    expect(page.get_by_role("menuitem")).to_contain_text("write a whole number")
    expect(field(page, "Port")).to_have_value("66x")
    field(page, "Port").fill(str(port))
    press(page, "Create")

    from_menu(page, "Add after source", "Condition")
    field(page, "Path").fill("MSH-")
    expect(field(page, "Path")).to_have_attribute("aria-invalid", "true")
    expect(page.get_by_role("button", name="condition, 1 problem")).to_be_visible()
    field(page, "Path").fill("MSH-10")
    field(page, "Equals").fill("1")
    press(page, "Mapping")
    from_menu(page, "Add function", "Set")
    field(page, "Path").fill("MSH-10")
    field(page, "Value").fill("{m:MSH-10}-set")
    from_menu(page, "Add function", "Table")
    field(page, "Path").fill("MSH-10")
    pick(page, "Table", codes["id"])
    pick(page, "Not found", "error")
    press(page, "Move function 2 up")
    assert serious_faults(page) == []
    press(page, "Destination")
    field(page, "Id").fill("lab")
    field(page, "Port").fill(str(receiver.port))
    press(page, "Test")
    expect(page.get_by_text("It works")).to_be_visible()
    press(page, "Save and deploy…")
    press(page.get_by_role("dialog"), "Deploy")
    expect(page.get_by_role("button", name="Stop")).to_be_visible()

    send(stored(engine, {"kind": "channel", "id": "by-hand"}), admission("2"), admission("1"))
    receiver.gets("one-set")


def test_nodes_are_dropped_connected_and_removed_by_mouse_and_by_keyboard(edit, engine):
    page = edit(feed := channel(mapping(), destination()))
    page.get_by_role("button", name="Condition", exact=True).drag_to(
        page.get_by_label("Remove the link from source to map")
    )
    field(page, "Path").fill("MSH-10")
    field(page, "Equals").fill("1")
    outlet = page.locator("[data-nodeid=condition][data-handleid=fail]")
    outlet.drag_to(node(page, "out"), steps=5)
    save(page)
    built = {"source.next": ["condition"], "condition.pass": ["map"], "condition.fail": ["out"]}
    assert links(stored(engine, feed)) == built | {"map.next": ["out"]}

    node(page, "map").press("Delete")
    expect(node(page, "map")).to_have_count(0)
    page.keyboard.press("Control+z")
    expect(node(page, "map")).to_be_visible()
    page.keyboard.press("Control+Shift+z")
    page.get_by_label("Remove the link from condition on fail to out").press("Enter")
    page.get_by_label("Add after source").press("Enter")
    page.get_by_role("menuitem", name="Connect to out").press("Enter")
    save(page)
    expected = {"source.next": ["condition", "out"], "condition.pass": ["out"]}
    assert links(stored(engine, feed)) == expected


def test_a_script_is_completed_checked_and_helped_by_the_code_wizard(edit, engine):
    engine.save(published("function initialsOf(name) { return name[0]; }"))
    page = edit(feed := channel(mapping("//"), destination()), "?node=map", theme="dark")
    script = field(page, "Script")
    write(script, "let = = 1")
    expect(page.locator(".cm-lintRange-error").first).to_be_visible()
    write(script, "initials")
    page.keyboard.type("O")
    expect(page.get_by_role("option", name="initialsOf")).to_be_visible()
    write(script, "source.get")
    page.keyboard.type("V")
    page.get_by_role("option", name="getValue").click()
    page.keyboard.type("'PID-3'")
    page.keyboard.press("Tab")
    page.keyboard.type(";")
    press(page, "Code Wizard")
    page.get_by_label("Search the functions").fill("getUUID")
    expect(page.get_by_role("dialog")).to_contain_text("qie.getUUID()")
    assert serious_faults(page) == []
    press(page, "Insert")
    save(page)
    [function] = stored(engine, feed)["nodes"][0]["functions"]
    assert function["script"] == "source.getValue('PID-3');qie.getUUID()"


def test_yaml_keeps_the_spelling_of_codes_and_what_cannot_be_read_yet(edit, engine):
    page = edit(feed := channel(), "?view=yaml")
    head = f"kind: channel\nid: {feed['id']}\nsource: {{connector: {{type: channel}}, next: [a]}}\n"
    nodes = "nodes: [{id: a, type: condition, rules: [{path: MSH-12, in: [0123, 2.10]}]}"
    write(field(page, "YAML"), head + nodes)
    press(page, "Save")
    expect(page.get_by_text("not YAML")).to_be_visible()
    write(field(page, "YAML"), f"{head}{nodes}]\nlanes: 0")
    expect(page.locator(".cm-lintRange-error", has_text="lanes: 0")).to_be_visible()
    page.get_by_role("button", name="1 problem").click()
    page.get_by_role("menuitem").click()
    field(page, "Lanes").fill("")
    show(page, "Graph")
    expect(node(page, "a")).to_contain_text("0123, 2.10")
    save(page)
    assert stored(engine, feed)["nodes"][0]["rules"][0]["in"] == ["0123", "2.10"]


def test_an_added_connector_has_a_form_and_an_sftp_archive_is_tested(edit, engine, openssh):
    source = at(openssh, openssh.new_folder()) | {"archive": {"path": "/no/such/folder"}}
    page = edit(feed := channel(source=source))
    archive = openssh.path_of(openssh.new_folder())
    field(page.get_by_role("group", name="Archive"), "Path").fill(archive)
    press(page, "Test the archive")
    expect(page.get_by_role("alert").filter(has_text="It works")).to_contain_text(archive)
    node(page, "out").click()
    pick(page, "Connector", "Pager")
    field(page, "Socket path").fill("/run/pager")
    save(page)
    connector = stored(engine, feed)["nodes"][0]["connector"]
    assert connector == {"type": "pager", "socketPath": "/run/pager"}


def test_a_viewer_sees_the_channel_and_can_change_nothing(edit, engine):
    engine.call("add_user", name="viewer", grants={"default": "view"})
    page = edit(channel(mapping("//"), destination()), user="viewer")
    expect(field(page, "Port")).not_to_be_editable()
    node(page, "map").press("Enter")
    expect(page.get_by_role("region", name="Node")).to_be_focused()
    expect(field(page, "Script")).to_have_attribute("aria-readonly", "true")
    node(page, "map").press("Delete")
    expect(node(page, "map")).to_be_visible()
    for name in ("Save", "Deploy", "Add", "Remove", "Test"):
        expect(page.get_by_role("button", name=name)).to_have_count(0)
    press(page, "More actions")
    expect(page.get_by_role("menuitem")).to_have_text(["Export YAML"])
