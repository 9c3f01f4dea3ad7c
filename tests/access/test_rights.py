"""A call needs the token's access and the user's right in the zone, both as they stand now."""

from itertools import count, product

import pytest

from tests.support.assistant import Assistant, saved
from tests.support.channels import channel
from tests.support.hl7 import admission

ACCESS = ["read", "manage", "full"]
RIGHTS = ["view", "manage", "edit"]
_NUMBERS = count()


@pytest.fixture(scope="module")
def calls(engine):
    """Each call on a channel in the zone lab, with the access and right that the manual gives."""
    engine.call("add_zone", name="lab")
    document = channel(id="results", zone="lab")
    engine.deploy(document)
    with Assistant(engine) as assistant:
        sample_id = assistant.push("results", admission("1"))
    feed, stale = {"channelId": "results"}, {"revision": "stale"}
    sample, pushed = feed | {"sampleId": sample_id}, {"description": "", "format": "hl7"}
    return [
        ("get_object", {"kind": "channel", "id": "results"}, "read", "view"),
        ("get_status", feed, "read", "view"),
        ("list_samples", feed, "read", "view"),
        ("get_sample", sample, "read", "view"),
        ("control_channel", feed | {"action": "start"}, "manage", "manage"),
        ("control_channel", feed | {"action": "deploy"}, "full", "edit"),
        ("save_object", {"kind": "channel", "id": "results", "patch": []} | stale, "full", "edit"),
        ("push_sample", feed | stale | pushed | {"body": ""}, "full", "edit"),
        ("delete_sample", sample | stale, "full", "edit"),
        ("test_step", sample, "full", "edit"),
    ]


def new_user(engine, **grants):
    return engine.call("add_user", name=f"user{next(_NUMBERS)}", grants=grants)["name"]


def code_of(result):
    return result.content[0].text.partition(":")[0] if result.is_error else "ok"


@pytest.mark.parametrize(("access", "right"), list(product(ACCESS, RIGHTS)))
def test_a_call_is_forbidden_unless_access_and_right_both_suffice(engine, calls, access, right):
    user = new_user(engine, lab=right, default="edit")
    with Assistant(engine, engine.token(access, user)) as assistant:
        for tool, arguments, its_access, its_right in calls:
            enough = ACCESS.index(access) >= ACCESS.index(its_access)
            enough &= RIGHTS.index(right) >= RIGHTS.index(its_right)
            expected = {"ok", "stale_revision"} if enough else {"forbidden"}
            assert code_of(assistant.attempt(tool, **arguments)) in expected, (tool, arguments)


def test_an_object_in_a_zone_that_a_user_cannot_view_does_not_exist(engine, calls):
    with Assistant(engine, engine.token(user=new_user(engine, default="edit"))) as assistant:
        for tool, arguments, *_ in calls:
            missing = {key: "resultz" if it == "results" else it for key, it in arguments.items()}
            refusal = assistant.refusal(tool, **arguments)
            assert refusal.startswith("not_found: ")
            assert refusal == assistant.refusal(tool, **missing)
        assert assistant.call("list_objects", zone="lab")["objects"] == []
        assert "results" not in str(assistant.call("get_status"))
        assert "no such zone" in assistant.refusal("save_object", object=channel(zone="lab"))
        assert "not available" in assistant.refusal("save_object", object=channel(id="results"))


@pytest.mark.usefixtures("calls")
def test_moving_a_channel_needs_edit_in_both_zones(engine):
    user = new_user(engine, default="edit", lab="manage")
    with Assistant(engine, engine.token(user=user)) as assistant:
        for start, end in (("default", "lab"), ("lab", "default")):
            document = channel(zone=start)
            revision = engine.save(document)["revision"]
            moved = document | {"zone": end}
            refusal = assistant.refusal("save_object", object=moved, revision=revision)
            assert refusal.startswith("forbidden: ")


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_a_change_of_rights_holds_in_an_open_connection_and_run(engine, mode):
    feed, user = saved(engine, channel()), new_user(engine, default="edit")
    with Assistant(engine, engine.token(user=user), mode=mode) as assistant:
        assistant.call("test_step", channelId=feed, sampleId=assistant.push(feed, admission("1")))
        for right, code in (("view", "forbidden"), ("none", "not_found"), ("edit", "ok")):
            engine.call("change_user", name=user, grants={"default": right})
            assert code_of(assistant.attempt("get_test_result")) == code
            assert code_of(assistant.attempt("test_step")) == code


def test_checks_and_schemas_are_open_to_a_user_with_no_rights(engine):
    with Assistant(engine, engine.token("read", new_user(engine))) as assistant:
        assert assistant.call("validate_expression", kind="dateFormat", expression="y")["valid"]
        assert assistant.call("get_schema", kind="channel")["schema"]
