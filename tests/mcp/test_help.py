"""The manual, the guides and the prompts, as the least privileged assistant gets them."""

import json
import re

import pytest
from mcp.shared.exceptions import MCPError

from tests.support import calls
from tests.support.assistant import Assistant, saved, setting, traces
from tests.support.channels import channel
from tests.support.shared import ROOT
from tests.support.tool_cases import audit_refusing

DOCS = ROOT / "docs"
GUIDES = ["building-a-channel", "testing-a-channel", "diagnosing-errors"]
WIZARD = "qie://code-wizard/reference"
MARKER = "Zebulon4711"


@pytest.fixture(scope="module")
def token(engine):
    engine.call("add_user", name="newcomer")
    return engine.token("read", "newcomer")


@pytest.fixture(scope="module", params=["auto", "legacy"])
def reader(engine, token, request):
    with Assistant(engine, token, mode=request.param) as client:
        yield client


def text_of(reader, uri):
    [contents] = reader.ask("read_resource", uri).contents
    assert contents.uri == uri
    return contents.text


def refusal(reader, *request):
    with pytest.raises(MCPError) as raised:
        reader.ask(*request)
    return raised.value.message


def names(reader, query, **arguments):
    return [
        each["name"] for each in reader.call("search_help", query=query, **arguments)["matches"]
    ]


def test_the_list_has_the_guides_and_the_wizard_and_the_pages_have_a_template(reader):
    listed = [each.uri for each in reader.ask("list_resources").resources]
    assert listed == [*(f"qie://guides/{each}" for each in GUIDES), WIZARD]
    [template] = reader.ask("list_resource_templates").resource_templates
    assert template.uri_template == "qie://help/{name}"
    for name in GUIDES:
        guide = (DOCS / "guides" / f"{name}.md").read_text()
        assert text_of(reader, f"qie://guides/{name}").endswith(guide)


def test_every_page_is_a_resource_that_starts_with_its_address(engine, reader):
    for file in DOCS.rglob("*.md"):
        name = "_".join(file.relative_to(DOCS).parts)
        address, _, markdown = text_of(reader, f"qie://help/{name}").partition("\n")
        assert markdown == file.read_text()
        assert address.startswith(f"{engine.url}/help")
    address = text_of(reader, "qie://help/scripting_node-paths-hl7.md").partition("\n")[0]
    assert address == f"{engine.url}/help/scripting/node-paths-hl7"
    assert calls.get(address).status_code == 200


def test_the_wizards_resource_holds_every_entry_that_its_tool_gives(reader):
    pages = [reader.call("get_code_wizard_reference", limit=100)]
    while cursor := pages[-1].get("nextCursor"):
        pages.append(reader.call("get_code_wizard_reference", limit=100, cursor=cursor))
    entries = [entry for page in pages for entry in page["entries"]]
    assert json.loads(text_of(reader, WIZARD))["entries"] == entries


def test_a_search_finds_the_pages_with_every_word_in_any_case(engine, reader):
    found = reader.call("search_help", query="hmac  TAMPERED")
    texts = {each: each.read_text().lower() for each in DOCS.rglob("*.md")}
    assert found["total"] == sum("hmac" in each and "tampered" in each for each in texts.values())
    match = next(each for each in found["matches"] if each["name"] == "mcp_audit.md")
    assert re.fullmatch(r"… .{20,80}HMAC.{20,160} …", match.pop("snippet"))
    assert match == {
        "name": "mcp_audit.md",
        "uri": "qie://help/mcp_audit.md",
        "title": "The audit log",
        "url": f"{engine.url}/help/mcp/audit",
    }
    assert reader.call("search_help", query=f"hmac {MARKER}") == {"total": 0, "matches": []}


def test_words_are_literal_text(reader):
    assert names(reader, "message.getNode(")
    assert names(reader, "message.getN.de") == names(reader, "hmac|tampered") == []


@pytest.mark.parametrize("word", ["message", "channel", "hl7", "script"])
def test_a_word_in_the_title_outweighs_any_number_in_the_body(reader, word):
    matches = reader.call("search_help", query=word, limit=100)["matches"]
    in_title = [word in each["title"].lower() for each in matches]
    assert in_title == sorted(in_title, reverse=True)
    assert set(in_title) == {True, False}


