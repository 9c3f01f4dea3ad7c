"""`variable`, and variables, connections and secrets through `apply` and `export`."""

import base64
import socket

import pytest

from quayline.documents.yaml_files import read_documents, write_document
from tests.support.assistant import traces
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import RefusedError, eventually, free_port
from tests.support.hl7 import admission
from tests.support.objects import password, published, service, table, tag, text
from tests.support.peers import send
from tests.support.web import Answer

ROWS = [["007", "Müller, Jo"], ["2.10", ""]]


def stored(engine, document):
    return engine.call("get_object", kind=document["kind"], id=document["id"])["object"]


def imported(engine, name, data, **options):
    content = base64.b64encode(data).decode()
    engine.call("import_table", id=name, content=content, formatOptions=options)
    found = stored(engine, {"kind": "variable", "id": name})
    return found["columns"], found["rows"]


def translating(engine, receiver, codes, **keys):
    function = {"type": "table", "path": "MSH-10", "table": codes["id"], "notFound": "keep", **keys}
    engine.deploy(document := channel(mapping(function), destination(mllp(receiver.port))))
    return document


@pytest.mark.parametrize(
    "data",
    [
        'code,name\n007,"Müller, Jo"\n2.10,\n'.encode(),
        '\ufeffcode,name\r\n007,"Müller, Jo"\r\n2.10,'.encode(),
        "code;name\r\n007;Müller, Jo\r\n2.10;\r\n".encode(),
        "sep=;\r\ncode;name\r\n007;Müller, Jo\r\n2.10;\r\n".encode(),
        "code\tname\r\n007\tMüller, Jo\r\n2.10\t\r\n".encode(),
        'Codes,,\r\n,,\r\ncode, name ,\r\n007,"Müller, Jo",\r\n,,\r\n2.10,,\r\n,,\r\n'.encode(),
        'code,name\n\n007,"Müller, Jo"\n2.10\n'.encode(),
    ],
    ids=["clean", "bom", "semicolons", "sep", "tabs", "title-and-padding", "short-row"],
)
def test_csv_as_spreadsheets_save_it_gives_the_clean_table(engine, data):
    assert imported(engine, "codes", data) == (["code", "name"], ROWS)


@pytest.mark.parametrize(
    ("data", "named"),
    [
        ("code,name\n1,Müller\n".encode("cp1252"), "--encoding"),
        (b"", "header"),
        (b"code,Code\n1,2\n", "one name"),
        (b"code,name\n1,Lind, Jo\n", "row"),
        (b"code,,name\n1,lost,Lind\n", "column 2"),
    ],
    ids=["another-set", "empty", "same-name", "stray-comma", "nameless"],
)
def test_csv_that_is_unclear_is_refused_with_the_cause(engine, data, named):
    with pytest.raises(RefusedError, match=named):
        imported(engine, "unclear", data)


def test_the_commands_set_text_a_password_and_a_table(engine, tmp_path):
    (tmp_path / "codes.csv").write_bytes("a;b\n1;Müller\n".encode("cp1252"))
    engine.cli("variable", "import", "typed-table", tmp_path / "codes.csv", "--encoding", "cp1252")
    engine.cli("variable", "set", "typed-text", "0123")
    engine.cli("variable", "password", "typed-password", input="typed in secret\n")
    assert "empty" in engine.cli("variable", "password", "none", input="", succeeds=False)
    found = [
        stored(engine, {"kind": "variable", "id": f"typed-{each}"})
        for each in ("table", "text", "password")
    ]
    assert found[0]["rows"] == [["1", "Müller"]]
    assert [(each["value"], each["local"]) for each in found[1:]] == [
        ("0123", True),
        ("<withheld>", True),
    ]


def test_tables_and_functions_take_effect_when_saved(engine, receiver):
    codes = table(["a", "b"], [["x", "one"]])
    shared = published(f"function code(x) {{ return qie.doTableLookup(x, '', '{codes['id']}'); }}")
    engine.save(codes, shared)
    script = "message.setValue('MSH-10', code('x'));"
    engine.deploy(document := channel(mapping(script), destination(mllp(receiver.port))))
    later = codes | {"rows": [["x", "two"]]}, shared | {"script": "const code = (x) => 'three';"}
    for number, change in enumerate([codes, *later], 1):
        engine.save(change)
        send(document, admission("1"))
        eventually(lambda: len(receiver.ids), number)
    assert receiver.ids == ["one", "two", "three"]


def test_a_change_that_would_break_a_user_is_refused(engine, receiver):
    codes, named = table(["a", "b"], []), table(["a", "b"], [])
    shared = published(f"const named = (x) => qie.doTableLookup(x, '', '{named['id']}');")
    engine.save(codes, named, shared)
    document = translating(engine, receiver, codes, toColumn="b")
    with pytest.raises(RefusedError, match=f"break the deployed channel {document['id']}"):
        engine.save(codes | {"columns": ["a", "c"]})
    with pytest.raises(RefusedError, match=f"break function {shared['id']}.*no table variable"):
        engine.save(text("x") | {"id": named["id"]})


def test_a_missing_or_faulty_reference_is_named_with_its_place(engine):
    faulty = table(["a", "b"], [["only one"]])
    functions = [
        {"type": "table", "path": "PID-8", "table": name, "notFound": "keep"}
        for name in (faulty["id"], "absent")
    ]
    with pytest.raises(RefusedError) as raised:
        engine.save(faulty, channel(mapping(*functions), destination(mllp("{v:lab-port}"))))
    _, row, own, absent, port = str(raised.value).splitlines()
    assert "rows[0]: this row does not fit" in row
    assert "functions[0].table: this variable has problems of its own" in own
    assert "functions[1].table: this zone has no such table variable ('absent')" in absent
    assert "nodes[out].connector.port: this zone has no such text variable ('lab-port')" in port


