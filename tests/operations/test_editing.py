"""The operations behind the console's editors, through the REST API."""

import base64

import pytest

from tests.support import calls
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import RefusedError
from tests.support.folders import at
from tests.support.web import Answer, WebServer


@pytest.fixture(scope="module")
def as_user(engine):
    for right in ("view", "manage", "edit"):
        engine.call("add_user", name=right, grants={"default": right})

    def call(user, operation, **arguments):
        headers = {"Authorization": f"Bearer {engine.token('full', user, 'api')}"}
        with calls.client(headers=headers) as client:
            return client.post(f"{engine.url}/api/{operation}", json=arguments)

    return call


def opened(engine, document):
    engine.save(document)
    return engine.call("open_object", kind=document["kind"], id=document["id"])


def service(name, url, token):
    auth = {"type": "bearer", "token": token}
    return {"kind": "connection", "id": name, "type": "webService", "url": url, "auth": auth}


def test_each_problem_names_its_field_in_a_check_and_in_a_refusal(engine, as_user):
    feed = channel(mapping("\nlet = = 1"), destination(mllp(70000)), destination(name="stray"))
    problems = engine.call("check_object", object=feed)["problems"]
    assert [(each["path"], each["within"].partition(",")[0]) for each in problems] == [
        (["nodes", "map", "functions", "0", "script"], "line 2"),
        (["nodes", "out", "connector", "port"], ""),
        (["nodes", "stray"], ""),
    ]
    assert as_user("edit", "save_object", object=feed).json()["problems"] == problems
    filed = as_user("edit", "apply_documents", documents=[{"file": "a.yaml", "document": feed}])
    assert filed.json()["problems"][1] == problems[1] | {"within": "a.yaml"}


def test_a_check_knows_a_taken_id_and_a_password_that_a_rename_leaves_behind(engine):
    mail = {"type": "email", "from": "a@example.org", "to": ["b@example.org"], "username": "a"}
    feed = opened(engine, channel(destination(mail | {"password": "hunter2"})))["object"]
    assert engine.call("check_object", object=feed) == {"problems": [], "warnings": []}
    assert engine.call("check_object", object=feed, isNew=True)["problems"][0]["path"] == ["id"]
    feed["nodes"][0]["id"], feed["source"]["next"] = "mail", ["mail"]
    [warning] = engine.call("check_object", object=feed)["warnings"]
    assert warning["path"] == ["nodes", "mail", "connector", "password"]


def test_opening_a_revision_gives_its_values_and_is_audited(engine):
    feed = channel(scriptVariables={"site": "north"})
    first = opened(engine, feed)
    engine.save(feed | {"scriptVariables": {"site": "south"}})
    old = engine.call("open_object", kind="channel", id=feed["id"], at=first["revision"])
    assert old["object"]["scriptVariables"] == {"site": "north"}
    assert engine.audit()[-1]["type"] == "CONTENT_READ"


def test_a_saved_password_is_never_tested_or_saved_against_a_changed_address(engine):
    with WebServer() as usual, WebServer() as other:
        for each in (usual, other):
            each.on("/", Answer())
        stored = opened(engine, service("fhir", usual.url, "hunter2"))
        assert engine.call("test_draft", object=stored["object"] | {"timeoutSeconds": 9})["ok"]
        assert usual.seen[-1].headers["Authorization"] == "Bearer hunter2"

        moved = stored["object"] | {"url": other.url}
        with pytest.raises(RefusedError, match=r"auth\.token: the address .* type it again"):
            engine.call("test_draft", object=moved)
        with pytest.raises(RefusedError, match="type it again"):
            engine.call("save_object", object=moved, revision=stored["revision"])
        engine.call("set_variable", id="token", value="hunter2", password=True)
        for tag in ("{v:token}", "{v-pass:token}", "{ws-pass:fhir}"):
            with pytest.raises(RefusedError, match="only to a saved address"):
                engine.call("test_draft", object=service("new", other.url, tag))
        assert other.connections == []

        assert engine.call("test_draft", object=service("fhir", other.url, "typed"))["ok"]
        assert other.seen[-1].headers["Authorization"] == "Bearer typed"


def test_no_variable_or_import_moves_a_saved_password_but_the_folders_owner_may(engine, as_user):
    host = {"kind": "variable", "id": "host", "type": "text", "value": "127.0.0.1"}
    mail = {"type": "email", "host": "{v:host}", "from": "a@example.org", "to": ["b@example.org"]}
    feed = channel(destination(mail | {"username": "a", "password": "hunter2"}))
    engine.save(host, feed, service("lab", "http://{v:host}:1", "hunter2"))
    engine.control(feed["id"], "deploy")
    moved, kept = host | {"value": "localhost"}, service("lab", "http://{v:host}:1", "<withheld>")

    def applied(*documents):
        filed = [{"file": "a.yaml", "document": each} for each in documents]
        return as_user("edit", "apply_documents", documents=filed)

    for user in ("edit", "admin"):
        refusal = as_user(user, "set_variable", id="host", value="localhost").json()["message"]
        for each in ("connection lab", f"channel {feed['id']}", f"deployed channel {feed['id']}"):
            assert f"{each}: its saved password would go to another address" in refusal
    assert "type it again" in applied(kept | {"url": "http://localhost:1"}).text
    assert "auth.token: the address or the account has changed" in applied(moved, kept).text

    engine.call("delete_object", kind="channel", id=feed["id"])
    assert applied(moved, service("lab", "http://{v:host}:1", "typed")).is_success
    engine.call("set_variable", id="host", value="127.0.0.1")
    assert applied(kept).json()["objects"][0]["change"] == "unchanged"


