"""What holds for every connector, against its real peer. See tests/support/connector_cases.py."""

import importlib
from itertools import groupby
from pathlib import Path

import pytest

from quayline.connections.base import AwayError
from quayline.connectors import CONNECTORS
from tests.support.ordeals import Trial, run_trials

pytestmark = pytest.mark.timeout(600)  # the first test waits for every peer's ordeals

_WITH_CASES = {path.stem for path in (Path(__file__).parent / "cases").glob("*.py")}
PEERS = {
    name: importlib.import_module(f"tests.connectors.cases.{name}").PEERS
    for name in CONNECTORS.names()
    if name in _WITH_CASES
}


def each_peer(applies=lambda peer: True):
    named = {
        f"{name}-{peer.direction}-{peer.__name__}": peer
        for name, peers in PEERS.items()
        for peer in filter(applies, peers)
    }
    return pytest.mark.parametrize("case", named.items(), ids=named)


@pytest.fixture(scope="module")
def trials(request, engine, tmp_path_factory):
    """Only the peers whose tests were selected take part."""
    own = [item for item in request.session.items if item.path == request.path]
    trials, ready = {}, []
    for name, peer_type in dict(filter(None, (i.callspec.params.get("case") for i in own))).items():
        peer = peer_type(name.lower(), engine, tmp_path_factory.mktemp(name))
        trials[name] = Trial(peer)
        try:
            vars(peer).update({each: request.getfixturevalue(each) for each in peer.fixtures})
            ready.append(trials[name])
        except pytest.skip.Exception as skip:
            for result in trials[name].results.values():
                result.set_exception(skip)
    run_trials(engine, ready)
    return trials


@pytest.fixture
def after(trials, case):
    return lambda ordeal: trials[case[0]].results[ordeal].result(0)


def assert_whole_and_in_order(passage):
    assert [number for number, _ in groupby(passage.arrived)] == passage.sent
    assert len(passage.arrived) - len(passage.sent) <= 1 + passage.sent_again


@pytest.mark.parametrize("name", CONNECTORS.names())
def test_each_direction_of_each_connector_has_a_case(name):
    directions = {each for each in ("source", "destination") if getattr(CONNECTORS[name], each)}
    assert {peer.direction for peer in PEERS.get(name, ())} == directions


@each_peer()
def test_messages_arrive_once_and_in_order(after):
    passage = after("delivery")
    assert passage.arrived == passage.sent


@each_peer(lambda peer: peer.can_die)
def test_nothing_is_lost_when_the_peer_dies_in_mid_transfer_and_returns(after):
    assert_whole_and_in_order(after("death"))


@each_peer(lambda peer: peer.can_hang)
def test_nothing_is_lost_when_the_peer_hangs(after):
    assert_whole_and_in_order(after("hang"))


@each_peer()
def test_nothing_is_lost_when_the_engine_is_killed_in_mid_transfer(after):
    assert_whole_and_in_order(after("engine_kill"))


@each_peer(lambda peer: peer.stages_when_down)
def test_the_connection_test_passes_and_names_the_stage_once_the_peer_is_down(after, case):
    assert after("test_up") is None
    failure = after("test_down")
    assert isinstance(failure, AwayError)
    assert failure.stage in case[1].stages_when_down
    assert failure.remedy
