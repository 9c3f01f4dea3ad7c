import pickle
import subprocess
import sys

import pytest

from quayline.connections.base import AwayError
from quayline.connections.database.settings import DatabaseSettings
from quayline.connections.tls import ClientTls, ListenerTls
from quayline.connections.web_service.settings import WebServiceSettings
from quayline.errors import ProblemsError
from quayline.validation import validate
from tests.support.certificates import Authority

AUTHORITY = Authority()


def problem(declared, settings):
    with pytest.raises(ProblemsError) as caught:
        validate(declared, settings)
    return caught.value.describe(with_data=True)


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("postgresql://db/a", "PostgreSQL database a at db:5432"),
        (" JDBC:PostgreSQL://DB:6432/a?ssl=true ", "PostgreSQL database a at db:6432"),
        ("postgres://db/a?sslmode=disable", "PostgreSQL database a at db:5432 without TLS"),
        ("jdbc:mysql://db/a?useSSL=false", "MySQL database a at db:3306 without TLS"),
        ("mariadb://localhost/a", "MariaDB database a at localhost:3306 without TLS"),
        ("mssql://db/a%20b", "SQL Server database a b at db:1433"),
        ("oracle://db/a", "Oracle database a at db:1521"),
        ("sqlite:///srv/a.db", "SQLite file /srv/a.db"),
        ("sqlite:////srv/a.db", "SQLite file /srv/a.db"),
        ("jdbc:sqlite:/srv/a.db", "SQLite file /srv/a.db"),
    ],
)
def test_a_database_url_is_read_as_people_paste_it(url, address):
    settings = validate(DatabaseSettings, {"url": url, "username": "u"})
    assert settings.addresses() == [f"queries the {address}"]


@pytest.mark.parametrize(
    ("url", "words"),
    [
        ("postgresql://u:hunter2@db/a", "cannot hold a user name or password"),
        ("postgresql://u:hunter2/#?@db/a", "cannot hold a user name or password"),
        ("jdbc:mysql://db/a?user=u&Password=hunter2", "cannot hold a user name or password"),
        ("postgresql://db/a?pass%77ord=hunter2", "option that is not allowed"),
        ("postgresql://db/a?passfile=/hunter2", "option that is not allowed"),
        ("postgresql://db/a?host=hunter2", "option that is not allowed"),
        ("mysql://db/a?local_infile=1", "option that is not allowed"),
        ("mssql://db/a;Driver=hunter2", "malformed"),
        ("postgresql:///a", "malformed"),
        ("postgresql://u:hunter2/a", "malformed"),
        ("postgresql://db/a%00options", "control character"),
        ("postgresql+psycopg2://db/a", 'did you mean "postgresql"'),
        ("jdbc:sqlserver://db;password=hunter2", "write mssql://HOST:1433/DATABASE"),
        ("jdbc:oracle:thin:u/hunter2@db:1521/a", "write oracle://HOST:1521/SERVICE"),
        ("sqlite:///a.db?vfs=unix-none", "full path and no options"),
        ("sqlite:///:memory:", "full path"),
        ("sqlite://a.db", "full path"),
        ("jdbc:sqlite:a.db", "full path"),
    ],
)
def test_a_bad_database_url_is_refused_without_being_quoted(url, words):
    said = problem(DatabaseSettings, {"url": url, "username": "u"})
    assert said.startswith("url: ")
    assert words in said
    assert "hunter2" not in said


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"url": "https://u:hunter2@api/"}, "cannot hold a user name or password"),
        ({"url": "https://u:hunter2/@api/"}, "malformed"),
        ({"url": "api/fhir"}, "malformed"),
        ({"url": "file:///hunter2"}, "malformed"),
        ({"url": "https://api/a/../b"}, "malformed"),
        ({"url": "http://api", "tls": {}}, "write https://"),
        ({"headers": {"Authorization": "hunter2"}}, "give it under auth"),
        ({"headers": {"Host": "other"}}, "the engine sets the header host"),
        ({"headers": {"A": "b\r\nC: d"}}, "line break"),
        ({"auth": {"type": "oauth"}}, 'did you mean "oauth2"'),
        ({"auth": {"type": "oauth2", "clientId": "a"}}, "auth.tokenUrl: this key is missing"),
        ({"tls": {"ca": "/etc/ca.pem"}}, "tls.ca: this is not a PEM certificate"),
        ({"tls": {"certificate": AUTHORITY.issue().key}}, "move it to key"),
    ],
)
def test_bad_web_service_settings_are_refused(settings, words):
    said = problem(WebServiceSettings, {"url": "https://api"} | settings)
    assert words in said
    assert "hunter2" not in said


def test_addresses_name_the_token_server_and_what_is_unsafe():
    auth = {"type": "oauth2", "tokenUrl": "http://login/token", "clientId": "a"}
    settings = {"url": "https://api/fhir", "auth": auth, "tls": {"verify": False}}
    assert validate(WebServiceSettings, settings).addresses() == [
        "calls https://api/fhir without checking its certificate",
        "signs in at http://login/token without TLS",
    ]


def test_settings_cross_processes_without_a_heavy_library():
    tls = {"ca": AUTHORITY.certificate} | AUTHORITY.issue().settings
    auth = {"type": "bearer", "token": "hunter2"}
    both = [
        validate(DatabaseSettings, {"url": "mysql://db/a", "username": "u", "tls": tls}),
        validate(WebServiceSettings, {"url": "https://api", "auth": auth, "tls": tls}),
    ]
    assert set(pickle.loads(pickle.dumps(both))) == set(both)
    assert "hunter2" not in repr(both)
    code = (
        "import pickle, sys, quayline.connections.database.placeholders;"
        "[each.addresses() for each in pickle.load(sys.stdin.buffer)]; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], input=pickle.dumps(both))
    heavy = {"apsw", "cryptography", "httpx2", "jwt", "pg8000", "pydantic", "pymysql", "ssl"}
    assert not heavy & set(loaded.decode().split())


def test_expiry_dates_are_those_of_the_first_certificate_to_run_out():
    ours, early = AUTHORITY.issue(days=20), AUTHORITY.issue(days=3)
    tls = validate(ListenerTls, ours.settings | {"ca": AUTHORITY.certificate + early.certificate})
    assert tls.expiry_dates() == {"certificate": ours.expires, "ca": early.expires}
    assert ClientTls().expiry_dates() == {}


@pytest.mark.parametrize(
    ("key", "words"),
    [
        (None, "no tls.key is saved"),
        ("hunter2", "cannot be read"),
        (AUTHORITY.issue(password="pw").key, "cannot be read"),
        (AUTHORITY.issue().key, "does not match"),
    ],
    ids=["missing", "garbage", "encrypted", "another"],
)
def test_an_unfit_key_is_explained(key, words):
    tls = validate(ListenerTls, AUTHORITY.issue().settings | {"key": key})
    with pytest.raises(AwayError, match=words):
        tls.context()
