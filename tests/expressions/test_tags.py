"""Node tags: how they are found, and how a value stays a value wherever it lands."""

import csv
import io
import json
import re
from email import message_from_string
from pathlib import PurePosixPath, PureWindowsPath
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree import ElementTree

import apsw
import hl7
import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import ExpressionError, NodeError
from quayline.expressions.escaping import as_statement, for_file_name, for_header, for_url
from quayline.expressions.tags import TagKind, compile_template
from quayline.scripting.effects import Effects
from quayline.scripting.scope import Scope
from quayline.scripting.tag_values import resolver
from tests.support.formats import AWKWARD_TEXT, configured
from tests.support.pages import examples, fenced
from tests.support.pipeline import Graph

PAGE = "scripting/node-tags"
VALUES = AWKWARD_TEXT | st.sampled_from(
    ["{v-pass:db}", "..", "../x", "a\r\nX-Evil: 1", "'; DROP TABLE t; --", "]]>", "%2F", "\\"]
)
PRINTABLE_VALUES = VALUES.filter(
    lambda value: not re.search("[\0-\b\v\f\x0e-\x1f\ufffe\uffff]", value)
)


def only_tag(text):
    (tag,) = compile_template(text).parts
    return tag


def filled(text, value, escape=None):
    return compile_template(text).fill(lambda _: value, escape)


class TestFinding:
    @pytest.mark.parametrize(
        ("text", "kind", "path"),
        [
            ("{PID-3.1}", TagKind.SOURCE, "PID-3.1"),
            ("{s:PID-3.1}", TagKind.SOURCE, "PID-3.1"),
            ("{M: PID-3.1 }", TagKind.MESSAGE, "PID-3.1"),
            ("{mc:key}", TagKind.MESSAGE_CACHE, "key"),
            ("{cc:a:b}", TagKind.CHANNEL_CACHE, "a:b"),
            ("{sc:namespace/key}", TagKind.SHARED_CACHE, "namespace/key"),
            ("{v:name}", TagKind.VARIABLE, "name"),
            ("{v-pass:name}", TagKind.VARIABLE_PASSWORD, "name"),
            ("{ws-pass:lab}", TagKind.CONNECTION_PASSWORD, "lab"),
            ("{s-metadata:FILE_NAME}", TagKind.METADATA, "FILE_NAME"),
            ("{SYSTEM_DATE[HH:mm]}", TagKind.SYSTEM_DATE, "HH:mm"),
            ("{SYSTEM_DATE}", TagKind.SYSTEM_DATE, "yyyyMMddHHmmss"),
            ("{MESSAGE_ID}", TagKind.MESSAGE_ID, ""),
            ("{CHANNEL_ID}", TagKind.CHANNEL_ID, ""),
        ],
    )
    def test_each_indicator_is_known(self, text, kind, path):
        tag = only_tag(text)
        assert (tag.kind, tag.path, tag.is_password) == (kind, path, "-pass:" in text)

    @pytest.mark.parametrize(
        "path",
        ["OBX[@5=1:40]-3", "[3]/name", "0,10", "/cda:id/@root", "child::id", 'id[@root="urn:a"]'],
    )
    def test_a_paths_own_colons_and_brackets_are_no_indicator_or_option(self, path):
        assert only_tag(f"{{{path}}}") == only_tag(f"{{s:{path}}}")
        assert only_tag(f"{{{path}}}").path == path

    @pytest.mark.parametrize(
        ("text", "error"),
        [
            ("ab{PID-3", "column 3: a tag is not closed"),
            ("{PID-3\n}", "column 1: a tag is not closed"),
            ("{a}\n{b}\n  {m:}", "line 3, column 3: the tag names nothing"),
            ("{v-pas:db}", 'column 1: unknown tag indicator; did you mean "v-pass"?'),
            ("{s[rare]:a}", "column 1: unknown tag option"),
            ("{SYSTEM_DATE[yyyy-qq]}", "column 1, in the date pattern, column 6"),
        ],
    )
    def test_a_malformed_tag_is_an_error_with_its_place(self, text, error):
        with pytest.raises(ExpressionError, match=f"^{re.escape(error)}"):
            compile_template(text)

    @given(
        document=st.recursive(
            st.none() | st.integers() | st.text("ab:}[] "),
            lambda inner: st.lists(inner) | st.dictionaries(st.text("ab:"), inner),
            max_leaves=8,
        ),
        layout=st.sampled_from([{}, {"indent": 2}, {"separators": (",", ":")}]),
    )
    def test_the_braces_of_json_are_no_tags(self, document, layout):
        text = json.dumps(document, **layout)
        assert compile_template(text).parts == (text,)

    @given(st.lists(st.tuples(AWKWARD_TEXT, VALUES), max_size=5))
    def test_fixed_text_and_values_come_out_in_order_and_are_never_searched_again(self, pairs):
        text = "".join(
            f"{fixed.replace('{', '{OPEN_BRACE}')}{{v:{number}}}"
            for number, (fixed, _) in enumerate(pairs)
        )
        result = compile_template(text).fill(lambda tag: pairs[int(tag.path)][1])
        assert result == "".join(fixed + value for fixed, value in pairs)


