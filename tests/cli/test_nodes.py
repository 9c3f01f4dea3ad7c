"""`quayline node get` and `quayline node set`, as real processes."""

import importlib
import json
import re

import pytest

from quayline.formats import FORMATS
from tests.support.engine import quayline
from tests.support.shared import ROOT

MSH = "MSH|^~\\&|LAB|NORTH|||20260314||ADT^A08|C1|P|2.5.1"
ADT = f"{MSH}\rPID|1||7~8||Smith \\T\\ Sons^Søren\r"


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        file = tmp_path / name
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    return save


def node(*arguments, **options):
    done = quayline("node", *arguments, text=False, **options)
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


def get(*arguments, **options):
    return json.loads(node("get", *arguments, **options))


def refusal(*arguments, **options):
    done = quayline("node", *arguments, **options)
    assert (done.returncode, done.stdout) == (1, "")
    assert done.stderr.startswith("error: ")
    return done.stderr


@pytest.mark.parametrize("name", FORMATS.names())
def test_what_is_set_in_any_format_is_got_back_through_a_pipe(name, saved):
    case = importlib.import_module(f"tests.formats.cases.{name}").CASE
    options = ["--format", name]
    for key, value in case.options.items():
        options += ["--option", f"{key}={value if isinstance(value, str) else json.dumps(value)}"]
    path, value = next(iter(case.creatable.items()))
    changed = node("set", saved("message", case.message), path, value, *options)
    assert get("-", path, *options, input=changed)[0] == value


@pytest.mark.parametrize(
    ("path", "values"), [("PID-5.1", ["Smith & Sons"]), ("PID-3", ["7", "8"]), ("OBX-5", [])]
)
def test_get_prints_every_match_decoded(saved, path, values):
    assert get(saved("a.hl7", ADT), path) == values


def test_get_prints_utf8_whatever_the_terminal_uses(saved):
    printed = node("get", saved("a.hl7", ADT), "PID-5.2", env={"PYTHONIOENCODING": "ascii"})
    assert printed == '["Søren"]\n'.encode()


def test_a_batch_saved_on_windows_gives_every_messages_values_in_order(saved):
    batch = f"\ufeffFHS|^~\\&\rBHS|^~\\&\r{ADT}\r{ADT.replace('7~8', '9')}BTS|2\rFTS|1\r"
    file = saved("BATCH.HL7", batch.replace("\r", "\r\n"))
    assert get(file, "PID-3") == ["7", "8", "9"]
    assert get(file, "BTS-1") == ["2"]


@pytest.mark.parametrize(
    ("name", "content", "path"),
    [
        ("export.txt", ADT, "PID-1"),
        ("export", f"\x0b{ADT}\x1c\r", "PID-1"),
        ("order.edi", "UNB+UNOA:2+A+B+260314:0915+1'UNZ+0+1'", "UNZ-2"),
        ("run.txt", "H|\\^&\rP|1\rL|1\r", "P-2"),
        ("run", "\x05\x021H|\\^&\r\x03E5\r\n\x022P|1\r\x033F\r\n\x023L|1\r\x033C\r\n\x04", "P-2"),
        ("people.tsv", "name\tid\nJo\t1\n", "id"),
        ("people.ndjson", '{"id": 1}\n', "/id"),
        ("summary.ccd", '<?xml version="1.0"?><id>1</id>', "/id"),
        ("note.txt", "MSH is 1 segment", "7,8"),
    ],
)
def test_the_format_is_told_from_the_extension_or_the_header(saved, name, content, path):
    assert get(saved(name, content), path) == ["1"]


@pytest.mark.parametrize(("value", "node_text"), [("A|B^C", "A\\F\\B\\S\\C"), ("-5", "-5")])
def test_set_escapes_the_value_and_leaves_the_file_alone(saved, value, node_text):
    file = saved("a.hl7", ADT)
    assert node("set", file, "PID-3", value) == ADT.replace("7~8", f"{node_text}~8").encode()
    assert file.read_bytes() == ADT.encode()


def test_set_writes_in_the_messages_own_character_set(saved):
    latin = f"{MSH}||||||8859/1\rPID|1||||".encode()
    assert node("set", saved("a.hl7", latin), "PID-5", "Søren") == latin + b"S\xf8ren\r"


def test_a_mislabelled_value_is_read_once_the_option_names_its_set(saved):
    file = saved("a.hl7", ADT.encode("cp1252"))
    assert "formatOptions.encoding" in refusal("get", file, "PID-5.2")
    assert get(file, "PID-5.2", "--option", "encoding=windows-1252") == ["Søren"]


@pytest.mark.parametrize(
    ("content", "arguments", "error"),
    [
        (ADT, ["get", "PID-x"], "column 5: the path needs a position"),
        (ADT, ["set", "PID-x", "1"], "column 5: the path needs a position"),
        (ADT, ["set", "MSH-2", "1"], "delimiters cannot be changed"),
        (ADT, ["get", "PID-3", "--format", "hl8"], "use one of: hl7, x12"),
        (ADT, ["get", "PID-3", "--option", "encodng=ascii"], 'did you mean "encoding"?'),
        (f"{ADT}{ADT}stray text\r", ["get", "PID-3"], "input, message 2, segment 3: "),
        ("hello", ["get", "PID-3"], "input: the file's format is not clear; give --format"),
    ],
)
def test_an_error_names_its_cause_and_prints_no_result(saved, content, arguments, error):
    command, *rest = arguments
    assert error in refusal(command, saved("input", content), *rest)


def test_a_missing_file_is_named(tmp_path):
    assert "absent.hl7" in refusal("get", tmp_path / "absent.hl7", "PID-3")


def test_another_package_adds_a_format_as_the_manual_shows(saved, tmp_path):
    page = (ROOT / "docs" / "formats.md").read_text(encoding="utf-8")
    blocks = dict(re.findall(r"```(python|toml)\n(.*?)```", page, re.DOTALL))
    group, name, target = re.fullmatch(r'.*"(.+)"\]\n(\w+) = "(.+)"\n', blocks["toml"]).groups()
    installed = "quayline_pairs-1.0.dist-info"
    (tmp_path / installed).mkdir()
    saved(f"{installed}/METADATA", "Metadata-Version: 2.1\nName: quayline-pairs\nVersion: 1.0\n")
    saved(f"{installed}/entry_points.txt", f"[{group}]\n{name} = {target}\n")
    saved("quayline_pairs.py", blocks["python"])
    file, env = saved("a.pairs", "mrn=7\nname=Jo\n"), {"PYTHONPATH": str(tmp_path)}

    assert get(file, "name", env=env) == ["Jo"]
    assert node("set", file, "mrn", "8", env=env) == b"mrn=8\nname=Jo\n"
    assert "column 1" in refusal("get", file, "?", env=env)
    assert "unknown format" in refusal("get", file, "name", "--format", "pairs")