def test_a_search_gives_ten_by_default_and_no_more_than_a_page(engine, reader):
    first = reader.call("search_help", query="the")
    assert len(first["matches"]) == 10 < first["total"]
    following = names(reader, "the", cursor=first["nextCursor"])
    assert following == names(reader, "the", limit=20)[10:]
    with setting(engine, "mcp.maxPageSize", 3):
        assert len(names(reader, "the", limit=50)) == len(names(reader, "the")) == 3


@pytest.mark.parametrize("query", ["", "  ", "`", "a" * 201])
def test_an_empty_or_endless_query_is_refused(reader, query):
    assert reader.refusal("search_help", query=query).startswith("invalid: query: ")


def test_the_prompts_bring_their_guides(reader):
    brought = {
        each.name: [
            one.content.resource.uri for one in reader.ask("get_prompt", each.name).messages[1:]
        ]
        for each in reader.ask("list_prompts").prompts
    }
    building, testing, diagnosing = (f"qie://guides/{each}" for each in GUIDES)
    assert brought == {
        "build_channel": [building, testing],
        "diagnose_errors": [diagnosing, testing],
        "morning_check": [],
    }


def test_a_prompt_names_a_channel_only_to_those_who_can_view_it(engine, assistant, reader):
    asked = ("get_prompt", "diagnose_errors", {"channelId": (feed := saved(engine, channel()))})
    assert f'"{feed}"' in assistant.ask(*asked).messages[0].content.text
    assert engine.audit()[-1]["channelId"] == feed
    assert refusal(reader, *asked) == refusal(reader, *asked[:2], {"channelId": "absent"})
    assert reader.ask(*asked[:2], {"channelId": ""}) == reader.ask(*asked[:2])


def test_all_that_the_instructions_prompts_and_guides_name_exists(assistant):
    texts = [assistant.instructions(), *(text_of(assistant, f"qie://guides/{g}") for g in GUIDES)]
    for prompt in assistant.ask("list_prompts").prompts:
        texts.append(assistant.ask("get_prompt", prompt.name).messages[0].content.text)
    text = " ".join(texts)
    uris = set(re.findall(r"qie://[\w/-]+(?:\.md)?", text))
    assert all(text_of(assistant, each) for each in uris)
    named = set(re.findall(r"(?<![/\w])[a-z]+(?:_[a-z0-9]+)+", text))
    others = named - {each.name for each in assistant.tools()}
    assert others == {"stale_revision", "expectations_failed", "channel_destination"}


def test_each_use_is_audited_by_name_and_no_refusal_repeats_an_argument(engine, reader):
    before = len(engine.audit())
    text_of(reader, "qie://help/limits.md")
    reader.ask("get_prompt", "morning_check")
    reader.call("search_help", query=MARKER)
    refusals = [
        refusal(reader, "read_resource", f"qie://help/{MARKER}"),
        refusal(reader, "read_resource", f"qie://help/../{MARKER}/../../README.md"),
        refusal(reader, "get_prompt", MARKER),
        refusal(reader, "get_prompt", "diagnose_errors", {"channelId": MARKER}),
        refusal(reader, "get_prompt", "build_channel", {MARKER: MARKER}),
    ]
    assert [each.partition(": ")[0] for each in refusals] == ["not_found"] * 4 + ["invalid"]
    entries = engine.audit()[before:]
    assert {(each["user"], each["via"]) for each in entries} == {("newcomer", "mcp")}
    assert [
        (each["type"], each.get("resource") or each.get("prompt") or each["tool"], each["outcome"])
        for each in entries
    ] == [
        ("RESOURCE_READ", "qie://help/limits.md", "ok"),
        ("PROMPT_USED", "morning_check", "ok"),
        ("TOOL_CALL", "search_help", "ok"),
        ("RESOURCE_READ", "(unknown)", "not_found"),
        ("RESOURCE_READ", "(unknown)", "not_found"),
        ("PROMPT_USED", "(unknown)", "not_found"),
        ("PROMPT_USED", "diagnose_errors", "not_found"),
        ("PROMPT_USED", "build_channel", "invalid"),
    ]
    assert not traces(MARKER, reader.wiretap.from_server + json.dumps(entries).encode())


def test_help_is_given_while_the_audit_log_cannot_be_written(engine, assistant):
    with audit_refusing(engine):
        assert "# The audit log" in text_of(assistant, "qie://help/mcp_audit.md")


@pytest.mark.parametrize("name", ["mcp/audit.md", "mcp_audit", "audit.md"])
def test_a_near_miss_is_told_the_pages_uri(reader, name):
    assert '"qie://help/mcp_audit.md"?' in refusal(reader, "read_resource", f"qie://help/{name}")
