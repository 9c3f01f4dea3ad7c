from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import ExpressionError, LimitError
from quayline.expressions.dates import compile_date_pattern
from tests.expressions.oracle.record import recorded

ZONES = st.sampled_from(["America/St_Johns", "Europe/Dublin", "Australia/Lord_Howe", "Asia/Dubai"])


@pytest.mark.parametrize(("pattern", "zone", "moment", "answer"), recorded("date-format"))
def test_a_date_is_written_as_java_writes_it(pattern, zone, moment, answer):
    if answer is None:
        with pytest.raises(ExpressionError, match=r"^column \d+: .*; "):
            compile_date_pattern(pattern)
    else:
        local = datetime.fromisoformat(moment).astimezone(ZoneInfo(zone))
        assert compile_date_pattern(pattern).format(local) == answer


@pytest.mark.parametrize(("pattern", "zone", "text", "answer"), recorded("date-parse"))
def test_a_date_is_read_as_java_reads_it(pattern, zone, text, answer):
    compiled = compile_date_pattern(pattern)
    if answer is None:
        with pytest.raises(ExpressionError, match=r"^column \d+ of the date: .*; "):
            compiled.parse(text, ZoneInfo(zone))
    else:
        moment = compiled.parse(text, ZoneInfo(zone))
        assert moment.isoformat() == datetime.fromisoformat(answer).isoformat()


@pytest.mark.parametrize("days_from_edge", [-400, -3, 3, 400])
def test_a_two_digit_year_is_at_most_eighty_years_ago(days_from_edge):
    day = datetime.now(UTC) - timedelta(days=80 * 365.25 - days_from_edge)
    moment = compile_date_pattern("yyMMdd").parse(f"{day:%y%m%d}", UTC)
    assert moment.year == day.year + (100 if days_from_edge < 0 else 0)


@pytest.mark.parametrize("text", ["00010101000000+0000", "99991231235959-1200"])
def test_the_dates_that_stand_for_never_are_read(text):
    pattern = compile_date_pattern("yyyyMMddHHmmssZ")
    assert pattern.format(pattern.parse(text, ZoneInfo("America/Chicago"))) == text


def test_a_zone_without_a_name_is_written_as_its_offset():
    moment = datetime(2026, 3, 14, tzinfo=ZoneInfo("Asia/Dubai"))
    assert compile_date_pattern("z zzzz").format(moment) == "GMT+04:00 GMT+04:00"


@pytest.mark.parametrize(
    "text", ["19610230", "1961-02-03", "19610203 Smith", "1961" * 2000], ids=len
)
def test_an_error_keeps_the_text_apart(text):
    with pytest.raises(ExpressionError) as refusal:
        compile_date_pattern("yyyyMMdd").parse(text, UTC)
    assert "1961" not in str(refusal.value)
    assert refusal.value.data.startswith("1961")


def test_a_very_long_pattern_is_refused():
    with pytest.raises(LimitError):
        compile_date_pattern("y" * 1001)


@given(
    st.datetimes(datetime(1973, 1, 1), datetime(2200, 1, 1), timezones=st.just(UTC)),
    ZONES.map(ZoneInfo),
    st.sampled_from(["yyyyMMdd", "EEEE d MMMM y", "yyyyDDD", "YYYY-ww-u", "y-M W E", "y-M F u"]),
    st.sampled_from(["HHmmssSSS", "h:m:s.S a", "k:m:s.S", "a K:m:s.S"]),
    st.sampled_from(["Z", "XXX", "z"]),
)
def test_what_is_written_is_read_back(moment, zone, day, time, offset):
    moment = moment.replace(microsecond=moment.microsecond // 1000 * 1000).astimezone(zone)
    pattern = compile_date_pattern(f"{day} {time} {offset}")
    assert pattern.parse(pattern.format(moment), zone).isoformat() == moment.isoformat()
