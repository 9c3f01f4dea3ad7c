"""What holds for every format."""

import importlib
import itertools
import pickle

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import LimitError, NodeError, ParseError, PathError
from quayline.formats import FORMATS
from quayline.limits import Limits
from tests.support.formats import configured


@pytest.fixture(params=FORMATS.names())
def name(request):
    return request.param


@pytest.fixture
def case(name):
    return importlib.import_module(f"tests.formats.cases.{name}").CASE


@pytest.fixture
def reader(name, case):
    return configured(name, case.options)


def test_a_message_is_written_back_unchanged_even_after_reading(reader, case):
    message = reader.parse(case.message)
    assert {path: message.get_all_values(path) for path in case.values} == case.values
    assert message.to_bytes() == case.message


def test_first_match_and_count_agree_with_all_matches(reader, case):
    message = reader.parse(case.message)
    for path, values in case.values.items():
        assert message.get_value(path) == (values[0] if values else "")
        assert message.get_count(path) == len(message.get_all_nodes(path)) == len(values)


def test_a_slash_is_the_whole_message(reader, case):
    whole = reader.parse(case.message).get_node("/")
    other = reader.create()
    other.set_node("/", whole)
    assert other.get_count("/") == 1
    assert {path: other.get_all_values(path) for path in case.values} == case.values


@given(data=st.data())
def test_what_is_set_is_read_back_and_nothing_else_changes(reader, case, data):
    path, value = data.draw(st.sampled_from(case.editable)), data.draw(case.settable)
    message = reader.parse(case.message)
    expected = {each: message.get_value(each) for each in case.editable} | {path: value}
    original = message.get_node(path)

    message.set_value(path, value)

    for version in (message, reader.parse(message.to_bytes())):
        assert {each: version.get_value(each) for each in case.editable} == expected
    message.set_node(path, original)
    assert message.to_bytes() == case.message


def test_a_new_message_is_filled_by_setting_nodes(reader, case):
    message = reader.create()
    for path, value in case.creatable.items():
        message.set_value(path, value)
    again = reader.parse(message.to_bytes())
    assert {path: again.get_value(path) for path in case.creatable} == case.creatable


@given(data=st.data())
def test_copies_are_independent_and_cross_processes(reader, case, data):
    path, value = case.editable[0], data.draw(case.settable)
    message = reader.parse(case.message)
    duplicate = message.copy()
    duplicate.set_value(path, value)
    assert message.to_bytes() == case.message
    assert pickle.loads(pickle.dumps(duplicate)).to_bytes() == duplicate.to_bytes()


def test_a_malformed_path_is_an_error_with_its_column(reader, case):
    message = reader.parse(case.message)
    for path in case.malformed_paths:
        for use in (reader.check_path, message.get_all_nodes, message.get_value, message.get_count):
            with pytest.raises(PathError, match=r"column \d+"):
                use(path)
        with pytest.raises(PathError):
            message.set_value(path, "1")
    assert message.to_bytes() == case.message


def test_a_parse_error_has_a_place_and_keeps_the_data_apart(reader, case):
    for data in case.unparseable:
        with pytest.raises(ParseError) as caught:
            reader.parse(data)
        assert caught.value.place
        assert "SECRET" not in f"{caught.value} {caught.value!r}"


@given(data=st.data())
def test_damaged_input_gives_a_message_or_one_of_our_errors(reader, case, data):
    start = data.draw(st.integers(0, len(case.message)))
    end = data.draw(st.integers(start, min(start + 40, len(case.message))))
    damaged = case.message[:start] + data.draw(st.binary(max_size=6)) + case.message[end:]
    try:
        message = reader.parse(damaged)
        for path in case.values:
            message.get_all_values(path)
    except (ParseError, LimitError, NodeError):
        return
    assert reader.parse(message.to_bytes()).to_bytes() == message.to_bytes()


@pytest.mark.parametrize("chunk_size", [1, 7, 1 << 20])
def test_splitting_does_not_depend_on_where_chunks_end(name, reader, case, chunk_size):
    def chunks(data):
        return (data[at : at + chunk_size] for at in range(0, len(data), chunk_size))

    assert list(reader.split(chunks(case.message))) == [case.message]
    if case.batch:
        splitter = configured(name, case.options | case.batch_options)
        path, values = case.batch_values
        members = splitter.split(chunks(case.batch))
        assert [splitter.parse(member).get_value(path) for member in members] == values


def test_an_oversized_message_is_refused_without_reading_it_all(name, case):
    limit = len(case.message) + 1024
    limited = configured(name, case.options, Limits(message_bytes=limit))
    with pytest.raises(LimitError, match="messageBytes"):
        limited.parse(case.message + b"A" * limit)
    endless = itertools.chain([case.message[:-2]], itertools.repeat(b"A" * 512))
    with pytest.raises(LimitError, match="messageBytes"):
        list(limited.split(endless))


def test_a_message_never_prints_its_content(name, reader, case):
    assert repr(reader.parse(case.message)) == f"<{name} message>"
