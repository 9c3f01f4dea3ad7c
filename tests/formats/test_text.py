import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import LimitError, NodeError
from quayline.formats.records import LINE, stream_records
from quayline.limits import Limits
from tests.support.formats import configured


@given(text=st.text(min_size=1), new=st.text(), data=st.data())
def test_ranges_are_those_of_python_strings(text, new, data):
    start = data.draw(st.integers(0, len(text) - 1))
    end = data.draw(st.integers(start, len(text) + 5))
    message = configured("text").parse_text(text)
    assert message.get_all_values(f"{start},{end}") == [text[start:end]]
    message.set_value(f"{start},{end}", new)
    assert message.to_text() == text[:start] + new + text[end:]


def test_ascii_text_that_was_edited_takes_any_character():
    message = configured("text").parse(b"Zoe is well")
    message.set_value("7,", "home")
    message.insert("0,3", " Łoś", after=True)
    message.set_value("16,", "€")
    assert message.to_bytes() == "Zoe Łoś is home €".encode()


def test_bytes_that_do_not_decode_pass_through_and_cannot_be_read():
    message = configured("text").parse(b"Zo\xeb is well")
    message.set_value("7,", "home")
    assert message.to_bytes() == b"Zo\xeb is home"
    with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
        message.get_value("0,3")


def test_a_range_far_past_the_end_is_refused():
    with pytest.raises(LimitError):
        configured("text").create().set_value("9999999999,", "x")


def test_lines_keep_their_bytes_and_blank_ones_are_dropped():
    reader = configured("text", {"splitBy": "line"})
    data = b"\xef\xbb\xbfone\r\n \r\nZo\xeb\rform\x0cfeed\n\nlast"
    assert list(reader.split([data])) == [b"one\r\n", b"Zo\xeb\r", b"form\x0cfeed\n", b"last"]


@given(chunks=st.lists(st.text("ab\r\n")))
def test_lines_do_not_depend_on_where_chunks_end(chunks):
    lines = ["".join(record) for record in stream_records(LINE, chunks, Limits())]
    assert lines == "".join(chunks).splitlines(keepends=True)


def test_an_endless_line_is_refused():
    reader = configured("text", {"splitBy": "line"}, Limits(message_bytes=1024))
    with pytest.raises(LimitError):
        list(reader.split(itertools.repeat(b"x" * 100)))
