"""A call needs the token's access and the user's right in the zone, both as they stand now."""

from contextlib import ExitStack
from itertools import product

import pytest

from tests.support.assistant import SWITCH, Assistant, setting, traces
from tests.support.clinic import Clinic, found_in
from tests.support.engine import eventually
from tests.support.hub import direct_and_through_a_hub  # noqa: F401 (a fixture)
from tests.support.tool_cases import (
    ALWAYS,
    ARGUMENT,
    CASES,
    WHILE_ON,
    audit_refusing,
    outcome_of,
    spoiled_calls,
)

ACCESS = ["read", "manage", "full"]
RIGHTS = ["none", "view", "manage", "edit", "administrator"]
ZONES = ["default", "lab", "annex"]
USER = "analyst"
# Those that differ only in which content they read would repeat each other here.
DISTINCT = list({(it.tool, it.needs, it.arguments.__code__): it for it in CASES}.values())


@pytest.fixture(scope="module")
def clinics(engine):
    for zone in ZONES[1:]:
        engine.call("add_zone", name=zone)
    engine.add_user(USER)
    with Clinic(engine, "lab") as lab, Clinic(engine, "default") as default:
        engine.set(SWITCH, True)  # so that nothing but rights stands in a call's way
        yield {"lab": lab, "default": default}


@pytest.fixture(scope="module")
def assistants(engine, clinics):
    """One for each access, connected throughout while their user's rights change."""
    with ExitStack() as stack:
        yield {it: stack.enter_context(Assistant(engine, engine.token(it, USER))) for it in ACCESS}


@pytest.fixture(autouse=True)
def all_rights_at_first(engine, clinics):
    """A ceiling that an earlier test left would limit every user of the Hub."""
    grant(engine, "default", "administrator")


def grant(engine, zone, right):
    """In every other zone, the user may edit."""
    is_administrator = right == "administrator"
    grants = dict.fromkeys(ZONES, "edit") | {zone: "none" if is_administrator else right}
    engine.grant(USER, grants, is_administrator)


def expected_outcome(case, access, right):
    needed_access, _, needed_right = case.needs.partition(" ")
    lacks_access = ACCESS.index(access) < ACCESS.index(needed_access)
    lacks_right = RIGHTS.index(right) < RIGHTS.index(needed_right or "none")
    if right == "none" and lacks_right and needed_right != "administrator":
        # Whether a call needs full access can depend on its action, which is read later.
        return {"not_found", "forbidden"} if lacks_access else {"not_found"}
    return {"forbidden"} if lacks_access or lacks_right else {"ok"}


def check_every_tool(engine, clinic, assistant, access, zone, right, cases=DISTINCT):
    grant(engine, zone, right)
    for case in cases:
        if case.run and access == "full":
            grant(engine, zone, "edit")
            case.open_run(clinic, assistant)
            grant(engine, zone, right)
        elif access == "full":
            case.open_run(clinic, assistant)
        result = assistant.attempt(case.tool, **case.arguments(clinic))
        expected = expected_outcome(case, access, right)
        if case.tool == "save_object" and expected == {"not_found"}:
            assert "there is no such" in result.content[0].text  # it may name the zone or the id
        else:
            assert outcome_of(result) in expected, (str(case), result.content[0].text)


@pytest.mark.parametrize(("access", "right"), list(product(ACCESS, RIGHTS)))
def test_a_call_runs_only_if_access_and_right_both_suffice(
    engine, clinics, assistants, access, right
):
    for zone in ["lab"] if engine.hub else ZONES[:2]:
        check_every_tool(engine, clinics[zone], assistants[access], access, zone, right)


