"""Faults that users of other products reported."""

import pytest

from quayline.formats import FORMATS
from tests.support.formats import configured
from tests.support.shared import field_faults


def reader_for(case):
    if case["format"] not in FORMATS.names():
        pytest.skip("no such format")
    return configured(case["format"])


@pytest.mark.parametrize("fault", field_faults("parse"))
def test_values_are_read_rightly(fault):
    case = fault["case"]
    reader = reader_for(case)
    members = map(reader.parse, reader.split([case["input"].encode(case["encoding"])]))
    values = [value for member in members for value in member.get_all_values(case["path"])]
    assert values == case["values"]


@pytest.mark.parametrize("fault", field_faults("edit"))
def test_an_edit_changes_only_what_it_names(fault):
    case = fault["case"]
    message = reader_for(case).parse(case["input"].encode(case["encoding"]))
    message.set_value(case["set"]["path"], case["set"]["value"])
    assert message.to_bytes() == case["output"].encode(case["encoding"])
