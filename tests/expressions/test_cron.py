from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import ExpressionError, LimitError
from quayline.expressions.cron import compile_cron
from tests.expressions.oracle.record import recorded

CASES = recorded("cron")
# The daily runs that Quartz loses, because the clocks skip their time.
MADE_UP = {
    ("0 30 2 * * ?", "2026-03-08T00:20:00-05:00"): "2026-03-08T03:30:00-04:00",
    ("0 30 2 * * ?", "2026-03-29T00:20:00+01:00"): "2026-03-29T03:30:00+02:00",
    ("0 30 1 * * ?", "2027-03-27T23:20:00+00:00"): "2027-03-28T02:30:00+01:00",
    ("0 30 2 * * ?", "2026-10-04T00:20:00+10:00"): "2026-10-04T03:30:00+11:00",
    ("0 30 0 * * ?", "2018-11-03T22:20:00-03:00"): "2018-11-04T01:30:00-02:00",
}
CLOCK_CHANGES = [
    ("America/New_York", date(2026, 3, 8)),
    ("America/New_York", date(2026, 11, 1)),
    ("Europe/Dublin", date(2026, 3, 29)),
    ("Europe/Dublin", date(2026, 10, 25)),
    ("Australia/Lord_Howe", date(2026, 4, 5)),
    ("Australia/Lord_Howe", date(2026, 10, 4)),
    ("America/Sao_Paulo", date(2018, 2, 17)),
    ("America/Sao_Paulo", date(2018, 11, 4)),
]
NEW_YEAR = datetime(2026, 1, 1, tzinfo=UTC)


def runs(expression, moment, count):
    found = []
    while len(found) < count and (moment := compile_cron(expression).next_after(moment)):
        found.append(moment)
    return found


@pytest.mark.parametrize(
    ("expression", "zone", "start", "answer"),
    [case for case in CASES if case[-1]],
)
def test_runs_are_those_of_quartz(expression, zone, start, answer):
    if made_up := MADE_UP.get((expression, start)):
        answer = [made_up, *answer[:3]]
    found = runs(expression, datetime.fromisoformat(start).astimezone(ZoneInfo(zone)), 4)
    assert [run.isoformat() for run in found] == [run.replace("Z", "+00:00") for run in answer]


@pytest.mark.parametrize("expression", [case[0] for case in CASES if case[-1] is None])
def test_what_quartz_refuses_is_refused(expression):
    with pytest.raises(ExpressionError, match=r"field.*: .*; "):
        compile_cron(expression)


@pytest.mark.parametrize(
    "part", ["0 0 0 30 2 ?", "0 0 0 L-30 4 ?", "0 0 0 ? 2 1#5 2027", "0 0 31 4,6 *", ""]
)
def test_a_part_that_can_never_run_makes_the_whole_invalid(part):
    with pytest.raises(ExpressionError, match=r"^part 2, "):
        compile_cron(f"0 0 9 * * ?|{part}")


@pytest.mark.parametrize(
    ("unix", "quartz"),
    [
        ("5 4 * * 0", "0 5 4 ? * SUN"),
        ("5 4 * * 7", "0 5 4 ? * SUN"),
        ("5 4 * * 5-7", "0 5 4 ? * FRI-SUN"),
        ("5 4 * * fri-mon", "0 5 4 ? * FRI-MON"),
        ("5 4 * * */2", "0 5 4 ? * SUN,TUE,THU,SAT"),
        ("5 4 * * mon-fri/2", "0 5 4 ? * MON,WED,FRI"),
        ("*/60 */24 1 jan-dec/3 *", "0 0 0 1 1/3 ?"),
        ("5 4 13 * 5", "0 5 4 13 * ?|0 5 4 ? * FRI"),
        ("5 4 30 2 1", "0 5 4 ? 2 MON"),
        ("5 4 1-7 * */7", "0 5 4 ? * SUN#1"),
    ],
)
def test_five_fields_mean_what_crontab_says(unix, quartz):
    assert runs(unix, NEW_YEAR, 30) == runs(quartz, NEW_YEAR, 30)


def test_an_error_keeps_the_text_apart():
    with pytest.raises(ExpressionError) as refusal:
        compile_cron("0 0 9 ? * SMITH")
    assert "SMITH" not in str(refusal.value)
    assert refusal.value.data == "SMITH"


def test_a_very_long_string_is_refused():
    with pytest.raises(LimitError):
        compile_cron("0," * 1000 + "0 0 9 * * ?")


@pytest.mark.parametrize(("zone", "day"), CLOCK_CHANGES)
@pytest.mark.parametrize("hour", [0, 1, 2, 3, 17, 23])
def test_a_daily_job_runs_exactly_once_on_the_days_the_clocks_change(zone, day, hour):
    """The field fault schedule-daylight-saving."""
    start = datetime(day.year, day.month, day.day, tzinfo=ZoneInfo(zone)) - timedelta(days=1)
    before, during, after = runs(f"0 15 {hour} * * ?", start, 3)
    assert [(run.date() - day).days for run in (before, during, after)] == [-1, 0, 1]
    assert (before.hour, before.minute) == (after.hour, after.minute) == (hour, 15)
    assert during.hour in (hour, hour + (during.utcoffset() > before.utcoffset()))


@given(
    st.sampled_from(CLOCK_CHANGES),
    st.sampled_from(["0", "20,40", "0/25", "59"]),
    st.sampled_from(["*", "0", "1", "2", "23", "1-3", "0/2"]),
)
def test_the_runs_are_the_same_whenever_the_engine_starts(change, minutes, hours):
    name, day = change
    zone, expression = ZoneInfo(name), f"0 {minutes} {hours} * * ?"
    start = datetime(day.year, day.month, day.day, tzinfo=zone) - timedelta(hours=3)
    every_run = [run.timestamp() for run in runs(expression, start, 100)]
    for now in range(int(start.timestamp()), int(start.timestamp()) + 30 * 3600, 17 * 60):
        following = compile_cron(expression).next_after(datetime.fromtimestamp(now, zone))
        assert following.timestamp() == next(run for run in every_run if run > now)


@given(st.lists(st.sampled_from([case[0] for case in CASES if case[-1]]), min_size=2, max_size=4))
def test_joined_parts_run_at_the_earliest_of_them(parts):
    separately = {run for part in parts for run in runs(part, NEW_YEAR, 5)}
    assert runs("|".join(parts), NEW_YEAR, 5) == sorted(separately)[:5]


@pytest.mark.parametrize(("expression", "start"), [case[::2] for case in CASES if case[-1] == []])
def test_where_quartz_has_no_run_left_neither_have_we(expression, start):
    try:
        outcome = compile_cron(expression).next_after(datetime.fromisoformat(start))
    except ExpressionError as refusal:
        outcome = refusal.cause.partition(",")[0]
    assert outcome in (None, "the schedule can never run")


def test_a_string_whose_years_are_past_stays_valid():
    assert compile_cron("0 0 0 1 1 ? 2020").next_after(NEW_YEAR) is None