def test_an_object_in_a_zone_that_a_user_cannot_view_does_not_exist(engine, clinics, assistants):
    lab, assistant = clinics["lab"], assistants["full"]
    grant(engine, "lab", "none")
    assistant.call("clear_test_session")
    for case in CASES:
        arguments = case.arguments(lab)
        missing = {key: f"{it}z" for key, it in arguments.items() if str(it) in lab.documents}
        if missing:
            refusal = assistant.refusal(case.tool, **arguments)
            assert refusal.startswith("not_found: ")
            # Either may suggest a visible id that is close, so only their causes must be alike.
            cause, _, remedy = refusal.partition("; ")
            assert assistant.refusal(case.tool, **arguments | missing).partition("; ")[0] == cause
            assert not any(f'"{each}"' in remedy for each in lab.documents)
    listings = [
        assistant.call(tool) for tool in ("list_objects", "get_status", "read_shared_cache")
    ]
    assert all("'zone': 'default'" in str(each) for each in listings)
    assert not any("'lab" in str(each) for each in listings)


def test_a_channel_that_is_saved_in_another_zone_needs_the_right_in_both_until_it_is_deployed(
    engine, clinics, assistants
):
    clinic, assistant = clinics["default"], assistants["full"]
    names = [clinic.feed, clinic.files, clinic.orders]
    on_channels = [it for it in CASES if {*names} & {*map(str, it.arguments(clinic).values())}]
    cases = list({(it.tool, it.needs): it for it in on_channels}.values())
    engine.save(*(clinic.documents[name] | {"zone": "annex"} for name in names))
    try:
        for zone, right in product(["default", "annex"], ["none", "view", "manage"]):
            check_every_tool(engine, clinic, assistant, "full", zone, right, cases)
            for listing in (assistant.call("list_objects"), assistant.call("get_status")):
                assert (f"'{clinic.feed}'" in str(listing)) == (right != "none")
        grant(engine, "default", "edit")
        assistant.call("control_channel", channelId=clinic.orders, action="deploy")
        assert 'moves from the zone "default" to "annex"' in assistant.questions[-1]
        grant(engine, "default", "none")
        assert assistant.call("search_messages", channelId=clinic.orders)["matches"]
    finally:
        engine.save(*(clinic.documents[name] for name in names))
        engine.control(clinic.orders, "deploy")


@pytest.mark.parametrize("switch", [False, True])
def test_with_the_audit_log_unwritable_what_must_be_audited_first_does_not_happen(
    engine, clinics, assistant, switch
):
    clinic = clinics["lab"]

    def state():
        status = engine.status(clinic.feed)
        return (
            engine.call("list_objects")["objects"],
            engine.status(clinic.files)["deployedRevision"],
            status["errors"],
            engine.stored(clinic.feed, "SELECT max(id) FROM log"),
            len(clinic.web.seen) - len(clinic.web.seen_at("/notices")),
        )

    eventually(lambda: engine.status(clinic.feed)["queues"]["inbound"], 0)
    with setting(engine, SWITCH, switch):
        for case in CASES:
            case.open_run(clinic, assistant)
            arguments, last_step = case.arguments(clinic), assistant.attempt("get_test_result")
            before = state() if case.audited_first == ALWAYS else None
            assistant.wiretap.from_server.clear()
            with audit_refusing(engine):
                outcome = outcome_of(assistant.attempt(case.tool, **arguments))
            is_needed = case.audited_first == ALWAYS or (
                switch and (case.audited_first == WHILE_ON or case.reads)
            )
            if case.is_refused_while_off and not switch:
                assert outcome in ("content_off", "audit_unavailable"), str(case)
            else:
                assert outcome == ("audit_unavailable" if is_needed else "ok"), str(case)
            assert not found_in(assistant.wiretap.from_server), str(case)
            if before:
                assert state() == before, str(case)
                assert assistant.attempt("get_test_result") == last_step, str(case)
    assert assistant.questions == []
    assert engine.call("verify_audit")["problems"] == []


def test_no_refusal_echoes_an_argument(engine, clinics, assistant):
    assistant.person = False
    for tool, arguments in spoiled_calls(clinics["lab"], assistant):
        result = assistant.attempt(tool, **arguments)
        assert result.is_error or ARGUMENT not in arguments, tool
        if result.is_error:
            assert outcome_of(result) != "unavailable", (tool, arguments)
            assert not traces(ARGUMENT, result.content[0].text.encode()), (tool, arguments)
    assert not traces(ARGUMENT, f"{engine.audit()} {engine.log}".encode())