def test_a_variable_moves_a_listener_and_a_taken_port_changes_nothing(engine, receiver):
    first, second = free_port(), free_port()
    engine.save(port := text(first))
    document = channel(destination(mllp(receiver.port)), source=mllp(tag(port)))
    engine.deploy(document)
    with socket.create_server(("127.0.0.1", second)), pytest.raises(RefusedError, match="listen"):
        engine.call("set_variable", id=port["id"], value=str(second))
    assert stored(engine, port)["value"] == first
    send(channel(source=mllp(first)), admission("old"))
    engine.call("set_variable", id=port["id"], value=str(second))
    send(channel(source=mllp(second)), admission("new"))
    receiver.gets("old", "new")
    socket.create_server(("127.0.0.1", first)).close()


@pytest.mark.parametrize("spelling", [True, "True", "yes"])
def test_a_local_value_stays_through_apply_and_out_of_export(engine, spelling):
    site = text(None, local=spelling)
    for value in (None, "first", "second"):
        engine.save(site | {"value": value})
    assert stored(engine, site)["value"] == "first"
    exported = engine.call("export_documents", includeContent=True)["objects"]
    [document] = [each["document"] for each in exported if each["document"]["id"] == site["id"]]
    assert "value" not in document


@pytest.mark.parametrize("keys", [{"local": True}, {"rows": "<withheld>"}])
def test_kept_rows_follow_their_columns(engine, keys):
    engine.save(codes := table(["a", "b"], [["1", "2"], {"b": "4", "a": "3"}]))
    engine.save(codes | keys | {"columns": ["B", "a"]})
    engine.save(codes | keys | {"columns": ["B", "renamed"]})
    assert stored(engine, codes)["rows"] == [["2", "1"], ["4", "3"]]
    with pytest.raises(RefusedError, match="stored rows have other columns"):
        engine.save(codes | keys | {"columns": ["new", "B"]})


def test_a_table_whose_rows_an_export_left_out_holds_the_queue(engine, receiver):
    codes = table(["a", "b"], "<withheld>")
    assert "left out" in engine.save(codes)["notes"][0]
    document = translating(engine, receiver, codes)
    send(document, admission("x"))
    assert "no value yet" in eventually(lambda: engine.status(document["id"]).get("fault"))
    imported(engine, codes["id"], b"a,b\nx,translated\n")
    receiver.gets("translated")


@pytest.mark.parametrize("indicator", ["v-pass", "v"])
def test_a_secret_setting_can_name_a_password_variable(engine, web, indicator):
    web.on("/", Answer())
    token = password("first token")
    engine.save(
        token, api := service(web.url, auth={"type": "bearer", "token": tag(token, indicator)})
    )
    document = channel(mapping({"type": "webService", "connection": api["id"]}), destination())
    engine.deploy(document)
    for number, value in enumerate(["one", "two"], 1):
        engine.call("set_variable", id=token["id"], value=value, password=True)
        send(document, admission("1"))
        eventually(lambda: len(web.seen), number)
    assert [each.headers["Authorization"] for each in web.seen] == ["Bearer one", "Bearer two"]


def test_a_round_trip_is_stable_and_no_file_or_output_holds_a_secret(own_engine, tmp_path, web):
    secret, engine = "Zq8-unlikely-secret", own_engine
    login = {"type": "basic", "username": "engine", "password": {"env": "LAB_PASSWORD"}}
    documents = [
        api := service(web.url, auth=login),
        password(secret),
        table(
            ["a", "b"],
            [["007", "x, y"], ["no", "two\nlines"], ["", "null"]],
            holdsNoPatientData=True,
        ),
        text("Okafor"),
        published("function one() {\n  return 1;\n}\n"),
        channel(
            mapping({"type": "webService", "connection": api["id"]}),
            destination(),
            cache=[{"key": "last", "value": "Okafor"}],
            scriptVariables={"wards": ["4W"]},
        ),
    ]
    (file := tmp_path / "all.yaml").write_text("---\n".join(map(write_document, documents)))
    assert "LAB_PASSWORD is not set" in engine.cli("apply", file, succeeds=False)
    said = engine.cli("apply", "--dry-run", file, env={"LAB_PASSWORD": secret})
    said += engine.cli("apply", "--deploy", file, env={"LAB_PASSWORD": secret})
    said += engine.cli("export", out := tmp_path / "out")
    again = engine.cli("apply", out, env={"LAB_PASSWORD": secret})
    assert again.count(": unchanged") == len(documents)

    send(documents[-1], admission("1"))
    [seen] = eventually(lambda: web.seen)
    assert base64.b64decode(seen.headers["Authorization"].split()[1]) == f"engine:{secret}".encode()
    exported = b"---\n".join(each.read_bytes() for each in sorted(out.iterdir()))
    assert documents[2] | {"zone": "default"} in read_documents(exported)
    assert b"env: LAB_PASSWORD" in exported
    assert b"Okafor" not in exported
    kept = b"".join(each.read_bytes() for each in engine.data.rglob("*") if each.is_file())
    assert traces(secret, exported + kept + (said + engine.log).encode()) == []
