"""Content is a type, and few places may unwrap it."""

import json
import re
from pathlib import Path

import pytest

import quayline
from quayline.content import Content

SOURCE = Path(quayline.__file__).parent


def test_only_these_files_unwrap_content():
    unwrapping = re.compile(r"\.reveal\b|\._value\b(?!\()")
    files = (file for file in SOURCE.rglob("*.py") if unwrapping.search(file.read_text()))
    assert {file.relative_to(SOURCE).as_posix() for file in files} == {
        "content.py",
        "access/gate.py",  # for a client, once the audit entry is synced
        "runtime/trials.py",  # for a runner, whose results are wrapped again
        "operations/stages.py",  # likewise, and to store a file's samples
        "operations/viewed.py",  # likewise
    }


def test_content_neither_prints_nor_serialises():
    content = Content("Okafor", "sample", {})
    assert f"{content} {content!r} {[content]}" == "<withheld> <withheld> [<withheld>]"
    with pytest.raises(TypeError):
        json.dumps(content)
