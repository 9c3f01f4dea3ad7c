"""Runs the examples on the help pages for cron, date formats and regular expressions."""

import json
import re
from datetime import datetime
from zoneinfo import ZoneInfo

import pytest
from markdown_it import MarkdownIt

from quayline.errors import QuaylineError
from quayline.expressions.cron import compile_cron
from quayline.expressions.dates import compile_date_pattern
from quayline.expressions.java_regex import compile_regex
from tests.support.shared import ROOT

NEW_YORK = ZoneInfo("America/New_York")


def tokens(page):
    text = (ROOT / "docs" / "expressions" / f"{page}.md").read_text(encoding="utf-8")
    return MarkdownIt().enable("table").parse(text)


def examples(page, column):
    """The rows of each table that has the column."""
    found, rows = [], None
    for token in tokens(page):
        if token.type == "table_open":
            rows = []
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and rows:
            rows[-1].append(re.sub(r"\A`|`\Z", "", token.content))
        elif token.type == "table_close":
            if column in rows[0]:
                found += [dict(zip(rows[0], row, strict=True)) for row in rows[1:]]
            rows = None
    assert found
    return [pytest.param(row, id=next(iter(row.values()))) for row in found]


def in_new_york(text):
    moment = datetime.fromisoformat(text)
    return moment.astimezone(NEW_YORK) if moment.tzinfo else moment.replace(tzinfo=NEW_YORK)


@pytest.mark.parametrize("row", examples("cron", "Next runs"))
def test_a_cron_string_runs_when_the_page_says(row):
    moment = in_new_york(row.get("After", "2026-01-30 10:15"))
    for expected in row["Next runs"].split(", "):
        moment = compile_cron(row["Cron"]).next_after(moment)
        assert moment.isoformat() == in_new_york(expected).isoformat()


@pytest.mark.parametrize("row", examples("date-formats", "Gives"))
def test_a_date_is_written_as_the_page_says(row):
    moment = in_new_york("2026-03-14 15:05:09.042")
    assert compile_date_pattern(row["Pattern"]).format(moment) == row["Gives"]


@pytest.mark.parametrize("row", examples("date-formats", "Means"))
def test_a_date_is_read_as_the_page_says(row):
    moment = compile_date_pattern(row["Pattern"]).parse(row["Text"], NEW_YORK)
    assert moment.isoformat(" ", "minutes") == row["Means"]


@pytest.mark.parametrize("row", examples("regular-expressions", "Finds"))
def test_a_regular_expression_finds_what_the_page_says(row):
    (text,) = (each.content for each in tokens("regular-expressions") if each.type == "fence")
    matches = compile_regex(row["Pattern"]).finditer(text.replace("\n", "\r"))
    assert [match[0] for match in matches] == json.loads(row["Finds"])


@pytest.mark.parametrize("row", examples("cron", "Error"))
def test_a_cron_string_is_refused_as_the_page_says(row):
    with pytest.raises(QuaylineError, match=f"^{re.escape(row['Error'])}"):
        compile_cron(row["Cron"])


@pytest.mark.parametrize("row", examples("date-formats", "Error"))
def test_a_date_is_refused_as_the_page_says(row):
    with pytest.raises(QuaylineError, match=f"^{re.escape(row['Error'])}"):
        compile_date_pattern(row["Pattern"]).parse(row["Text"], NEW_YORK)


@pytest.mark.parametrize("row", examples("regular-expressions", "Error"))
def test_a_regular_expression_is_refused_as_the_page_says(row):
    with pytest.raises(QuaylineError, match=f"^{re.escape(row['Error'])}"):
        compile_regex(row["Pattern"])
