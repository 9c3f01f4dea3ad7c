"""The public test data, which is kept beside the checkout and not in it."""

import json
import os
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
SHARED = Path(os.environ.get("QUAYLINE_TEST_DATA", ROOT.parent / "shared"))


def _absent():
    if os.environ.get("CI"):
        raise FileNotFoundError(f"the public test data is not in {SHARED}")
    return [pytest.param(None, marks=pytest.mark.skip(reason=f"no test data in {SHARED}"))]


def corpus(folder):
    """Parameters for each file directly in a corpus folder, such as `hl7` or `hl7/invalid`."""
    if not SHARED.is_dir():
        return _absent()
    files = sorted(path for path in (SHARED / "corpus" / folder).iterdir() if path.is_file())
    return [pytest.param(path, id=path.name) for path in files]


def field_faults(area):
    """Parameters for each fault that users of other products reported in an area."""
    if not SHARED.is_dir():
        return _absent()
    faults = json.loads((SHARED / "field-faults.json").read_text())
    return [pytest.param(fault, id=fault["id"]) for fault in faults if fault["area"] == area]
