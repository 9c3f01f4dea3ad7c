"""Each connector's help page lists the very keys that it declares."""

import re

import pytest
from ruamel.yaml import YAML

from quayline.connectors import CONNECTORS
from quayline.validation import json_schema, validate
from tests.support.pages import blocks
from tests.support.shared import ROOT

PAGES = sorted(path.stem for path in (ROOT / "docs" / "connectors").glob("*.md"))


def declarations(name):
    return list(filter(None, [CONNECTORS[name].source, CONNECTORS[name].destination]))


def page_of(name):
    """It is named for the connector, alone or among others, or else for its module."""
    for word in (name, declarations(name)[0].__module__.split(".")[2]):
        if found := [page for page in PAGES if word in page.split("-")]:
            return found[0]
    return None


@pytest.mark.parametrize("name", CONNECTORS.names())
def test_a_page_lists_each_declared_key_and_no_other(name):
    page = page_of(name)
    assert page, f"docs/connectors/{name}.md is missing"
    rows = [row for kind, row in blocks(f"connectors/{page}") if kind == "row" and "Key" in row]
    listed = {key for row in rows for key in re.findall(r"\w+", row["Key"])} - {"or", "and"}
    sharing = [each for each in CONNECTORS.names() if page_of(each) == page]
    schemas = [json_schema(declared) for each in sharing for declared in declarations(each)]
    own = {key for declared in declarations(name) for key in json_schema(declared)["properties"]}
    parts = [part for schema in schemas for part in (schema, *schema.get("$defs", {}).values())]
    assert own - listed <= {"type"}
    assert listed - {key for part in parts for key in part.get("properties", ())} == set()


@pytest.mark.parametrize("page", ["mllp", "tcp", "astm", "channel-script-discard"])
def test_a_pages_examples_are_valid(page):
    texts = [text for kind, text in blocks(f"connectors/{page}") if kind == "yaml"]
    assert len(texts) == 2
    examples = [YAML(typ="safe").load(text) for text in texts]
    if page == "channel-script-discard":
        examples.reverse()
    for direction, example in zip(["source", "destination"], examples, strict=True):
        declared = getattr(CONNECTORS[example["type"]], direction)
        assert validate(declared, example).type == example["type"]
