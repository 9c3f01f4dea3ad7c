"""Faults that users of other products reported."""

import pytest

from tests.support.formats import configured
from tests.support.shared import field_faults


@pytest.mark.parametrize("fault", field_faults("parse"))
def test_values_are_read_rightly(fault):
    case = fault["case"]
    reader = configured(case["format"])
    members = map(reader.parse, reader.split([case["input"].encode(case["encoding"])]))
    values = [value for member in members for value in member.get_all_values(case["path"])]
    assert values == case["values"]


@pytest.mark.parametrize("fault", field_faults("edit"))
def test_an_edit_changes_only_what_it_names(fault):
    case = fault["case"]
    message = configured(case["format"]).parse(case["input"].encode(case["encoding"]))
    message.set_value(case["set"]["path"], case["set"]["value"])
    assert message.to_bytes() == case["output"].encode(case["encoding"])
