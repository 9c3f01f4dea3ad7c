import pytest

from quayline.errors import InvalidError
from tests.support.formats import configured


def test_every_byte_passes_through_a_sample_and_any_encoding():
    reader, data = configured("binary"), bytes(range(256))
    assert reader.parse(reader.from_sample(reader.to_sample(data))).to_bytes("utf-16") == data


def test_a_gap_is_filled_with_zero_bytes():
    message = configured("binary").parse(b"\x01")
    message.set_value("3,4", "/w==")
    assert message.to_bytes() == b"\x01\x00\x00\xff"


def test_text_that_is_not_base64_is_refused_and_changes_nothing():
    message = configured("binary").parse(b"\x01")
    with pytest.raises(InvalidError, match="not Base64"):
        message.set_value("0,1", "hello!")
    assert message.to_bytes() == b"\x01"
