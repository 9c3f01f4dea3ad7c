"""A SQLSTATE that a procedure made up may be a patient's value, so it is no fact."""

import pytest

from quayline.connections.database.failures import refusal
from quayline.pipeline.failures import Failure


@pytest.mark.parametrize(
    ("raised", "fact"),
    [("23505", "23505"), ("P0001", "P0001"), ("22314", "22000"), ("90210", None)],
)
def test_only_a_listed_state_is_a_fact_or_in_a_status(raised, fact):
    error = refusal(raised)
    assert Failure.of(error, "lookup").facts.sql_state == fact
    assert raised == fact or raised not in str(error)
    assert error.sql_state == raised
