"""What zones mean for saves and test runs. tests/mcp/test_rights_matrix.py covers each tool."""

from itertools import count

import pytest

from tests.support.assistant import Assistant, saved
from tests.support.channels import channel
from tests.support.hl7 import admission

_NUMBERS = count()


def new_user(engine, **grants):
    return engine.call("add_user", name=f"user{next(_NUMBERS)}", grants=grants)["name"]


def code_of(result):
    return result.content[0].text.partition(":")[0] if result.is_error else "ok"


def test_no_save_reaches_into_a_zone_that_a_user_cannot_view(engine):
    engine.call("add_zone", name="hidden")
    taken = saved(engine, channel(zone="hidden"))
    with Assistant(engine, engine.token(user=new_user(engine, default="edit"))) as assistant:
        assert "no such zone" in assistant.refusal("save_object", object=channel(zone="hidden"))
        assert "not available" in assistant.refusal("save_object", object=channel(id=taken))


def test_moving_a_channel_needs_edit_in_both_zones(engine):
    engine.call("add_zone", name="lab")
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
