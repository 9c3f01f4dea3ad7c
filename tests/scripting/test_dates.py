import time
from datetime import UTC, date, datetime
from zoneinfo import ZoneInfo

import pytest
import tzlocal
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.scripting.scripts import error_of, result_of

ZONES = ["Pacific/Kiritimati", "Pacific/Pago_Pago", "America/Sao_Paulo", "Europe/Amsterdam", "UTC"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1980", "1980-01-01"),
        ("198002", "1980-02-01"),
        ("19800229", "1980-02-29"),
        ("19800229+1400", "1980-02-29"),
        (" 1980-02-29 ", "1980-02-29"),
        ("1980-02", "1980-02-01"),
        ("1980-02-29+13:00", "1980-02-29"),
        ("00010101", "0001-01-01"),
        ("2026011510", "2026-01-15T16:00:00.000Z"),
        ("202607151015", "2026-07-15T15:15:00.000Z"),
        ("20260115101530.5", "2026-01-15T16:15:30.500Z"),
        ("20260115101530.1239+0530", "2026-01-15T04:45:30.123Z"),
        ("202601151015-0000", "2026-01-15T10:15:00.000Z"),
        ("2026-01-15 10:15", "2026-01-15T16:15:00.000Z"),
        ("2026-01-15T10:15:30.123456789Z", "2026-01-15T10:15:30.123Z"),
        ("2026-01-15 10:15:30+01", "2026-01-15T09:15:30.000Z"),
        ("202603080230", "2026-03-08T08:30:00.000Z"),
        ("", None),
        ('""', None),
    ],
)
def test_a_timestamp_of_any_precision_is_read(text, expected):
    assert result_of(f"return qie.parseDate('{text}', null, 'America/Chicago')") == expected


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("'20260314233000-0500'", "2026-03-14 23:30"),
        ("'20260314233000-0500', 'Asia/Tokyo'", "2026-03-15 13:30"),
        ("'20260314233000'", "2026-03-14 23:30"),
        ("new Date(0), 'America/Chicago'", "1969-12-31 18:00"),
        ("0, '+05:30'", "1970-01-01 05:30"),
        ("'99991231235959-0500', 'UTC'", "9999-12-31 23:59"),
        ("qie.parseDate('3/4/2026 1:05 PM', 'M/d/yyyy h:mm a', 'UTC'), 'CET'", "2026-03-04 14:05"),
        ("'', 'UTC'", ""),
        ("{}.birthDate", ""),
        ("qie.parseDate(message.getValue('PID-7'))", ""),
        ("qie.parseDate(' ', 'M/d/yyyy')", ""),
    ],
)
def test_a_date_is_written_and_a_blank_one_never_becomes_today(arguments, expected):
    assert result_of(f"return qie.formatDate('yyyy-MM-dd HH:mm', {arguments})") == expected


def test_with_no_date_it_is_now():
    written = result_of("""return qie.formatDate("yyyy-MM-dd'T'HH:mm:ssXXX")""")
    assert abs(datetime.now(UTC) - datetime.fromisoformat(written)).total_seconds() < 60


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        ("qie.parseDate('19810229')", "no such date"),
        ("qie.parseDate('02291980')", "no such date"),
        ("qie.parseDate('00000000')", "no such date"),
        ("qie.parseDate('202603142500')", "no such date"),
        ("qie.parseDate('202603141000+9900')", "no such date"),
        ("qie.parseDate('2026031')", "no HL7 or ISO 8601"),
        ("qie.formatDate('yyyy', '3/4/2026')", "read it with a pattern"),
        ("qie.parseDate('yyyyMMdd', '19800229')", "write parseDate(text, pattern)"),
        ("qie.parseDate('1980-02-29+13', 'yyyy-MM-ddX')", "a time zone but no time"),
        ("qie.formatDate(new Date(), 'yyyy')", "pattern must be text, not a Date"),
        ("qie.formatDate('yyyy', new Date('x'))", "an invalid date"),
        ("qie.formatDate('yyyy', 8e15)", "years 1 to 9999"),
        ("qie.formatDate('yyyy', 0, 'America/Chicgo')", 'did you mean "America/Chicago"'),
    ],
)
def test_a_bad_date_gets_an_error_that_names_the_cause(call, cause):
    assert cause in error_of(call)


@settings(max_examples=20)
@given(st.datetimes(datetime(1975, 1, 1), datetime(2100, 1, 1)), st.sampled_from(ZONES))
def test_a_time_is_written_as_pythons_own_library_writes_it(moment, zone):
    call = f"qie.formatDate('yyyyMMddHHmmssZ', '{moment:%Y%m%d%H%M%S}+0000', '{zone}')"
    expected = moment.replace(tzinfo=UTC).astimezone(ZoneInfo(zone))
    assert result_of(f"return {call}") == f"{expected:%Y%m%d%H%M%S%z}"


# São Paulo had no midnight on the second, and Amsterdam's offset on the third had seconds.
DAYS = [date(1980, 2, 29), date(2017, 10, 15), date(1930, 6, 1), date(9999, 12, 31), date(1, 1, 1)]
SHIFTED = f"""
    const shifted = [];
    for (const day of {[each.isoformat() for each in DAYS]}) {{
      const digits = day.replaceAll('-', '');
      const dates = [qie.parseDate(digits), qie.parseDate(day, 'yyyy-MM-dd', '+14')];
      const seen = dates.flatMap((each) => [each.toJSON(), each.toISOString().slice(0, 10)]);
      for (const zone of [null, ...{ZONES}]) {{
        seen.push(...[day, ...dates].map((each) => qie.formatDate('yyyy-MM-dd', each, zone)));
      }}
      shifted.push(...seen.filter((each) => each !== day));
    }}
    const next = qie.parseDate('19800229');
    next.setDate(next.getDate() + 1);
    return [shifted, qie.formatDate('yyyyMMdd', next, 'Pacific/Pago_Pago')];
"""


@pytest.fixture(params=ZONES)
def engines_zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield tzlocal.reload_localzone()
    time.tzset()
    tzlocal.reload_localzone()


def test_a_birth_date_keeps_its_day_in_every_zone(engines_zone):
    assert result_of(SHIFTED) == [[], "19800301"]
    noon = datetime(2026, 1, 15, 12, tzinfo=engines_zone).timestamp() * 1000
    times = "[new Date(2026, 0, 15, 12), qie.parseDate('2026011512')]"
    assert result_of(f"return {times}.map(Number)") == [noon, noon]