class TestOptions:
    @pytest.mark.parametrize(
        ("options", "expected"),
        [
            ("[required]", (True, False, None)),
            ("[required][raw]", (True, True, None)),
            ("[ Raw , REQUIRED ]", (True, True, None)),
            ("[raw,default=a,b:c]", (False, True, "a,b:c")),
            ("[default=]", (False, False, "")),
        ],
    )
    def test_they_are_listed_in_one_pair_of_brackets_or_several(self, options, expected):
        tag = only_tag(f"{{m{options}:PID-3[2]}}")
        assert (tag.required, tag.raw, tag.default) == expected
        assert tag.path == "PID-3[2]"

    @pytest.mark.parametrize(("value", "result"), [("", "x"), (" ", "x"), ("0", "0"), ('""', '""')])
    def test_a_default_stands_in_only_for_a_blank_value(self, value, result):
        assert filled("{s[default=x]:a}", value) == result

    def test_a_required_tag_refuses_a_blank_value(self):
        with pytest.raises(ExpressionError, match="column 2: a required tag has no value"):
            filled("/{s[required]:a}", " ")

    def test_a_default_is_escaped_and_a_raw_value_is_not(self):
        assert filled("{s[default=a/b]:x}", "", for_url) == "a%2Fb"
        assert filled("{s[raw]:x}?{x}", "a/b", for_url) == "a/b?a%2Fb"


class TestInMessages:
    """An independent reader of each format gets the value back, and its neighbours unharmed."""

    @given(VALUES.filter(lambda value: "\n" not in value))
    def test_hl7(self, value):
        text = filled("MSH|^~\\&|\rNTE|{a}|end\r", value, configured("hl7").escape)
        assert [hl7.parse(text)[path] for path in ("NTE.F1", "NTE.F2")] == [value, "end"]

    def test_hl7_follows_the_delimiters_that_the_template_declares(self):
        assert filled("MSH#^~\\&#{a}", "a#b|c", configured("hl7").escape) == "MSH#^~\\&#a\\F\\b|c"

    def test_x12_refuses_what_it_cannot_escape(self):
        with pytest.raises(NodeError, match="delimiters"):
            filled("NM1*IL*1*{a}~", "A*B", configured("x12").escape)

    @given(VALUES)
    def test_json(self, value):
        text = filled('{"a":{"b":"\\"{a}"},"c":{a}}', value, configured("json").escape)
        document = json.loads(text, parse_int=str, parse_float=str)
        bare = {"true": True, "false": False}.get(value, value)
        assert document == {"a": {"b": f'"{value}'}, "c": bare}

    @given(PRINTABLE_VALUES)
    def test_xml(self, value):
        template = """<a b="{a}" c='{a}'>{a}<d><![CDATA[{a}{a}]]></d><!--{a}--></a>"""
        root = ElementTree.fromstring(filled(template, value, configured("xml").escape))
        assert (root.attrib, root.text or "") == ({"b": value, "c": value}, value)
        assert [(each.text or "", each.tail) for each in root] == [(value * 2, None)]

    @given(VALUES)
    def test_csv(self, value):
        escape = configured("csv", {"guardFormulas": False}).escape
        text = filled('1,{a},"Dr {a} {a}",2\r\n', value, escape)
        rows = list(csv.reader(io.StringIO(text, newline=""), strict=True))
        assert rows == [["1", value, f"Dr {value} {value}", "2"]]

    def test_csv_gives_a_spreadsheet_no_formula(self):
        assert filled("1,{a}", "=A1", configured("csv").escape) == "1,'=A1"


