from tests.support.channels import channel
from tests.support.engine import Engine, hastened
from tests.support.hl7 import admission
from tests.support.peers import send


def test_pages_give_each_matching_entry_once_and_newest_first(engine):
    for number in range(6):
        engine.call("add_zone", name=f"ward-{number}")
        engine.call("add_user", name=f"nurse-{number}")
    wanted = [each for each in engine.audit() if each.get("tool") == "add_zone"][::-1]
    asked = {"words": "ADD_ZONE admin", "via": "cli", "limit": 5}
    pages = [engine.call("search_audit", **asked)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(engine.call("search_audit", cursor=cursor, **asked))
    assert [len(page["entries"]) for page in pages] == [5, 5, 2]
    assert [each for page in pages for each in page["entries"]] == wanted
    assert engine.call("search_audit", via="mcp") == {"entries": []}
    assert engine.call("search_audit", patient="12345") == {"entries": []}


def test_a_patients_entries_are_found_across_pages_that_hold_none(tmp_path):
    command = hastened("quayline.operations.administration", MOST_ENTRIES_READ=3)
    with Engine(tmp_path, command=command) as engine:
        engine.deploy(feed := channel())
        send(feed, admission("1", patient="sought"), admission("2", patient="other"))
        for number in "12221":
            engine.call("get_message_content", channelId=feed["id"], messageId=number)
        pages = [engine.call("list_audit", patient="sought")]
        while cursor := pages[-1].get("nextCursor"):
            pages.append(engine.call("list_audit", patient="sought", cursor=cursor))
        reads = [each for each in engine.audit() if each["type"] == "CONTENT_READ"]
    assert [] in [page["entries"] for page in pages]
    assert [each for page in pages for each in page["entries"]] == [reads[0], reads[4]]
