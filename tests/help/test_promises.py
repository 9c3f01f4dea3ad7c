"""The page of promises names real tests."""

import re

from tests.support.shared import ROOT


def test_each_promise_names_a_test_that_exists():
    lines = (ROOT / "docs" / "reliability-and-security.md").read_text().splitlines()
    promises = [each for each in lines if each.startswith("| ") and each != "| Promise | Test |"]
    assert promises
    for promise in promises:
        named = re.findall(r"`([^`]+)::([^`]+)`", promise)
        assert named, promise
        for file, name in named:
            assert f"def {name}(" in (ROOT / "tests" / file).read_text(), f"{file} has no {name}"
