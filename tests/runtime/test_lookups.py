"""Lookups in live channels, against real databases and a real web server."""

import json
from itertools import count

import pytest

from tests.support.channels import channel, destination, mapping, mllp
from tests.support.engine import eventually
from tests.support.hl7 import admission
from tests.support.objects import database, password, service, tag
from tests.support.peers import send
from tests.support.web import Answer

_NUMBERS = count(1)
INJECTION = "x'; DROP TABLE people; --"


@pytest.fixture
def live(engine, receiver):
    def deploy(connection, *functions):
        engine.save(connection)
        named = [
            each if isinstance(each, str) else {"connection": connection["id"]} | each
            for each in functions
        ]
        document = channel(mapping(*named), destination(mllp(receiver.port)))
        engine.deploy(document)
        return document

    return deploy


@pytest.fixture(params=["postgres", "mariadb"])
def server(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def people(server):
    name = f"people{next(_NUMBERS)}"
    server.sql(f"CREATE TABLE {name} (family varchar(50), ward varchar(20), born date)")
    for row in [
        ("Okafor", "A&E", "1980-02-01"),
        (INJECTION, None, None),
        *[("Twin", "", None)] * 2,
    ]:
        server.sql(f"INSERT INTO {name} VALUES (%s, %s, %s)", *row)
    return name


def ward_of(people, **keys):
    return {
        "type": "database",
        "query": f"SELECT ward, born FROM {people} WHERE family = {{PID-5.1}}",
        "results": [{"from": "WARD", "path": "ZZ1-1"}, {"from": "born", "path": "ZZ1-2"}],
        **keys,
    }


def fault_of(engine, document):
    return eventually(lambda: engine.status(document["id"]).get("fault"))


def test_a_query_binds_its_tags_and_needs_exactly_one_row(engine, live, receiver, server, people):
    document = live(database(server), ward_of(people))
    families = ["Okafor", "Nobody", "Twin", "' OR ''='", INJECTION]
    send(document, *(admission(number, family) for number, family in enumerate(families)))
    receiver.gets("0", "4")
    assert receiver.messages[0].endswith(b"ZZ1|A\\T\\E|1980-02-01\r")
    assert engine.errors(document["id"]) == {("lookup", "map"): 3}


def test_a_statement_writes_and_rows_go_to_the_message_cache(live, receiver, server, people):
    insert = f"INSERT INTO {people} VALUES ('Dr {{PID-5.1}}', {{PID-30}}, {{PID-7}})"
    select = f"SELECT * FROM {people} WHERE family LIKE 'Dr %' AND ward IS NULL"
    document = live(
        database(server),
        {"type": "database", "query": insert},
        {"type": "database", "query": select, "cacheKey": "rows"},
        ward_of(people, notFound="continue"),
        "message.setValue('ZZ1-1', messageCache.getValue('rows')[0].family);",
    )
    send(document, admission("1", "O'Neil"))
    receiver.gets("1")
    assert receiver.messages[0].endswith(b"ZZ1|Dr O'Neil\r")


def test_a_database_that_is_away_holds_the_queue_even_if_a_script_catches_it(
    engine, live, receiver, server
):
    connection = database(server)
    script = f"""
        message.setValue('MSH-10', channelCache.increment('n'));
        try {{ qie.doQuery('{connection["id"]}', 'SELECT 1'); }} catch {{}}"""
    document = live(connection, script)
    server.stop()
    try:
        assert send(document, admission("a"), admission("b")) == ["AA", "AA"]
        assert connection["id"] in fault_of(engine, document)
        assert (receiver.ids, engine.errors(document["id"])) == ([], {})
    finally:
        server.start()
    receiver.gets("1", "2")


def test_wrong_sql_fails_its_message_with_the_sqlstate(engine, live, postgres):
    document = live(database(postgres), {"type": "database", "query": "SELECT * FROM absent"})
    send(document, admission("1"))
    [(facts,)] = eventually(lambda: engine.stored(document["id"], "SELECT facts FROM errors"))
    assert json.loads(facts)["sql_state"] == "42P01"


def test_a_value_that_no_peer_can_be_sent_costs_only_its_message(
    engine, live, receiver, postgres, web
):
    web.on("/", Answer())
    odd = "messageCache.setValue('odd', [, '\\ud83d', 'a\\0', 'a'][message.getValue('MSH-10')]);"
    for connection, function in [
        (database(postgres), {"type": "database", "query": "SELECT {mc:odd}::text"}),
        (
            service(web.url),
            {"type": "webService", "path": "?q={mc:odd}", "headers": {"q": "{mc:odd}"}},
        ),
    ]:
        receiver.messages.clear()
        document = live(connection, odd, function)
        send(document, admission("1"), admission("2"), admission("3"))
        eventually(lambda: receiver.ids[-1:], ["3"])
        assert "1" not in receiver.ids


def test_message_text_never_becomes_a_path_a_header_or_json(live, receiver, web):
    hostile = 'a/b?c#d"\r\nX-Evil: 1'
    request = {
        "type": "webService",
        "method": "POST",
        "path": "people/{mc:name}?q={mc:name}",
        "headers": {"X-Name": "{mc:name}"},
        "contentType": "application/json",
        "body": '{"name": "{mc:name}"}',
        "notFound": "continue",
    }
    keep = f"messageCache.setValue('name', {json.dumps(hostile)});"
    send(live(service(web.url + "/api"), keep, request), admission("1"))
    receiver.gets("1")
    [seen], quoted = web.seen, "a%2Fb%3Fc%23d%22%0D%0AX-Evil%3A%201"
    assert seen.target == f"/api/people/{quoted}?q={quoted}"
    assert "X-Evil" not in seen.headers
    assert json.loads(seen.body) == {"name": hostile}


def test_a_body_goes_in_the_character_set_that_its_type_names(live, receiver, web):
    web.on("/", Answer())
    latin = {"method": "PUT", "contentType": "text/plain; charset=ISO-8859-1", "body": "{PID-5.1}"}
    send(live(service(web.url), {"type": "webService", **latin}), admission("1", "Müller"))
    receiver.gets("1")
    assert web.seen[0].body == b"M\xfcller"


def test_a_response_goes_to_nodes_and_one_without_them_is_not_found(engine, live, receiver, web):
    found = Answer(
        body={"entry": [{"id": "p&1"}]}, headers={"Content-Type": "application/dicom+json"}
    )
    web.on("/find", Answer(body={"total": 0}), Answer(404), Answer(400), found)
    results = [{"from": "/entry/[1]/id", "path": "PID-3.1"}]
    document = live(service(web.url), {"type": "webService", "path": "find", "results": results})
    send(document, *map(admission, "1234"))
    receiver.gets("4")
    assert b"|p\\T\\1^^^NORTH" in receiver.messages[0]
    assert engine.errors(document["id"]) == {("lookup", "map"): 3}


def test_the_message_is_posted_and_the_response_can_replace_it(live, receiver, web):
    web.on("/", lambda seen: Answer(body=seen.body.replace(b"Okafor", b"Lind")))
    function = {"type": "webService", "method": "POST", "responseFormat": "hl7"}
    send(live(service(web.url), function | {"replaceMessage": True}), admission("1"))
    eventually(lambda: receiver.messages, [admission("1", "Lind")])


def test_a_service_that_is_away_holds_the_queue_unless_told_to_fail(engine, live, receiver, web):
    web.on("/", Answer(503))
    connection = service(web.url)
    document = live(connection, {"type": "webService"})
    send(document, admission("1"))
    assert "503" in fault_of(engine, document)
    assert engine.errors(document["id"]) == {}
    engine.save(connection | {"whenAway": "fail"})
    eventually(lambda: engine.errors(document["id"]), {("lookup", "map"): 1})


def test_a_password_reaches_the_service_but_no_script_or_error(engine, live, receiver, web):
    secret = password("correct horse/battery")
    engine.save(secret)
    web.on("/", *(lambda seen, s=status: Answer(s, seen.headers["X-Key"]) for status in (400, 200)))
    request = {
        "type": "webService",
        "headers": {"X-Key": tag(secret, "v-pass")},
        "cacheKey": "said",
    }
    show = "message.setValue('ZZ1-1', messageCache.getValue('said'));"
    document = live(service(web.url), request, show)
    send(document, admission("1"), admission("2"))
    receiver.gets("2")
    assert web.seen[0].headers["X-Key"] == secret["value"]
    assert receiver.messages[0].endswith(b"ZZ1|<withheld>\r")
    assert "horse" not in str(engine.stored(document["id"], "SELECT * FROM errors"))
