import csv
import io
import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

from quayline.errors import InvalidError, LimitError, NodeError, ParseError
from quayline.limits import Limits
from tests.support.formats import AWKWARD_TEXT, configured

CLEAN = 'mrn,name,ward\n7,"Okafor, Robin",W3\n8,Lind,W4\n'
COLUMNS = {"mrn": ["7", "8"], "name": ["Okafor, Robin", "Lind"], "ward": ["W3", "W4"]}
SEMICOLONS = "mrn;name;ward\n7;Okafor, Robin;W3\n8;Lind;W4\n"
AS_SAVED = {
    "crlf": CLEAN.replace("\n", "\r\n"),
    "cr": CLEAN.replace("\n", "\r"),
    "no last line ending": CLEAN.rstrip(),
    "bom": "\ufeff" + CLEAN,
    "semicolons": SEMICOLONS,
    "tabs": SEMICOLONS.replace(";", "\t"),
    "bars": SEMICOLONS.replace(";", "|"),
    "sep line": "\ufeffsep=;\r\n" + SEMICOLONS,
    "sep line naming a rare mark": "sep=^\n" + SEMICOLONS.replace(";", "^"),
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,\n  \n") + '"","",""\n\x1a',
    "title": "Ward census\n" + CLEAN,
    "padded title": "Census,,\n,,\n" + CLEAN,
    "title in a later cell": ",Census,\n" + CLEAN,
    "title with a rival separator": "Census, March\n\n" + SEMICOLONS,
    "comments": "# Exported today\n# By the ward\n" + CLEAN,
    "letter case and spaces": CLEAN.replace("mrn,name,ward", " MRN ,Name\xa0,WARD "),
    "trailing empty columns": CLEAN.replace("\n", ",,\n"),
    "trailing separators in rows only": CLEAN.replace("W3", "W3,,"),
    "spaces after separators": 'mrn, name, ward\n7, "Okafor, Robin", W3\n8, Lind , W4\n',
    "all quoted": '"mrn","name","ward"\n"7","Okafor, Robin","W3"\n"8","Lind","W4"\n',
}


def parse(text, **options):
    return configured("csv", options).parse(text.encode())


def split(text, **options):
    reader = configured("csv", {"splitBy": "row", **options})
    return [reader.parse(member) for member in reader.split([text.encode()])]


def rows_of(message, **dialect):
    return list(csv.reader(io.StringIO(message.to_text(), newline=""), **dialect))


@pytest.mark.parametrize("text", AS_SAVED.values(), ids=AS_SAVED)
def test_a_file_as_people_save_it_gives_the_clean_result_whole_or_split(text):
    message, members = parse(text), split(text)
    for name, values in COLUMNS.items():
        assert message.get_all_values(name) == values
        assert [member.get_all_values(name) for member in members] == [[each] for each in values]
    assert message.to_bytes() == text.removeprefix("\ufeff").encode()


@pytest.mark.parametrize(
    ("text", "error", "options", "first_column"),
    [
        (
            "a,b;c\n1,2;3\n",
            "line 1: the separator could be.*separator",
            {"separator": ";"},
            ["1,2"],
        ),
        ("name\nLind, Jo\nRay, Al\n", "line 1: .*title.*skipLines", {"separator": ";"}, None),
        ("Allergy codes\nA;B;C\nD;E;F\n", "line 1: .*title.*skipLines", {"separator": ","}, None),
        ("Ward notes\nnil\na;b;c\nnil\n", "line 1: .*title", {"skipLines": 0}, None),
        ("Census\n" + SEMICOLONS, "line 1: .*title", {"separator": ";"}, ["7", "8"]),
        ("weight\n61,5\n80,2\n", "line 1: .*title.*skipLines", {"separator": ";"}, None),
        ("Census\nmrn,name\n7,Lind\n", "line 1: .*title.*skipLines", {"skipLines": 1}, ["7"]),
        ("Census, May\n" + CLEAN, "line 2: .*more values.*skipLines", {"skipLines": 1}, ["7", "8"]),
        ("By:,Jo,\n" + CLEAN, "line 1: .*title.*skipLines", {"skipLines": 1}, ["7", "8"]),
        ("Who,,Where\n" + CLEAN, "line 1: .*title.*skipLines", {"skipLines": 1}, ["7", "8"]),
        ("A, b\nC, d\nx;y\n1;2\n", "line 3: .*another separator", {"skipLines": 2}, ["1"]),
    ],
)
def test_an_ambiguous_file_is_an_error_that_an_option_settles(text, error, options, first_column):
    with pytest.raises(ParseError, match=error):
        parse(text)
    assert parse(text, **options).get_all_values("1") == (first_column or text.splitlines()[1:])


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ("", "line 1: the file is empty"),
        ('a,b\n"x\ny",1\n2,"open\n3,4\n', "line 4: a quoted value is not closed"),
        ('a,b\n"5 inch,1\n2,"Lind, Jo"\n', "line 2: a quoted value"),
        ("mrn,name,\n7,Lind, Jo,\n", "line 2: the row has more values"),
        ("```csv\na,b,c\n```", "code fence"),
    ],
)
def test_a_file_that_would_be_misread_is_refused(text, error):
    with pytest.raises(ParseError, match=error):
        parse(text)