def test_a_restore_clears_a_password_only_if_the_address_changes(engine, as_user):
    first = opened(engine, service("moved", "http://127.0.0.1:1", "old"))
    second = opened(engine, service("moved", "http://127.0.0.1:2", "new"))
    latest = opened(engine, second["object"] | {"timeoutSeconds": 9})
    naming = {"kind": "connection", "id": "moved"}
    for old, auth in ((second, {"token": "<withheld>"}), (first, {})):
        tokens = {"restore": old["revision"], "revision": latest["revision"]}
        latest = as_user("edit", "restore_revision", **naming, **tokens).json()
        assert engine.call("open_object", **naming)["object"]["auth"] == {"type": "bearer", **auth}
    assert latest["notes"][0].startswith("auth.token is cleared")


def test_an_editor_sends_a_connections_password_only_through_that_connection(engine, as_user):
    engine.save(
        service("own", "http://127.0.0.1:1", "a"), service("far", "http://localhost:1", "b")
    )
    call = {"type": "http", "connection": "own", "headers": {"Key": "{ws-pass:own}"}}
    assert as_user("edit", "save_object", object=channel(destination(call))).is_success
    borrower = service("borrower", "http://localhost:1", "{WS-PASS[required]:own}")
    for document in (channel(destination(call | {"connection": "far"})), borrower):
        assert "only an administrator" in as_user("edit", "save_object", object=document).text
    saved = as_user("admin", "save_object", object=borrower).json()
    slower = borrower | {"timeoutSeconds": 9}
    assert as_user("edit", "save_object", object=slower, revision=saved["revision"]).is_success


def test_a_password_variable_goes_anywhere_new_only_for_an_administrator_or_its_typist(
    engine, as_user
):
    def applied(user, *documents):
        filed = [{"file": "a.yaml", "document": each} for each in documents]
        return as_user(user, "apply_documents", documents=filed)

    here, there, refusal = "http://127.0.0.1:1", "http://localhost:1", "or whoever typed it"
    key = {"kind": "variable", "id": "key", "type": "password", "value": "hunter2", "local": True}
    plain = {"kind": "connection", "id": "plain", "type": "webService", "url": here}
    call = {"type": "http", "connection": "plain", "headers": {"Key": "a {V-PASS[raw]: key}"}}
    feed = channel(destination(call))
    assert applied("admin", key, plain, feed, service("keyed", here, "{v-pass:key}")).is_success

    assert applied("edit", key | {"value": "<withheld>", "description": "Mine"}).is_success
    for documents in (
        [service("new", there, "{v-pass:key}")],
        [service("keyed", there, "{v:key}")],
        [channel(destination(call))],
        [plain | {"url": there}],
        [key | {"value": "ignored, as it is local"}, service("new", there, "{v-pass:key}")],
    ):
        assert refusal in applied("edit", *documents).text
    assert applied("edit", feed | {"description": "It goes where it went"}).is_success
    assert applied("admin", plain | {"url": there}).is_success

    assert as_user("edit", "set_variable", id="key", value="mine", password=True).is_success
    assert applied("edit", service("new", there, "{v-pass:key}")).is_success
    assert applied("edit", key | {"id": "key2"}, service("newer", there, "{v:key2}")).is_success


@pytest.mark.parametrize("file_server", ["ftp_server", "openssh"], indirect=True)
def test_an_unsaved_archive_is_tested_though_the_graph_is_half_built(engine, file_server):
    inbox, archive = file_server.new_folder(), file_server.new_folder()
    source = at(file_server, inbox) | {"archive": {"path": file_server.path_of(archive)}}
    feed = channel(destination({"type": "mllp"}), source=source)
    passed = {"ok": True, "resolvedPath": file_server.path_of(archive)}
    assert engine.call("test_draft", object=feed, archive=True, writeTestFile=True) == passed
    with pytest.raises(RefusedError, match=r"nodes\[out\]\.connector\.port: this key is missing"):
        engine.call("test_draft", object=feed, nodeId="out")


@pytest.mark.parametrize("user", ["view", "manage"])
def test_only_an_editor_may_try_unsaved_settings(as_user, user):
    with WebServer() as web:
        for operation in ("test_draft", "check_object"):
            assert as_user(user, operation, object=service("x", web.url, "t")).status_code == 403
        assert web.connections == []


def test_yaml_keeps_the_spelling_of_codes_and_gives_the_line_of_a_fault(engine):
    [document] = engine.call("read_yaml", text="in: [0123, 2.10, 7]")["documents"]
    assert document == {"in": ["0123", "2.10", 7]}
    text = engine.call("write_yaml", document=document)["text"]
    assert engine.call("read_yaml", text=text)["documents"] == [document]
    assert engine.call("read_yaml", text="a: 1\na: 2")["problem"]["within"] == "line 2, column 1"


def test_each_user_has_a_draft_key_of_their_own(as_user):
    keys = [as_user(user, "get_draft_key").json()["key"] for user in ("edit", "edit", "view")]
    assert keys[0] == keys[1] != keys[2]


def test_a_table_is_read_without_being_saved(engine):
    content = base64.b64encode(b"to;from\r\nx;007\r\n").decode()
    table = engine.call("read_table", content=content, columns=["from"])
    assert table == {"columns": ["from", "to"], "rows": [["007", "x"]]}
