import subprocess
import sys

import pytest

from quayline.errors import InvalidError, LimitError, NotFoundError, PathError
from quayline.formats.hl7.dictionary import MOST_RESULTS, VERSIONS, Entry, describe, search
from quayline.formats.hl7.segment_names import SEGMENT_NAMES


@pytest.mark.parametrize(
    ("path", "name", "data_type", "repeats", "required"),
    [
        ("PID", "Patient Identification", "", False, False),
        ("PID-1", "Set ID - PID", "SI", False, False),
        ("PID-3", "Patient Identifier List", "CX", True, True),
        ("PID-3.4", "Assigning Authority", "HD", False, False),
        ("PID-3.4.2", "Universal ID", "ST", False, False),
        ("PID-6", "Mother's Maiden Name", "XPN", True, False),
        ("PID-7", "Date/Time of Birth", "TS", False, False),
        ("PID-13", "Phone Number - Home", "XTN", True, False),
        ("MSH-1", "Field Separator", "ST", False, True),
        ("MSH-10", "Message Control ID", "ST", False, True),
        ("ORC-10", "Entered By", "XCN", True, False),
        ("OBX-4", "Observation Sub-ID", "ST", False, False),
        ("OBX-5", "Observation Value", "varies", True, False),
    ],
)
def test_an_entry_reads_as_in_the_standard(path, name, data_type, repeats, required):
    entry = describe(path)
    assert (entry.path, entry.name, entry.data_type) == (path, name, data_type)
    assert (entry.repeats, entry.required) == (repeats, required)


def test_a_coded_field_has_its_table():
    sexes = ("A", "F", "M", "N", "O", "U")
    assert describe("PID-8") == Entry(
        "PID-8", "Administrative Sex", "IS", False, False, "0001", sexes
    )
    assert describe("PID-7").table is None
    assert "..." not in describe("PID-10").table_values


def test_children_go_one_level_deep():
    fields = describe("PID").children
    assert [field.path for field in fields] == [f"PID-{number}" for number in range(1, 40)]
    assert not any(field.children for field in fields)
    assert [part.name for part in describe("PID-5").children[:2]] == ["Family Name", "Given Name"]


@pytest.mark.parametrize("path", ["obx-3.1", "OBX[2]-3[1].1", "OBR[2]/OBX[@3.1=8867-4]-3.1"])
def test_instances_filters_and_groups_are_ignored(path):
    assert describe(path) == describe("OBX-3.1")


def test_a_value_without_parts_is_its_own_first_part():
    assert describe("PID-8.1").table == describe("PID-8.1.1").table == "0001"


def test_versions_differ():
    assert describe("PID-7", "2.3").name == "Date of Birth"
    assert describe("PID-7", "2.6").data_type == "DTM"


def test_a_withdrawn_field_does_not_shift_those_after_it():
    assert describe("OBR-25", "2.8").name == "Result Status"
    assert describe("PID-13.4", "2.6").name == "Communication Address"
    with pytest.raises(NotFoundError, match="withdrawn"):
        describe("DG1-8", "2.6")


@pytest.mark.parametrize("path", ["/", "ZPD-1", "PIX", "PID-40", "PID-5.15", "PID-8.2", "OBX-5.1"])
def test_what_the_standard_lacks_is_not_found(path):
    with pytest.raises(NotFoundError) as refusal:
        describe(path)
    assert refusal.value.remedy


@pytest.mark.parametrize("path", ["", "PID-", "PID-0", "PID.5", "PID-3.4.2.1"])
def test_a_malformed_path_is_refused_with_its_column(path):
    with pytest.raises(PathError, match=r"^column \d"):
        describe(path)


@pytest.mark.parametrize("look_up", [describe, search])
def test_an_unknown_version_is_refused(look_up):
    with pytest.raises(InvalidError, match=r"use one of: 2\.1, "):
        look_up("PID", "3.0")


@pytest.mark.parametrize("version", VERSIONS)
def test_every_segment_and_field_of_a_version_is_described(version):
    fields = 0
    for tag in SEGMENT_NAMES:
        try:
            segment = describe(tag, version)
        except NotFoundError:
            continue
        assert segment.name != tag
        for field in segment.children:
            assert field.name
            assert "_" not in field.name
            assert field.data_type
            fields += 1
    assert fields > 400
    assert describe("OBX-5", version).children == ()


@pytest.mark.parametrize(
    ("words", "path"),
    [
        ("date of birth", "PID-7"),
        ("DOB", "PID-7"),
        ("patient's birthdate", "PID-7"),
        ("MRN", "PID-3"),
        ("patient name", "PID-5"),
        ("last name", "PID-5.1"),
        ("gender", "PID-8"),
        ("attending doctor", "PV1-7"),
        ("Attending Physician", "PV1-7"),
        ("attending doctor last name", "PV1-7.2"),
        ("admission date", "PV1-44"),
        ("encounter number", "PV1-19"),
        ("sending facility", "MSH-4"),
        ("ack code", "MSA-1"),
        ("guarantor DOB", "GT1-8"),
        ("next of kin", "NK1"),
        ("next of kin phone", "NK1-5"),
        ("allergies", "AL1"),
        ("obx status", "OBX-11"),
        ("abnormal flag", "OBX-8"),
        ("performing organization name", "OBX-23"),
        ("marit", "PID-16"),
        ("pv1", "PV1"),
        ("pid-5.2", "PID-5.2"),
    ],
)
def test_search_puts_first_what_an_analyst_means(words, path):
    assert search(words)[0].path == path


@pytest.mark.parametrize("version", ["2.1", "2.3", "2.8.2"])
def test_search_works_in_other_versions(version):
    found = [search(words, version)[0].path for words in ("DOB", "MRN", "attending doctor")]
    assert found == ["PID-7", "PID-3", "PV1-7"]


def test_search_lists_each_entry_once_and_stops():
    paths = [entry.path for entry in search("date")]
    assert len(paths) == len(set(paths)) == MOST_RESULTS


@pytest.mark.parametrize("words", ["", " of the ", "xylophone", "ZZZ-", "(*"])
def test_words_that_fit_nothing_find_nothing(words):
    assert search(words) == []


def test_a_very_long_search_is_refused():
    with pytest.raises(LimitError):
        search("name " * 200)


def test_importing_the_dictionary_does_not_load_its_data():
    code = "import sys, quayline.formats.hl7.dictionary; sys.exit('hl7apy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
