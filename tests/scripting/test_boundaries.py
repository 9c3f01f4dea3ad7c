"""What a script cannot reach on a real engine. Each case has a twin that shows what it can."""

import json
import os

import pytest

from tests.scripting.scripts import MESSAGE, result_on, tried
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import RefusedError, eventually
from tests.support.peers import send
from tests.support.web import Answer, WebServer

SECRET = "correct-horse-41"


def attempts(engine, *calls, **keys):
    """What each call gives, or else the text of its error."""
    listed = ", ".join(f"() => {call}" for call in calls)
    script = (
        f"return [{listed}].map((f) => {{ try {{ return f() }} catch (e) {{ return `${{e}}` }} }})"
    )
    return result_on(engine, script, **keys)


@pytest.fixture(scope="module")
def folder(engine):
    """Scripts may use open/, which has links that lead out of it."""
    for name in ("open", "open-too", "closed"):
        (engine.folder / name).mkdir()
        (engine.folder / name / "a.txt").write_text("welcome" if name == "open" else SECRET)
    links = {"file": "closed/a.txt", "out": "closed", "data": "data", "new": "closed/new.txt"}
    for name, target in links.items():
        (engine.folder / "open" / name).symlink_to(engine.folder / target)
    os.mkfifo(engine.folder / "open" / "pipe")
    engine.set("scripts.folders", str(engine.folder / "open"))
    return engine.folder


def test_files_stay_inside_the_listed_folders(engine, folder):
    paths = [
        *("closed/a.txt", "closed/new.txt", "open-too/a.txt", "open/../closed/a.txt"),
        *("open/sub/../a.txt", "open/file", "open/out/a.txt", "open/out/sub/new.txt", "open/new"),
        *("data/engine.json", "open/data/engine.json", "open/pipe", "open", "open/a.txt\0"),
    ]
    quoted = [json.dumps(f"{folder}/{path}") for path in paths]
    calls = [f"qie.readFile({path})" for path in quoted]
    for mode in ("create", "replace", "append"):
        calls += [f"qie.writeFile({path}, 'x', '{mode}')" for path in quoted]
    allowed, *refused = attempts(engine, f"qie.readFile('{folder}/open/a.txt')", *calls)
    assert allowed == "welcome"
    assert all(str(each).startswith("Error: ") and SECRET not in each for each in refused), refused
    for name in ("closed", "open-too"):
        assert [each.read_text() for each in (folder / name).iterdir()] == [SECRET]


def test_the_data_folder_is_closed_even_inside_a_listed_folder(engine, folder):
    engine.set("scripts.folders", str(folder))
    calls = [f"qie.readFile('{folder}/{path}')" for path in ("closed/a.txt", "data/engine.json")]
    inside, read, written = attempts(engine, *calls, f"qie.writeFile('{folder}/data/x', 'x')")
    engine.set("scripts.folders", str(folder / "open"))
    assert inside == SECRET
    assert "data folder" in read
    assert "data folder" in written


def test_a_file_is_not_overwritten_unless_the_script_says_so(engine, folder):
    path = f"'{folder}/open/sub/b.txt'"
    modes = ["", "", ", 'append'", ", 'replace'"]
    calls = [
        f"(qie.writeFile({path}, '{n}'{mode}), qie.readFile({path}))"
        for n, mode in enumerate(modes)
    ]
    created, again, appended, replaced = attempts(engine, *calls)
    assert (created, appended, replaced) == ("0", "02", "3")
    assert again.startswith("Error: ")


def test_a_database_connection_is_no_way_to_other_files(engine, folder):
    (folder / "own.db").touch()
    url = f"sqlite:///{folder}/own.db"
    engine.save({"kind": "connection", "id": "own", "type": "database", "url": url})
    statements = [
        "SELECT 1 AS one",
        f"ATTACH '{folder}/closed/other.db' AS other",
        f"VACUUM INTO '{folder}/closed/copy.db'",
    ]
    rows, *refused = attempts(engine, *(f"qie.doQuery('own', `{sql}`)" for sql in statements))
    assert rows == [{"one": 1}]
    assert all(str(each).startswith("Error: ") for each in refused)
    assert not list((folder / "closed").glob("*.db"))


def test_a_call_stays_on_its_connections_host(engine, web):
    with WebServer() as other:
        web.on("/api/here", Answer(body="here"))
        web.on("/api/moved", Answer(302, headers={"Location": f"{other.url}/x"}))
        url, address = f"{web.url}/api", other.url.removeprefix("http://")
        engine.save({"kind": "connection", "id": "one-host", "type": "webService", "url": url})
        paths = ["here", "moved", f"{other.url}/x", f"//{address}/x", f"@{address}/x", "../x"]
        here, *refused = attempts(
            engine,
            *(f"qie.callRESTWebService('one-host', '{path}')" for path in paths),
            f"qie.callSOAPWebService('one-host', 'a', '<a/>', '{other.url}/x')",
            f"qie.callRESTWebService('{other.url}'.trim())",
            "qie.callRESTWebService('one-host', '{id}', 'GET', null, null, {id: '../x'})",
            f"""qie.parseXMLString('<!DOCTYPE a [<!ENTITY b SYSTEM "{other.url}">]><a>&b;</a>')
                .getValue('/a')""",
        )
        assert here == "here"
        assert all(each.startswith("Error: ") for each in refused), refused
        assert not other.connections
    assert all(each.target.startswith("/api/") for each in web.seen)


