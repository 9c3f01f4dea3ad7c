import pytest

from quayline.errors import InvalidError, NodeError, ParseError, PathError
from tests.formats.cases.fixed import FIELDS
from tests.support.formats import configured

CLEAN = "000007Okafor      W3\n000080Lind          \n"


def fixed(**options):
    return configured("fixed", {"fields": FIELDS, **options})


@pytest.mark.parametrize(
    "text",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\n\n  \n") + "\x1a",
        CLEAN.replace("\n", "   \n"),
        "\ufeff" + CLEAN.rstrip(),
    ],
)
def test_a_file_as_editors_save_it_gives_the_clean_result(text):
    message = fixed().parse(text.encode())
    assert message.get_all_values("NAME") == ["Okafor", "Lind"]
    assert message.get_all_nodes("ward") == ["  W3", "    "]
    assert message.to_text() == text.removeprefix("\ufeff")


@pytest.mark.parametrize(
    ("field", "value", "node"),
    [
        ({}, " a", " a    "),
        ({"align": "right", "pad": "*"}, "a", "*****a"),
        ({"type": "number"}, "007", "   007"),
        ({"type": "number", "pad": "0"}, "-5", "-00005"),
        ({"type": "number", "pad": "0"}, "0.5", "0000.5"),
        ({"type": "number", "pad": "0"}, "0", "000000"),
        ({"type": "number", "pad": "0"}, "", "      "),
    ],
)
def test_a_value_is_padded_and_reads_back(field, value, node):
    reader = fixed(fields=[{"name": "a", "length": 6, **field}])
    message = reader.create()
    message.set_value("a", value)
    assert message.to_text() == node + "\r\n"
    assert reader.parse(message.to_bytes()).get_all_values("a") == [value]


@pytest.mark.parametrize(
    ("path", "value", "error"),
    [
        ("name", "Wolfeschlegel", "longer than the field's 10"),
        ("[5]/mrn", "12a", "not a number"),
        ("mrn", "١٢", "not a number"),
        ("name", "a\nb", "line break"),
        ("age", "1", "no such field"),
    ],
)
def test_a_value_that_does_not_fit_is_an_error_and_changes_nothing(path, value, error):
    message = fixed().parse(CLEAN.encode())
    for edit in (message.set_value, message.set_node):
        with pytest.raises(NodeError, match=error):
            edit(path, value)
    assert message.to_text() == CLEAN


def test_an_edit_lengthens_a_short_line_only_as_far_as_it_must():
    message = fixed().parse(b"000007Al\n000008\n")
    message.set_value("mrn", "9")
    message.set_value("[2]/ward", "W4")
    assert message.to_bytes() == b"000009Al\n000008            W4\n"


def test_a_title_is_not_taken_for_a_number():
    data = b"Ward census\n" + CLEAN.encode()
    with pytest.raises(NodeError, match=r"row 1, field mrn: .*skipLines"):
        fixed().parse(data).get_all_values("mrn")
    members = list(fixed(skipLines=1, splitBy="row").split([data]))
    assert members == [b"Ward census\n" + line for line in CLEAN.encode().splitlines(keepends=True)]


def test_lengths_that_count_bytes_must_be_named():
    data = "000007Zoë        W3\n".encode()
    with pytest.raises(ParseError, match=r"line 1: .*lengthsIn"):
        fixed().parse(data)
    message = fixed(lengthsIn="bytes").parse(data)
    assert (message.get_value("name"), message.get_value("ward")) == ("Zoë", "W3")
    message.set_value("name", "ÅÅÅÅÅ")
    assert message.to_text() == "000007ÅÅÅÅÅ  W3\n"
    with pytest.raises(NodeError, match="longer"):
        message.set_value("name", "ÅÅÅÅÅa")


def test_records_may_follow_straight_on_in_ebcdic():
    reader = fixed(lineBreaks=False, encoding="cp037", splitBy="row")
    records = [line.encode("cp037") for line in CLEAN.splitlines()]
    assert list(reader.split([b"".join(records)])) == records
    message = reader.parse(records[0])
    message.add_child("/", CLEAN.splitlines()[1])
    assert message.to_bytes() == b"".join(records)
    with pytest.raises(ParseError, match="stops short"):
        reader.parse(b"".join(records)[:-1])


def test_a_path_to_an_undefined_field_is_caught_before_saving():
    with pytest.raises(PathError, match=r'column 5: .*did you mean "name"'):
        fixed().check_path("[1]/nmae")


def test_without_fields_lines_pass_through_as_rows():
    assert configured("fixed").parse(CLEAN.encode()).get_all_nodes("[]") == CLEAN.splitlines()


@pytest.mark.parametrize(
    "options",
    [
        {"fields": [{"name": "a", "length": 1}, {"name": "A", "length": 1}]},
        {"fields": [{"name": "a", "length": 1, "pad": "0"}]},
        {"fields": [], "lineBreaks": False},
    ],
)
def test_definitions_that_could_not_be_read_back_are_refused(options):
    with pytest.raises(InvalidError):
        fixed(**options)


def test_a_template_value_cannot_start_a_record():
    with pytest.raises(NodeError, match="line break"):
        fixed().escape("a\r\nb", "")
