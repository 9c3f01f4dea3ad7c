import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.documents.channel import Channel
from quayline.documents.yaml_files import read_documents, write_document
from quayline.errors import InvalidError, LimitError, ProblemsError
from quayline.validation import json_schema, leaves
from tests.support.channels import channel, destination, mapping, mllp
from tests.support.formats import AWKWARD_TEXT
from tests.support.pipeline import plan_of
from tests.support.shared import ROOT

WRONG = b"""
kind: channel
id: Admissions
formatOptions: {encodng: utf-8}
source:
  connector: {type: mlp, port: 6661}
  next: [wanted]
nodes:
  - id: wanted
    type: condition
    rules: [{path: MSH.9, equals: ADT}, {path: MSH-9}]
    pass: [tidi]
    fail: out
  - id: tidy
    type: mapping
    functions:
      - type: script
        script: |
          const a = 1;
          if (a) { ) }
    next: [tidy]
  - id: out
    type: destination
    connector: {type: mllp, prot: 70000, host: "tcp://lab"}
  - id: out
    type: destination
    connector: {type: file, path: "/out/{PID-x}{xx:y}"}
"""

JSON = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-5, 70_000)
    | AWKWARD_TEXT
    | st.sampled_from(["2.10", "0123", "no", "true", "~", "1e3"]),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["id", "type", "next", "x"]), inner)
    ),
    max_leaves=6,
)


def problems_of(document):
    with pytest.raises(ProblemsError) as caught:
        plan_of(document)
    return caught.value.problems


def test_a_wrong_document_gets_all_its_problems_at_once_with_place_and_remedy():
    problems = problems_of(*read_documents(WRONG))
    assert all(each.remedy for each in problems)
    assert sorted(f"{each.place}: {each.cause}" for each in problems) == [
        "formatOptions.encodng: unknown key",
        "id: this is not a valid id",
        "nodes[3].id: another node has this id",
        "nodes[out].connector.host: this is not a host",
        "nodes[out].connector.path, column 13: unknown tag indicator",
        "nodes[out].connector.port: this key is missing",
        "nodes[out].connector.prot: unknown key",
        "nodes[tidy].functions[0].script, line 2, column 10: "
        "syntax error: unexpected token in expression: ')'",
        "nodes[tidy]: no path leads to this node",
        "nodes[tidy]: the graph has a cycle: nodes[tidy] -> nodes[tidy]",
        "nodes[wanted].fail: this value is not allowed",
        "nodes[wanted].pass[0]: no node has this id",
        "nodes[wanted].rules[0].path, column 4: the path needs a hyphen and a field number here",
        "nodes[wanted].rules[1]: the rule tests nothing",
        "source.connector.type: unknown type",
    ]
    remedies = {each.place: each.remedy for each in problems}
    assert remedies["nodes[out].connector.prot"] == 'did you mean "port"?'
    assert remedies["nodes[wanted].pass[0]"] == 'did you mean "tidy"?'
    assert remedies["source.connector.type"] == 'did you mean "mllp"?'


@given(data=st.data(), junk=JSON)
def test_junk_in_any_place_is_accepted_or_explained_and_never_a_crash(data, junk):
    [document] = read_documents((ROOT / "bench/tools/reference.yaml").read_bytes())
    holder = document
    while True:
        key = data.draw(
            st.sampled_from(list(holder) if isinstance(holder, dict) else range(len(holder)))
        )
        if not holder[key] or not isinstance(holder[key], dict | list) or data.draw(st.booleans()):
            break
        holder = holder[key]
    holder[key] = junk
    try:
        outcome = [plan_of(document).channel.id]
    except ProblemsError as error:
        outcome = [each.place for each in error.problems]
    assert outcome
    assert all(outcome)


def test_a_problem_never_repeats_a_value():
    document = channel(
        mapping("SECRET SECRET", then=["SECRET"]),
        {"id": "SECRET", "type": "SECRET"},
        destination(mllp("SECRET", ack="SECRET", SECRET=1), encoding="SECRET"),
        format="SECRET",
    )
    problems = problems_of(document)
    assert len(problems) == 8
    assert "SECRET" not in str(ProblemsError(problems))
    assert "SECRET" in ProblemsError(problems).describe(with_data=True)


def test_no_path_may_lead_into_the_data_folder(tmp_path):
    (tmp_path / "link").symlink_to(ROOT / "tests" / "support")
    for path in (f"{tmp_path}/link/x", f"{ROOT}/tests/cli/../support/{{MESSAGE_ID}}"):
        [problem] = problems_of(channel(destination({"type": "file", "path": path})))
        assert "data folder" in problem.cause


def test_splits_that_would_multiply_a_message_without_end_are_refused():
    def pair(n):
        return [
            mapping(name=f"{side}{n}", then=[f"a{n + 1}", f"b{n + 1}"] * (n < 30)) for side in "ab"
        ]

    [problem] = problems_of(
        channel(*(node for n in range(31) for node in pair(n)), first=["a0", "b0"])
    )
    assert "10,000 nodes" in problem.cause


def test_the_schemas_example_is_a_valid_channel():
    assert plan_of(Channel.EXAMPLE).channel.destinations


class TestYaml:
    def test_codes_keep_their_spelling(self):
        [read] = read_documents(
            b"in: [2.10, 0123, 1e3, NO, Y, 2026-03-14, 0x1F, 1_0, 2.5, 7, 12:30]"
        )
        assert [str(each) for each in read["in"]] == [
            *("2.10", "0123", "1e3", "NO", "Y", "2026-03-14", "0x1F", "1_0", "2.5", "7", "12:30")
        ]

    @given(st.dictionaries(st.just("key"), JSON, min_size=1))
    def test_what_is_written_is_read_back(self, document):
        assert read_documents(write_document(document).encode()) == [document]

    @pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
    def test_a_file_as_windows_saves_it_equals_the_clean_one(self, encoding):
        saved = WRONG.decode().replace("\n", "\r\n").encode(encoding)
        assert read_documents(saved) == read_documents(WRONG)

    @pytest.mark.parametrize("text", [b"a: 1\na: 2", b"a: 1\n\tb: 2", b"a: 1\nb: [", b"\n- a"])
    def test_a_broken_file_names_the_line(self, text):
        with pytest.raises(InvalidError, match="line 2"):
            read_documents(text)

    def test_aliases_cannot_blow_a_file_up(self):
        with pytest.raises(LimitError):
            read_documents(b"a: &a [*a, *a]")


def test_an_inherited_key_keeps_its_help_in_the_schema():
    keys = json_schema(Channel)["properties"]
    assert keys["zone"]["description"] == "Decides who may see and change the object."


def test_a_value_is_known_for_a_secret_or_a_script_whether_or_not_its_key_has_a_default():
    sending = {"id": "out", "type": "destination", "responseScript": "1"}
    sending["connector"] = {"type": "sftp", "host": "a.invalid", "password": "b"}
    found = leaves(Channel, channel(mapping("2"), sending))
    assert [each.value for each in found if each.is_secret] == ["b"]
    assert [each.value for each in found if "script" in each.checks] == ["2", "1"]
