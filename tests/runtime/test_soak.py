"""The short form of the soak, and proof that its judges can fail."""

import sys

import pytest

from bench.soak.growth import Sample, Trend
from bench.soak.ledger import Account
from bench.soak.mishaps import ALONE, CHORES, KILLS, SPELLS
from bench.soak.run import Soak


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can limit another process")
def test_every_mishap_in_turn_loses_no_message(tmp_path):
    soak = Soak(tmp_path, seed=1)
    assert soak.run() == [], (soak.mishaps.history, soak.hospital.engine.log)
    assert soak.mishaps.counts == dict.fromkeys([*KILLS, *SPELLS, *CHORES, *ALONE], 1)
    for account in soak.hospital.accounts.values():
        assert account.counts["arrived"]
        assert not account.owed()


def faults_after(*arrivals, excuse=lambda account: None):
    account = Account()
    for number, key in enumerate("aab"):
        account.expect(b"soak-adt-%d" % number, key)
    excuse(account)
    for arrival in arrivals:
        account.arrive(f"soak-adt-{arrival}".encode())
    account.give_up_on(account.owed())
    return [fault.partition(":")[0] for fault in account.faults]


@pytest.mark.parametrize(
    ("arrivals", "faults"),
    [
        ([0, 1, 2], []),
        ([2, 0, 1], []),
        ([0, 2], ["lost"]),
        ([0, "1 changed", 2], ["wrong"]),
        ([0, 1, 2, 3], ["wrong"]),
        ([1, 0, 2], ["out of order"]),
        ([0, 1, 1, 2], ["repeated without cause"]),
    ],
)
def test_the_ledger_finds_each_kind_of_fault(arrivals, faults):
    assert faults_after(*arrivals) == faults


def test_a_kill_or_a_resend_excuses_one_repeat_of_the_message_in_flight():
    kill, uncaused = Account.excuse_one_for_each_lane, ["repeated without cause"]
    assert faults_after(0, 1, 1, 2, excuse=kill) == []
    assert faults_after(0, 0, 1, 1, 2, excuse=kill) == uncaused
    assert faults_after(0, 1, 0, 2, excuse=kill) == ["out of order"]
    assert faults_after(0, 1, 1, 2, excuse=lambda it: (kill(it), it.end_excuses())) == uncaused
    assert faults_after(0, 1, 1, 2, excuse=lambda it: it.note_resend("soak-adt-1")) == []
    assert faults_after(0, 1, 1, 2, excuse=lambda it: it.note_resend("soak-adt-0")) == uncaused


@pytest.mark.parametrize(
    ("sample", "faults"),
    [
        (lambda n: Sample(min(30 + n, 50), min(40 + n, 60), 40 + n % 4), []),
        (lambda n: Sample(50 + n / 5, 80, 40), []),
        (lambda n: Sample(50 + n / 5, 60 + n / 5, 40), ["worker: memory grew"]),
        (lambda n: Sample(50, 60, 40 + n // 2), ["worker: open files grew"]),
    ],
)
def test_growth_is_a_fault_once_a_process_has_warmed_up(sample, faults):
    assert list(Trend.of("worker", list(map(sample, range(100)))).faults()) == faults