def test_no_password_reaches_a_script(engine, web):
    web.on(
        "/echo",
        lambda seen: Answer(body=str(seen.headers), headers={"X": seen.headers["authorization"]}),
    )
    web.on("/refuse", lambda seen: Answer(400, str(seen.headers)))
    auth = {"type": "bearer", "token": SECRET}
    engine.save(
        {"kind": "variable", "id": "pin", "type": "password", "value": SECRET},
        {"kind": "connection", "id": "vault", "type": "webService", "url": web.url, "auth": auth},
    )
    *refused, echo = attempts(
        engine,
        "qie.getVariable('pin'.trim())",
        "qie.doTableLookup('a', null, 'pin'.trim())",
        *(f"qie.evaluateTemplate('{{{tag}}}')" for tag in ("v:pin", "v-pass:pin", "ws-pass:vault")),
        "qie.callRESTWebService('vault', 'refuse')",
        "qie.callRESTWebService('vault', 'echo', 'POST', '{v-pass:pin}', null, null, null, true)",
    )
    assert all(each.startswith("Error: ") for each in refused), refused
    assert web.seen[-1].headers["authorization"] == f"Bearer {SECRET}"
    assert web.seen[-1].body == b"{v-pass:pin}"
    assert "authorization" in echo["body"].lower()
    assert SECRET not in json.dumps([refused, echo])


@pytest.fixture(scope="module")
def north(engine):
    """The zone north has one of each thing, and south has nothing."""
    for zone in ("north", "south"):
        engine.call("add_zone", name=zone)
    (engine.folder / "north.db").touch()
    with WebServer() as web:
        web.on("/", Answer(body=SECRET))
        objects = [
            {"kind": "variable", "id": "n-text", "type": "text", "value": SECRET},
            {
                "kind": "variable",
                "id": "n-table",
                "type": "table",
                "columns": ["a", "b"],
                "rows": [["1", SECRET]],
            },
            {"kind": "connection", "id": "n-web", "type": "webService", "url": f"{web.url}/"},
            {
                "kind": "connection",
                "id": "n-db",
                "type": "database",
                "url": f"sqlite:///{engine.folder}/north.db",
            },
            {"kind": "function", "id": "n-code", "script": f"const northern = () => '{SECRET}'"},
            channel(id="n-feed"),
        ]
        engine.save(*(each | {"zone": "north"} for each in objects))
        yield


@pytest.mark.usefixtures("north")
@pytest.mark.parametrize("zone", ["north", "south", "default"])
def test_a_zones_objects_are_for_its_own_scripts(engine, zone):
    # Computed names get past the check that a save makes.
    results = attempts(
        engine,
        "qie.getVariable('n-text'.trim())",
        "qie.evaluateTemplate('{v:n-text}')",
        "qie.doTableLookup('1', null, 'n-table'.trim())",
        "qie.callRESTWebService('n-web'.trim())",
        f"qie.doQuery('n-db'.trim(), 'SELECT ? AS a', ['{SECRET}'])[0].a",
        f"qie.sendToChannelQueue('n-feed'.trim(), message) ?? '{SECRET}'",
        "northern()",
        "eval('north' + 'ern')()",
        zone=zone,
    )
    if zone == "north":
        assert results == [SECRET] * 8
    else:
        assert all("this zone has no such" in each for each in results[:6]), results
        assert results[6:] == ["ReferenceError: northern is not defined"] * 2
        assert "did you mean" not in "".join(results)


@pytest.mark.usefixtures("north")
def test_a_script_that_names_another_zones_object_cannot_be_saved(engine):
    with pytest.raises(RefusedError, match="line 2: this zone has no such channel"):
        tried(engine, "\nqie.sendToChannelQueue('n-feed', message)", zone="south")


@pytest.mark.usefixtures("north")
def test_the_shared_cache_crosses_zones_only_in_the_global_scope(engine, receiver):
    script = (
        "qie.setSharedCache('k', 'own'); qie.setSharedCache('k', 'all', 0, 'default', 'global')"
    )
    writer = channel(mapping(script), destination(mllp(receiver.port)), zone="north")
    engine.deploy(writer)
    send(writer, MESSAGE)
    eventually(lambda: receiver.messages)
    calls = [
        "qie.getSharedCache('k')",
        "qie.evaluateTemplate('{sc:k}')",
        "qie.getSharedCache('k', 'default', 'global')",
    ]
    assert attempts(engine, *calls, zone="north") == ["own", "own", "all"]
    assert attempts(engine, *calls, zone="south") == [None, "", "all"]
    assert attempts(engine, *calls) == [None, "", "all"]
    [refusal] = attempts(engine, "qie.getSharedCache('k', 'default', 'north')", zone="south")
    assert "unknown scope" in refusal