class TestOutsideMessages:
    @given(VALUES.filter(lambda value: value.strip(".")))
    def test_a_value_is_one_step_or_one_parameter_of_a_url(self, value):
        url = urlsplit(filled("https://lab.test/a/{a}/b?c={a}&d=1", value, for_url))
        assert (url.netloc, url.fragment) == ("lab.test", "")
        assert [unquote(step) for step in url.path.split("/")] == ["", "a", value, "b"]
        assert parse_qsl(url.query) == [("c", value), ("d", "1")]

    @pytest.mark.parametrize("dots", [".", ".."])
    def test_dots_cannot_climb_a_urls_path_but_may_be_a_parameter(self, dots):
        with pytest.raises(ExpressionError, match="dots"):
            filled("/a/{a}/b", dots, for_url)
        assert filled("/a?b={a}", dots, for_url) == f"/a?b={dots}"

    @given(VALUES)
    def test_a_value_adds_no_header(self, value):
        line = filled("X-Name: {a}", value, for_header)
        assert line.isascii()
        assert line.isprintable()
        assert message_from_string(f"{line}\r\nX-Next: 1\r\n\r\n").keys() == ["X-Name", "X-Next"]

    def test_a_header_keeps_plain_text_as_it_is(self):
        assert filled("{a}", "Bearer a+b/c=\r\né", for_header) == "Bearer a+b/c= %C3%A9"

    @given(VALUES.filter(bool))
    def test_a_value_is_one_visible_name_in_its_folder(self, value):
        name = filled("out/{a}/{a}.hl7", value, for_file_name)
        for path in (PurePosixPath(name), PureWindowsPath(name)):
            assert len(path.parts) == 3
            assert not any(part.startswith(".") for part in path.parts)
        assert not re.search(r'[\0-\x1f:*?"<>|]', name)

    def test_a_file_name_keeps_what_is_harmless(self):
        assert filled("{a}", "Søren O'Neil 1.5", for_file_name) == "Søren O'Neil 1.5"


class TestInSql:
    @given(VALUES)
    def test_a_database_gets_each_value_as_a_parameter(self, value):
        sql = """SELECT {a}, 'it''s {a}%', 'plain?' AS "it's" /* don't */, {a} -- won't"""
        statement = as_statement(compile_template(sql))
        bound = [each.fill(lambda _: value) for each in statement.parameters]
        rows = list(apsw.Connection(":memory:").execute("?".join(statement.pieces), bound))
        assert rows == [(value, f"it's {value}%", "plain?", value)]

    @pytest.mark.parametrize(
        "sql", ["SELECT {s[raw]:a}", 'SELECT "{a}"', "SELECT `{a}`", "-- {a}", "/* {a} */"]
    )
    def test_a_tag_can_be_nothing_but_a_value(self, sql):
        with pytest.raises(ExpressionError, match=r"column \d+: a tag cannot"):
            as_statement(compile_template(sql))


class TestHelpPage:
    @pytest.fixture
    def values(self):
        source = configured("hl7").parse(fenced(PAGE).encode())
        message = source.copy()
        message.set_value("PID-3.1", "0007")
        scope = Scope(42, source.format, source.to_bytes(), message, '{"FILE_NAME": "north.hl7"}')
        scope.cache["ward"] = "4W"
        site = {"kind": "variable", "id": "site", "type": "text", "value": "North"}
        world = Graph(id="admissions", objects=[site])
        return resolver(scope, Effects(world.program.plan, world, lambda *_: None))

    @pytest.mark.parametrize("row", examples(PAGE, "Gives"))
    def test_a_template_gives_what_the_page_says(self, values, row):
        place = row.get("In", "text")
        escape = {"URL": for_url, "file name": for_file_name}.get(place) or configured(place).escape
        assert compile_template(row["Template"]).fill(values, escape) == row["Gives"]

    @pytest.mark.parametrize("row", examples(PAGE, "Error"))
    def test_a_template_is_refused_as_the_page_says(self, values, row):
        with pytest.raises(ExpressionError, match=f"^{re.escape(row['Error'])}"):
            compile_template(row["Template"]).fill(values)

    @pytest.mark.parametrize("row", examples(PAGE, "Runs as"))
    def test_sql_runs_as_the_page_says(self, values, row):
        statement = as_statement(compile_template(row["SQL"]))
        assert "?".join(statement.pieces) == row["Runs as"]
        assert statement.values(values) == json.loads(row["With"])


def test_a_value_after_another_cannot_spill_out_of_their_csv_cell():
    values = {"x": "a", "y": "b,c"}
    with pytest.raises(NodeError, match="already begun its cell"):
        compile_template("{x}{y},z").fill(lambda tag: values[tag.path], configured("csv").escape)


@pytest.mark.parametrize("path", ["Patient/{x}", "/a/{x}.{y}.{z}/b", "{x}/all"])
def test_an_empty_value_cannot_change_a_urls_path(path):
    with pytest.raises(ExpressionError, match="would change the URL's path"):
        filled(path, "", for_url)


@pytest.mark.parametrize("sql", ["$$ {x} $$", "'a {x}", r"'it\'s', {x}, 'b'", "E'{x}'", "/* {x}"])
def test_a_tag_is_refused_where_databases_would_read_the_sql_differently(sql):
    with pytest.raises(ExpressionError, match="a tag cannot stand in"):
        as_statement(compile_template(f"SELECT {sql}"))


def test_a_national_string_with_a_tag_is_one_parameter():
    assert as_statement(compile_template("SELECT N'{x}' + 1")).pieces == ("SELECT ", " + 1")


def test_an_option_after_a_default_is_not_taken_for_part_of_it():
    with pytest.raises(ExpressionError, match="an option follows the default"):
        compile_template("{s[default=a,required]:PID-3}")
