import os
import subprocess
import sys
from datetime import datetime, timedelta

import pytest

from quayline.errors import ExpressionError
from quayline.expressions.zones import named_zone


@pytest.mark.parametrize(
    ("name", "hours_in_july"),
    [
        ("America/Chicago", -5),
        (" america/new_york ", -4),
        ("US/Pacific", -7),
        ("PST", -7),
        ("EST", -5),
        ("utc", 0),
        ("GMT+5", 5),
        ("GMT-08:00", -8),
        ("+0530", 5.5),
    ],
)
def test_a_zone_is_found_by_name_or_offset(name, hours_in_july):
    moment = datetime(2026, 7, 1, tzinfo=named_zone(name))
    assert moment.utcoffset() == timedelta(hours=hours_in_july)


@pytest.mark.parametrize("name", ["", "America", "Nowhere/Town", "../zoneinfo/UTC", "+25:00", "\0"])
def test_an_unknown_zone_is_refused_and_not_taken_for_gmt(name):
    with pytest.raises(ExpressionError, match="no time zone has this name"):
        named_zone(name)


def test_a_misspelt_zone_gets_a_suggestion():
    with pytest.raises(ExpressionError, match='did you mean "America/New_York"'):
        named_zone("America/New York")


@pytest.mark.parametrize(
    ("setting", "printed"),
    [("Asia/Tokyo", "Asia/Tokyo"), ("Nowhere/Town", "this machine's time zone has no known name")],
)
def test_the_local_zone_follows_the_environment(setting, printed):
    code = "from quayline.expressions.zones import local_zone; print(local_zone())"
    environment = os.environ | {"TZ": setting}
    ended = subprocess.run([sys.executable, "-c", code], env=environment, capture_output=True)
    assert printed in (ended.stdout + ended.stderr).decode().splitlines()[-1]
