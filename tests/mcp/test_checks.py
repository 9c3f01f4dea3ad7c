"""The tools that check an expression or a path, and the HL7 dictionary."""

from concurrent.futures import ThreadPoolExecutor
from datetime import datetime, timedelta

import pytest

from tests.formats.cases import astm, csv, edifact, json, text, x12, xml
from tests.support.hl7 import admission


def check(assistant, kind, expression, **more):
    return assistant.call("validate_expression", kind=kind, expression=expression, **more)


def look_up(assistant, format_name, message, path):
    return assistant.call("validate_node_path", format=format_name, message=message, path=path)


def test_cron_gives_its_next_ten_runs_in_the_servers_zone(assistant):
    runs = [*map(datetime.fromisoformat, check(assistant, "cron", "0 30 12 ? * MON")["nextRuns"])]
    assert [run.date() - runs[0].date() for run in runs] == [timedelta(7 * n) for n in range(10)]
    assert {run.astimezone().strftime("%u %H:%M") for run in runs} == {"1 12:30"}
    assert runs[0] > datetime.now().astimezone() - timedelta(minutes=1)


def test_a_date_pattern_gives_the_time_now(assistant):
    formatted = check(assistant, "dateFormat", "yyyy-MM-dd'T'HH:mm:ssXXX")["formatted"]
    assert abs(datetime.fromisoformat(formatted).timestamp() - datetime.now().timestamp()) < 60


def test_a_regex_matches_line_by_line(assistant):
    verdict = check(assistant, "regex", r"^(\p{Upper}+)\|(\d)?", text="MSH|\rnone\r\nPID|1\n")
    assert verdict["matches"] == [
        {"line": 1, "text": "MSH|", "groups": ["MSH", None]},
        {"line": 3, "text": "PID|1", "groups": ["PID", "1"]},
    ]


@pytest.mark.parametrize(("count", "truncated"), [(100, False), (101, True)])
def test_matching_stops_at_a_hundred(assistant, count, truncated):
    verdict = check(assistant, "regex", "a", text="a" * count)
    assert (len(verdict["matches"]), verdict["truncated"]) == (100, truncated)


def test_overlapping_groups_or_nodes_cannot_make_a_huge_result(assistant):
    verdict = check(assistant, "regex", "(?=(.*))" * 4, text="a" * 100_000)
    assert (len(verdict["matches"]), verdict["truncated"]) == (2, True)
    verdict = look_up(assistant, "xml", "<a>" * 30 + "x" * 400_000 + "</a>" * 30, "//a")
    assert (verdict["count"], len(verdict["values"])) == (30, 2)


def test_a_runaway_regex_times_out_while_the_server_keeps_answering(assistant):
    with ThreadPoolExecutor() as pool:
        runaway = pool.submit(check, assistant, "regex", "(a|aa)+$", text="aa\n" + "a" * 80 + "b")
        answered = 0
        while not runaway.done():
            answered += "objects" in assistant.call("list_objects")
    assert runaway.result()["timedOut"]
    assert [match["line"] for match in runaway.result()["matches"]] == [1]
    assert answered > 5


@pytest.mark.parametrize(
    ("kind", "expression"),
    [
        ("cron", ""),
        ("cron", "0 61 * * * ?"),
        ("cron", "0 0 0 30 2 ?"),
        ("cron", "0 0 0 1 1 ? 1999"),
        ("dateFormat", "yyyy-qq"),
        ("regex", "(a"),
    ],
)
def test_a_bad_expression_is_an_answer_with_a_reason(assistant, kind, expression):
    verdict = check(assistant, kind, expression)
    assert not verdict["valid"]
    assert verdict["reason"]


def test_text_past_the_limit_is_refused(assistant):
    assert check(assistant, "regex", "b", text="a" * 100_000)["valid"]
    arguments = {"kind": "regex", "expression": "b", "text": "a" * 100_001}
    assert assistant.refusal("validate_expression", **arguments).startswith("invalid: text")


@pytest.mark.parametrize("kind", ["cron", "dateFormat", "regex"])
def test_an_expression_past_the_limit_is_refused(assistant, kind):
    refusal = assistant.refusal("validate_expression", kind=kind, expression="1," * 1_000_000)
    assert refusal.startswith("invalid: ")


def test_a_path_gives_the_count_and_thirty_values_as_get_node_reads_them(assistant):
    message = admission("1").decode() + "NTE|1||a\\T\\b\n" * 40
    verdict = look_up(assistant, "hl7", message, "NTE-3")
    assert verdict == {"valid": True, "count": 40, "values": ["a\\T\\b"] * 30}
    assert look_up(assistant, "hl7", message, "ZZZ-1") == {"valid": True, "count": 0, "values": []}


@pytest.mark.parametrize("cases", [astm, csv, edifact, json, text, x12, xml])
def test_paths_are_tried_in_each_text_format(assistant, cases):
    name, message = cases.__name__.rpartition(".")[2], cases.CASE.message.decode()
    for path, values in cases.CASE.values.items():
        assert look_up(assistant, name, message, path)["count"] == len(values), path
    assert not look_up(assistant, name, message, cases.CASE.malformed_paths[-1])["valid"]


def test_a_message_that_does_not_parse_is_an_answer_with_a_reason(assistant):
    verdict = look_up(assistant, "xml", "<a><b></a>", "/a")
    assert not verdict["valid"]
    assert "line 1" in verdict["reason"]


def test_an_hl7_field_is_described_by_its_path(assistant):
    [name] = assistant.call("describe_hl7", path="PID-5")["entries"]
    assert (name["dataType"], name["repeats"], name["required"]) == ("XPN", True, True)
    assert name["children"][0]["name"].lower() == "family name"
    [sex] = assistant.call("describe_hl7", path="PID-8")["entries"]
    assert sex["table"] == "0001"
    assert {"F", "M"} <= set(sex["tableValues"])


def test_an_hl7_field_is_found_by_words(assistant):
    first = assistant.call("describe_hl7", query="date of birth", limit=1)
    rest = assistant.call("describe_hl7", query="date of birth", cursor=first["nextCursor"])
    assert [entry["path"] for entry in first["entries"]] == ["PID-7"]
    assert "PID-7" not in [entry["path"] for entry in rest["entries"]]


def test_the_dictionary_says_what_it_lacks(assistant):
    assert "2.5.1" in assistant.refusal("describe_hl7", path="PID", version="3")
    assert assistant.refusal("describe_hl7", path="ZPI-1").startswith("not_found: ")
    assert assistant.refusal("describe_hl7").startswith("invalid: ")


def test_a_generated_sample_can_be_made_again_from_its_seed(assistant):
    wanted = {"messageType": "VXU", "version": "2.4", "fields": {"PID-8": "U"}}
    made = assistant.call("generate_sample", **wanted)
    assert made["body"].split("\r")[1].split("|")[8] == "U"
    assert assistant.call("generate_sample", seed=made["seed"], **wanted) == made
