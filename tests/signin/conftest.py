import pytest

from tests.support.browser import Browser, user_with_password
from tests.support.certificates import Authority
from tests.support.engine import Engine


@pytest.fixture(scope="session")
def authority():
    return Authority()


@pytest.fixture(scope="session")
def engine(tmp_path_factory, authority):
    """One for all of these tests, each of which has users of its own."""
    running = Engine(tmp_path_factory.mktemp("engine"))
    trusted = running.folder / "authority.pem"
    trusted.write_text(authority.certificate)
    yield running.start(env={"SSL_CERT_FILE": str(trusted)})
    running.stop()
    assert "Traceback" not in running.log


@pytest.fixture
def browser(engine):
    return Browser(engine.url)


@pytest.fixture
def user(engine):
    return user_with_password(engine)


@pytest.fixture
def audited(engine):
    """Gives some fields of each entry about signing in that this test has caused."""
    before = len(engine.audit())

    def entries(*keys):
        ours = [each for each in engine.audit()[before:] if "tool" not in each]
        return [tuple(each.get(key) for key in keys) for each in ours]

    return entries
