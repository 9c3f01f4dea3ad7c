"""Many messages in one file."""

import csv
import io
import json

import hl7
import pytest
from lxml import etree

from quayline.formats.hl7 import Hl7
from quayline.formats.textual import TextOptions
from tests.support.channels import channel, destination
from tests.support.engine import RefusedError, eventually
from tests.support.folders import at, files_in, names_in, outgoing, write
from tests.support.hl7 import admission
from tests.support.peers import send


@pytest.fixture
def batch(tmp_path):
    def written(format_name, *bodies, name="b.out", first=1, **settings):
        messages = [outgoing(n, body, format_name) for n, body in enumerate(bodies, first)]
        write({"type": "file", "path": str(tmp_path / name), **settings}, *messages, as_batch=True)
        return [(tmp_path / each).read_bytes() for each in sorted(files_in(tmp_path), key=len)]

    return written


def test_hl7_gets_an_envelope_that_counts_its_messages(batch):
    [data] = batch("hl7", admission("1"), admission("2").rstrip())
    [parsed] = file = hl7.parse_file(data.decode())
    assert [str(each.segment("MSH")[10]) for each in parsed] == ["1", "2"]
    assert [str(each) for each in (parsed.trailer, file.trailer)] == ["BTS|2", "FTS|1"]
    assert [str(parsed.header[field]) for field in (3, 6, 11)] == ["REG", "MAIN", "1"]


def test_a_wide_character_set_gets_one_byte_order_mark(batch):
    wide = Hl7(TextOptions(encoding="utf-16"))
    [data] = batch(wide, *(admission(n).decode().encode("utf-16") for n in (1, 2)))
    assert "\ufeff" not in data.decode("utf-16")
    assert len(hl7.parse_file(data.decode("utf-16"))[0]) == 2


def test_csv_gets_one_header_and_other_columns_get_another_file(batch):
    rows = b'id,name\r\n1,"a\r\nb"', b"\xef\xbb\xbfid,name\r\n2,c\r\n", b"id,sex\r\n3,F\r\n"
    files = batch("csv", *rows, overwrite=True)
    assert [list(csv.reader(io.StringIO(each.decode(), newline=""))) for each in files] == [
        [["id", "name"], ["1", "a\r\nb"], ["2", "c"]],
        [["id", "sex"], ["3", "F"]],
    ]


def test_json_becomes_an_array(batch):
    [data] = batch("json", b'{"a": 1.10}\n', b"[2]")
    assert json.loads(data, parse_float=str) == [{"a": "1.10"}, [2]]


def test_xml_gets_a_root(batch):
    body = '<?xml version="1.0" encoding="ISO-8859-1"?>\n<p>Zoë</p>'.encode("latin-1")
    [data] = batch("xml", body, body)
    assert [each.text for each in etree.fromstring(data)] == ["Zoë", "Zoë"]


def test_text_gets_a_line_each(batch):
    assert batch("text", b"a", b"b\r\n", b"c") == [b"a\nb\r\nc\n"]


def test_a_message_never_lands_in_a_folder_that_another_named(tmp_path):
    messages = [outgoing(n, admission(n), site=site) for n, site in enumerate("aab")]
    write({"type": "file", "path": f"{tmp_path}/{{site}}/b.hl7"}, *messages, as_batch=True)
    assert [(tmp_path / site / "b.hl7").read_bytes().count(b"MSH") for site in "ab"] == [2, 1]


def test_a_batch_that_is_offered_again_makes_no_second_file(file_server):
    folder = file_server.new_folder()
    for _ in range(2):
        messages = (outgoing(n, admission(n)) for n in range(5000))
        write(at(file_server, folder / "b.hl7"), *messages, as_batch=True)
    assert names_in(folder) == ["b.hl7"]
    assert (folder / "b.hl7").read_bytes().endswith(b"\rBTS|5000\rFTS|1\r")


def test_another_batch_with_the_same_rows_is_not_taken_for_a_repeat(batch):
    batch("csv", b"a,b\n1,2\n")
    for _ in range(2):
        assert batch("csv", b"a,b\n1,2\n", first=2) == [b"a,b\n1,2\n"] * 2


def test_a_channel_writes_a_batch_once_it_has_the_count(engine, tmp_path):
    document = channel(destination({"type": "file", "path": str(tmp_path), "batch": {"count": 3}}))
    engine.deploy(document)
    send(document, *map(admission, range(4)))
    [name] = eventually(lambda: files_in(tmp_path))
    assert len(hl7.parse_file((tmp_path / name).read_bytes().decode())[0]) == 3


def test_a_format_that_cannot_be_joined_is_refused_at_the_save(engine, tmp_path):
    connector = {"type": "file", "path": str(tmp_path), "batch": {"count": 3}}
    with pytest.raises(RefusedError, match="cannot share a file"):
        engine.save(channel(destination(connector), format="binary"))
