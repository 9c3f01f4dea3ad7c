import itertools
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import LimitError, NodeError, ParseError, PathError, QuaylineError
from quayline.formats.json import Json
from quayline.limits import Limits
from tests.support.formats import AWKWARD_TEXT, configured
from tests.support.shared import corpus

JSON = Json()
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | AWKWARD_TEXT,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(AWKWARD_TEXT, inner, max_size=4),
    max_leaves=12,
)
LAYOUTS = st.sampled_from([{}, {"indent": 2}, {"separators": (" ,\r\n", " : ")}])


def places(value, path=""):
    """The path, parent and key of everything inside a value that the standard library read."""
    keys = range(len(value)) if isinstance(value, list) else value
    for key in keys if isinstance(value, list | dict) else ():
        inner = f"{path}/[{key + 1}]" if isinstance(key, int) else f"{path}/{json.dumps(key)}"
        yield inner, value, key
        yield from places(value[key], inner)


def split(text, size=1 << 20, limits=None, **options):
    data = text.encode()
    chunks = (data[at : at + size] for at in range(0, len(data), size))
    return [member.decode() for member in configured("json", options, limits).split(chunks)]


@pytest.mark.parametrize("path", corpus("json"))
def test_public_files_have_the_values_that_the_standard_library_reads_and_stay_unchanged(path):
    data = path.read_bytes()
    message = JSON.parse(data)
    found = list(places(json.loads(data, parse_int=str, parse_float=str)))
    for node_path, parent, key in found:
        assert (
            json.loads(message.get_node(node_path), parse_int=str, parse_float=str) == parent[key]
        )
        if isinstance(parent[key], str):
            assert message.get_value(node_path) == parent[key]
        message.set_node(node_path, message.get_node(node_path))
    assert len(found) > 20
    assert message.to_bytes() == data
    assert list(JSON.split([data])) == [data]


@given(document=st.lists(VALUES, min_size=1, max_size=4), layout=LAYOUTS, data=st.data())
def test_any_run_of_edits_does_what_it_does_to_lists_and_dicts(document, layout, data):
    message = JSON.parse_text(json.dumps(document, **layout))
    document = json.loads(json.dumps(document))
    for turn in range(5):
        if not (found := list(places(document))):
            break
        path, parent, key = data.draw(st.sampled_from(found))
        node = json.dumps(data.draw(VALUES))
        action = data.draw(st.sampled_from(["set", "remove", "before", "after"]))
        if action == "set":
            message.set_node(path, node)
            parent[key] = json.loads(node)
        elif action == "remove":
            message.remove(path, every=False)
            del parent[key]
        elif isinstance(parent, list):
            message.insert(path, node, after=action == "after")
            parent.insert(key + (action == "after"), json.loads(node))
        else:
            message.insert(path, f'"added {turn}": {node}', after=action == "after")
            members = list(parent.items())
            position = list(parent).index(key) + (action == "after")
            members.insert(position, (f"added {turn}", json.loads(node)))
            parent.clear()
            parent.update(members)
        assert json.dumps(json.loads(message.to_text())) == json.dumps(document)


def test_an_edit_leaves_every_other_byte_alone():
    text = '\r\n{ "b" :1.10 ,"a":1e+05,\t"a":-0,"n":%s, "s":"\\u00E9\\/",\r\n "x":[ [ ],{ } ] }\r\n'
    message = JSON.parse_text(text % ("9" * 5000))
    assert message.get_all_nodes("/x/[]/[]") == []
    message.set_value("/n", "2")
    assert message.to_text() == text % "2"


@pytest.mark.parametrize(
    ("old", "value", "new"),
    [
        ("1", "2.50", "2.50"),
        ("1", "007", '"007"'),
        ("1", "", '""'),
        ("1", "true", '"true"'),
        ("1", "2\n", '"2\\n"'),
        ("true", "false", "false"),
        ("true", "1", '"1"'),
        ("null", "", "null"),
        ("null", "5", '"5"'),
        ('"1"', "2", '"2"'),
        ('"\\u00e9"', "é", '"\\u00e9"'),
    ],
)
def test_a_value_keeps_the_type_of_its_node_where_the_text_allows(old, value, new):
    message = JSON.parse_text(f"[{old}]")
    message.set_value("/[1]", value)
    assert message.to_text() == f"[{new}]"


def test_a_node_never_spills_into_its_parent():
    message = JSON.parse_text('{"a": 1}')
    message.set_node("/a", '1, "admin": true')
    assert json.loads(message.to_text()) == {"a": '1, "admin": true'}


