"""Runs the examples on the help pages for cron, date formats and regular expressions."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from quayline.errors import QuaylineError
from quayline.expressions.cron import compile_cron
from quayline.expressions.dates import compile_date_pattern
from quayline.expressions.java_regex import compile_regex
from tests.support.pages import examples, fenced

NEW_YORK = ZoneInfo("America/New_York")


def in_new_york(text):
    moment = datetime.fromisoformat(text)
    return moment.astimezone(NEW_YORK) if moment.tzinfo else moment.replace(tzinfo=NEW_YORK)


@pytest.mark.parametrize("row", examples("expressions/cron", "Next runs"))
def test_a_cron_string_runs_when_the_page_says(row):
    moment = in_new_york(row.get("After", "2026-01-30 10:15"))
    for expected in row["Next runs"].split(", "):
        moment = compile_cron(row["Cron"]).next_after(moment)
        assert moment.isoformat() == in_new_york(expected).isoformat()


@pytest.mark.parametrize("row", examples("expressions/date-formats", "Gives"))
def test_a_date_is_written_as_the_page_says(row):
    moment = in_new_york("2026-03-14 15:05:09.042")
    assert compile_date_pattern(row["Pattern"]).format(moment) == row["Gives"]


@pytest.mark.parametrize("row", examples("expressions/date-formats", "Means"))
def test_a_date_is_read_as_the_page_says(row):
    moment = compile_date_pattern(row["Pattern"]).parse(row["Text"], NEW_YORK)
    assert moment.isoformat(" ", "minutes") == row["Means"]


@pytest.mark.parametrize("row", examples("expressions/regular-expressions", "Finds"))
def test_a_regular_expression_finds_what_the_page_says(row):
    text = fenced("expressions/regular-expressions")
    matches = compile_regex(row["Pattern"]).finditer(text.replace("\n", "\r"))
    assert [match[0] for match in matches] == json.loads(row["Finds"])


@pytest.mark.parametrize("row", examples("expressions/cron", "Error"))
def test_a_cron_string_is_refused_as_the_page_says(row):
    with pytest.raises(QuaylineError, match=f"^{re.escape(row['Error'])}"):
        compile_cron(row["Cron"])


@pytest.mark.parametrize("row", examples("expressions/date-formats", "Error"))
def test_a_date_is_refused_as_the_page_says(row):
    with pytest.raises(QuaylineError, match=f"^{re.escape(row['Error'])}"):
        compile_date_pattern(row["Pattern"]).parse(row["Text"], NEW_YORK)


@pytest.mark.parametrize("row", examples("expressions/regular-expressions", "Error"))
def test_a_regular_expression_is_refused_as_the_page_says(row):
    with pytest.raises(QuaylineError, match=f"^{re.escape(row['Error'])}"):
        compile_regex(row["Pattern"])