@given(
    rows=st.lists(st.lists(AWKWARD_TEXT, min_size=2, max_size=2), max_size=5),
    delimiter=st.sampled_from(",;\t|"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    chunk=st.integers(1, 50),
)
def test_values_agree_with_the_standard_library(rows, delimiter, quoting, chunk):
    out, rows = io.StringIO(), [["7", *row] for row in rows]
    csv.writer(out, delimiter=delimiter, quoting=quoting).writerows([["id", "a", "b"], *rows])
    data = out.getvalue().encode()
    reader = configured("csv", {"guardFormulas": False, "splitBy": "row"})
    columns = [reader.parse(data).get_all_values(name) for name in ("id", "a", "b")]
    assert [list(row) for row in zip(*columns, strict=True)] == rows
    members = map(reader.parse, reader.split(data[at : at + chunk] for at in range(0, 9999, chunk)))
    assert [[member.get_value(name) for name in ("id", "a", "b")] for member in members] == rows


@given(rows=st.lists(st.lists(AWKWARD_TEXT, min_size=1, max_size=1), min_size=1, max_size=4))
def test_any_values_that_are_set_read_back_even_in_one_column(rows):
    reader = configured("csv", {"guardFormulas": False})
    message = reader.create()
    for number, (value,) in enumerate(rows, 1):
        message.set_value(f"[{number}]/note", value)
    assert rows_of(message) == [["note"], *rows]
    assert reader.parse(message.to_bytes()).get_all_values("note") == [row[0] for row in rows]


def test_spaces_are_data_unless_the_header_or_an_option_says_otherwise():
    assert parse('a,b\n x ,5" nail\n').get_all_values("a") == [" x "]
    assert parse('a,b\n x ,5" nail\n').get_all_values("b") == ['5" nail']
    assert parse('a,b\n x , " y "\n', trimSpaces=True).get_all_values("b") == [" y "]
    assert parse("a, b\n1, x\n", trimSpaces=False).get_all_values("b") == [" x"]


def test_columns_may_lack_names_or_share_one():
    assert parse(",value\n0,5\n1,6\n").get_all_values("value") == ["5", "6"]
    assert parse("a,b,\n1,2,note\n3\n").get_all_values("3") == ["note", ""]
    assert parse("7;Lind\n8\n", header=False).get_all_values("2") == ["Lind"]
    message = parse("id,ID,2024,2024\n1,2,3,4\n")
    assert (message.get_value("id"), message.get_value("ID")) == ("1", "2")
    with pytest.raises(NodeError, match="several columns"):
        message.get_value('"2024"')


@pytest.mark.parametrize(
    ("before", "path", "value", "after"),
    [
        ('a;b\r"1";2\n\n3;"4"', "[2]/b", "x", 'a;b\r"1";2\n\n3;"x"'),
        ("a, b\n1, 2\n", "b", "x, y", 'a, b\n1, "x, y"\n'),
        ("a,b\n1,2", "[2]/b", "4", "a,b\n1,2\n,4"),
        ("a,b", "b", "4", "a,b\r\n,4"),
        ("a,b\n1,2\n", "[3]/a", "5", 'a,b\n1,2\n"",\n5,\n'),
        ("a,b\n1,\n", "a", "", 'a,b\n"",\n'),
        ("a,b\n1,2\n3\n", "c", "x", "a,b,c\n1,2,x\n3,,\n"),
        ("a,b\n1,2\n", "4", "x", "a,b,column3,column4\n1,2,,x\n"),
    ],
)
def test_an_edit_keeps_the_style_of_the_file(before, path, value, after):
    message = parse(before)
    message.set_value(path, value)
    assert message.to_text() == after
    assert parse(after).get_all_values(path) == message.get_all_values(path)


def test_rows_are_added_and_removed_and_a_node_never_spills():
    message = parse("a,b\n1,2\n\n3,4")
    message.insert("[1]", "0,0", after=False)
    message.add_child("/", '5,"x\ny"')
    message.remove("[2]", every=False)
    message.set_node("[1]/a", "p,q\nr")
    assert message.to_text() == 'a,b\n"p,q\nr",0\n\n3,4\n5,"x\ny"'
    for node in ("1,2\n3,4", "1,2,3", '"open'):
        with pytest.raises(NodeError):
            message.set_node("[1]", node)
    with pytest.raises(NodeError, match="past the last"):
        message.set_value("[999999]/c", "x")
    message.remove("[]", every=True)
    assert message.to_text() == "a,b\n\n"


@pytest.mark.parametrize(
    "value",
    ["=1+1", "@SUM(A1)", "-2+3", "+cmd|' /C calc'!A0", "\t=A1", "-A1", "'=x", "-1-SUM(A1)", "＝1"],
)
def test_a_formula_stays_text_and_reads_back(value):
    message = parse("a,b\n1,2\n")
    message.set_value("a", value)
    assert rows_of(message)[1][0] == "'" + value
    assert parse(message.to_text()).get_value("a") == value
    assert next(csv.reader([configured("csv").escape(value, "1,")])) == ["'" + value]
    assert not configured("csv", {"guardFormulas": False}).escape("=1", "").startswith("'")


@pytest.mark.parametrize(
    "value",
    [
        "-5",
        "+15550100",
        "+1 (555) 010-0100",
        "-1.5e-3",
        "-2,5",
        "-3 mmol/L",
        "-",
        "++",
        "'tis",
        "a=b",
    ],
)
def test_signed_numbers_and_telephone_numbers_are_written_as_they_are(value):
    message = parse("a,b\n1,2\n")
    message.set_value("a", value)
    assert rows_of(message)[1][0] == message.get_value("a") == value


@given(value=AWKWARD_TEXT)
@pytest.mark.parametrize(
    ("before", "after", "prefix"),
    [("a,b\n", ",2", ""), ('a;b\n"', '";2', ""), ('a,b\n"Dr ""X"", ', '",2', 'Dr "X", ')],
)
def test_a_value_stays_in_its_cell_of_a_template(before, after, prefix, value):
    text = before + configured("csv").escape(value, before) + after
    assert (parse(text).get_value("a"), parse(text).get_value("b")) == (prefix + value, "2")


def test_a_value_that_cannot_be_quoted_in_a_template_is_an_error():
    assert configured("csv").escape("Lind, Jo", "a;b\nDr ") == "Lind, Jo"
    with pytest.raises(NodeError, match="whole cell in quotes"):
        configured("csv").escape("Lind, Jo", "a,b\nDr ")


def test_a_member_is_read_as_its_file_was():
    members = split("name;weight, kg\nLind;61,5\nRay;80\n")
    assert [member.get_value("weight, kg") for member in members] == ["61,5", "80"]
    assert [each.get_value("2") for each in split("a;1,5\nb;2\n", header=False)] == ["1,5", "2"]
    assert split("mrn,name\n") == []
    assert [each.to_text() for each in split("Census\n\na;b\n1;2\n3\n")][1] == "a;b\n3\n"


@pytest.mark.parametrize("encoding", ["windows-1252", "utf-16"])
def test_rows_are_split_in_the_named_encoding(encoding):
    reader = configured("csv", {"splitBy": "row", "encoding": encoding})
    members = reader.split(["a,b\nZoë,1\nSøren,2\n".encode(encoding)])
    assert [reader.parse(member).get_value("a") for member in members] == ["Zoë", "Søren"]


def test_bytes_that_do_not_decode_pass_through_and_cannot_be_read():
    reader = configured("csv", {"splitBy": "row"})
    (member,) = reader.split([b"a,b\nZo\xeb,1\n"])
    message = reader.parse(member)
    message.set_value("b", "2")
    assert message.to_bytes() == b"a,b\nZo\xeb,2\n"
    with pytest.raises(NodeError, match=r"formatOptions\.encoding"):
        message.get_value("a")


@pytest.mark.parametrize("data", [b"", b"a,b;c\n1,2;3\n", CLEAN.encode("utf-16")])
def test_a_file_whose_header_cannot_be_read_is_not_split(data):
    assert list(configured("csv", {"splitBy": "row"}).split([data])) == [data]


def test_an_endless_file_streams_but_an_endless_row_is_refused():
    reader = configured("csv", {"splitBy": "row"}, Limits(message_bytes=1024))
    rows = itertools.chain([b"a,b\r\n"], itertools.repeat(b'1,"x\r\ny"\r\n' * 97))
    assert set(itertools.islice(reader.split(rows), 40_000)) == {b'a,b\r\n1,"x\r\ny"\r\n'}
    with pytest.raises(LimitError):
        list(reader.split(itertools.chain([b'a,b\n1,"'], itertools.repeat(b"x\n" * 99))))
    with pytest.raises(LimitError, match="header"):
        list(reader.split([b"a," * 200_000 + b"b\n1,2\n"]))


def test_a_new_message_needs_its_header_before_a_whole_row():
    message = configured("csv").create()
    with pytest.raises(NodeError, match="no header yet"):
        message.add_child("/", "1,2")
    message.set_node("/", "a,b")
    message.add_child("/", "1,2")
    assert message.to_text() == "a,b\r\n1,2"


def test_a_separator_is_one_mark():
    with pytest.raises(InvalidError, match="separator: this cannot separate"):
        configured("csv", {"separator": "tab"})
