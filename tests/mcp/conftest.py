import pytest

from tests.support.assistant import Assistant


@pytest.fixture(scope="module")
def connected(engine):
    with Assistant(engine) as client:
        yield client


@pytest.fixture
def assistant(connected):
    """With no run open and nothing recorded yet. Connecting anew would cost each test far more."""
    connected.call("clear_test_session")
    connected.person = True
    connected.questions.clear()
    connected.wiretap.from_server.clear()
    return connected