@pytest.mark.parametrize(
    "edit",
    [
        lambda message: message.set_value("/list", "x"),
        lambda message: message.set_value("/", "x"),
        lambda message: message.set_value("/a/b", "x"),
        lambda message: message.set_value("/[1]", "x"),
        lambda message: message.set_value("/new/[k!=v]/b", "x"),
        lambda message: message.set_value("/list/[k=v]/k/deeper", "x"),
        lambda message: message.set_value("/list/[5000]", "x"),
        lambda message: message.set_value("/none/[5000]", "x"),
        lambda message: message.set_node("/a", '{"SECRET": '),
        lambda message: message.set_node("/a", '"x", "SECRET": 1'),
        lambda message: message.add_child("/a", "1"),
        lambda message: message.add_child("/", "1", "a"),
        lambda message: message.add_child("/", '"b": 1, "SECRET": 2'),
        lambda message: message.add_child("/list", "1", "name"),
        lambda message: message.insert("/missing", "1", after=True),
        lambda message: message.insert("/", "1", after=True),
        lambda message: message.remove("/", every=True),
    ],
)
def test_an_edit_that_cannot_be_done_changes_nothing(edit):
    text = '{"a": 1, "list": [2], "none": null}'
    message = JSON.parse_text(text)
    with pytest.raises(NodeError) as caught:
        edit(message)
    assert "SECRET" not in str(caught.value)
    assert message.to_text() == text


@pytest.mark.parametrize(
    ("text", "path", "expected"),
    [
        ("{}", "/[2]/a", '[null,{"a":"x"}]'),
        ('{"a":null}', "/a/b", '{"a":{"b":"x"}}'),
        ('{"a":[]}', "/a/b", '{"a":[{"b":"x"}]}'),
        ('{"a":[{},{}]}', "/a/b", '{"a":[{"b":"x"},{}]}'),
        ("[]", "/[c/k=1][2]/v", '[{"c":{"k":"1"}},{"c":{"k":"1"},"v":"x"}]'),
        ('{\n  "a": 1\n}', "/b", '{\n  "a": 1,\n  "b": "x"\n}'),
    ],
)
def test_setting_creates_what_is_missing(text, path, expected):
    message = JSON.parse_text(text)
    message.set_value(path, "x")
    assert message.to_text() == expected


def test_adding_a_child_creates_the_array_or_object():
    message = JSON.create()
    message.add_child("/list", "1")
    message.add_child("/object", "2", "b")
    assert message.to_text() == '{"list":[1],"object":{"b":2}}'
    message = JSON.create()
    message.add_child("/", '{"a":1}')
    assert message.to_text() == '[{"a":1}]'


def test_removing_a_repeated_member_brings_no_older_value_to_light():
    message = JSON.parse_text('{"a": 1, "b": 2, "a": 3}')
    message.remove("/a", every=False)
    assert message.to_text() == '{"b": 2}'


@pytest.mark.parametrize(
    ("text", "place", "cause"),
    [
        ("", "line 1, column 1", "no JSON"),
        ('{\r\n "a": [1,\r\n  2', "line 3, column 4", "ends too soon"),
        ('{"N": "NaN",\r "b": NaN}', "line 2, column 7", "value is due"),
        ("\n\n{'a': 1}", "line 3, column 2", "double quotes"),
        ('["C:\\dir"]', "line 1, column 5", "no escape"),
        ("{} {}", "line 1, column 4", "follows the end"),
    ],
)
def test_a_parse_error_gives_the_line_and_column(text, place, cause):
    with pytest.raises(ParseError, match=cause) as caught:
        JSON.parse(text.encode())
    assert caught.value.place == place


@pytest.mark.parametrize(("path", "column"), [("a", 1), ("/a//b", 4), ("/a/[0]", 5), ("/[a=1", 6)])
def test_a_path_error_points_at_the_fault(path, column):
    with pytest.raises(PathError, match=f"^column {column}:"):
        JSON.check_path(path)


@pytest.mark.parametrize("nesting", [1, 256, 2000])
def test_nesting_is_allowed_up_to_the_limit_and_no_further(nesting):
    reader = Json(limits=Limits(nesting=nesting))
    text, path = "[" * nesting + '"[["' + "]" * nesting, "/[1]" * nesting
    message = reader.parse(next(reader.split([text.encode()])))
    message.set_value(path, "x")
    assert message.to_text() == text.replace('"[["', '"x"')
    with pytest.raises(LimitError, match=r"limits\.nesting"):
        message.set_node(path, "[]")
    with pytest.raises(LimitError, match=f"line 1, column {nesting + 1}:"):
        reader.parse(b"[" * 1_000_000)
    with pytest.raises(ParseError):
        reader.parse_text(text.replace('"[["', "1 2"))


def test_a_path_cannot_create_past_the_nesting_limit():
    message = Json(limits=Limits(nesting=2)).create()
    with pytest.raises(LimitError):
        message.set_value("/a/b/c", "x")
    message.set_value("/a/b", "x")
    assert message.to_text() == '{"a":{"b":"x"}}'


def test_a_document_of_the_largest_size_is_read():
    size = Limits().message_bytes - 8
    assert len(JSON.parse(b'{"a":"%b"}' % (b"x" * size)).get_value("/a")) == size


@pytest.mark.parametrize("wrapping", [b"\xef\xbb\xbf%b", b"\x0b%b\x1c\r", b"%b\x1a", b"%b\x00"])
def test_marks_round_a_document_are_dropped(wrapping):
    (member,) = JSON.split([wrapping % b'{"a": 1}\r\n'])
    assert JSON.parse(member).to_bytes() == b'{"a": 1}\r\n'


def test_bytes_that_do_not_decode_pass_through_but_cannot_be_read():
    message = JSON.parse(b'{"a": "Ren\xe9e", "b": 1}')
    message.set_value("/b", "2")
    assert message.to_bytes() == b'{"a": "Ren\xe9e", "b": 2}'
    with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
        message.get_value("/a")
    assert configured("json", {"encoding": "cp1252"}).parse(b'["\x80"]').get_value("/[1]") == "€"


@given(value=AWKWARD_TEXT)
def test_a_value_in_a_template_never_becomes_structure(value):
    before = '{"quote\\"": "\\\\'
    assert json.loads(f'{before}{JSON.escape(value, before)}"}}') == {'quote"': f"\\{value}"}
    bare = json.loads(f"[{JSON.escape(value, '[')}]", parse_int=str, parse_float=str)
    assert bare == [{"true": True, "false": False}.get(value, value)]


def test_a_number_stands_bare_in_a_template_and_no_tag_stands_in_an_escape():
    assert [JSON.escape(each, "[") for each in ("1.10", "true", "01")] == ["1.10", "true", '"01"']
    with pytest.raises(NodeError):
        JSON.escape('"', '["\\')


@pytest.mark.parametrize("size", [1, 1 << 20])
@pytest.mark.parametrize(
    "members",
    [
        ['{"a": "}"}\r\n\r\n', '{"a": 2}\r\n'],
        ['{\n "a": 1\n}', "[2]", "{}"],
        ['{"a": 1}\n', '{"a": \n', '{"a": 3}\n', "oops\n", '{"a": 5}'],
        ['{"a": "cut\n', '{"a": 2}\n', '{"a": 3}\n'],
        ['{"entry": [\n{"a": 1},\n{"a": 2}\n'],
        ['{"a": 1}, "b": [\n{"c": 2}\n]}'],
        ["{}\n", "[\n" * 50 + "oops\n", "{}"],
        ['{"a": 1} and more'],
        ["12"],
        [""],
    ],
)
def test_documents_in_a_row_are_split_and_no_part_of_a_broken_one_passes_for_whole(members, size):
    assert split("".join(members), size) == members


@pytest.mark.parametrize(
    ("text", "path", "members"),
    [
        ('\ufeff[1.10 , "]",\n[2]]', "/", ["1.10", '"]"', "[2]"]),
        ('{"x": [0], "e": [{"r": {"a": 1}}, {"r": [2]}]}', "/e/[]/r", ['{"a": 1}', "2"]),
        ('{"e": [1]}\n{"other": 2}\n{"e": [3]}', "/e", ["1", '{"other": 2}\n', "3"]),
        ('{"a": 1}', "/", ['{"a": 1}']),
        ('{"e": []}', "/e", []),
        ('{"x": oops, "e": [1]}', "/e", ['{"x": oops, "e": [1]}']),
    ],
)
def test_split_by_gives_each_item(text, path, members):
    assert split(text, 3, splitBy=path) == members


@given(items=st.lists(VALUES, max_size=5), layout=LAYOUTS, size=st.integers(1, 50))
def test_the_items_of_any_array_come_out_as_they_went_in(items, layout, size):
    members = split(json.dumps({"before": items, "e": items}, **layout), size, splitBy="/e")
    assert [json.loads(member) for member in members] == items


@pytest.mark.parametrize("text", ["[1,\n2", "[1,\n2,", "[1,\n2,]", '[1,\n{"a"', "[1,\n2] x"])
def test_a_batch_that_breaks_off_is_an_error(text):
    with pytest.raises(ParseError, match="line 2, column"):
        split(text, splitBy="/")


@pytest.mark.parametrize(
    ("start", "item", "options"), [(b"", b"%b\n", {}), (b"[", b"%b,", {"splitBy": "/"})]
)
def test_an_endless_batch_streams_under_a_small_limit(start, item, options):
    splitter = configured("json", options, Limits(message_bytes=1024))
    members = splitter.split(itertools.chain([start], itertools.repeat(item % b'{"a": 1}')))
    assert {member.strip() for member in itertools.islice(members, 2000)} == {b'{"a": 1}'}


def test_split_by_takes_no_filter():
    with pytest.raises(QuaylineError, match="only names"):
        configured("json", {"splitBy": "/entry/[a=1]"})
