"""Runs the examples on each format's help page.

A fenced block named after the format holds a message, and a `yaml` block before it its options.
The tables after it are headed `Path | Values`, or `Call | Path | Text | Then | Reads`.
"""

import json
import re

import pytest
from markdown_it import MarkdownIt
from ruamel.yaml import YAML

from quayline.formats import FORMATS
from tests.support.formats import configured
from tests.support.shared import ROOT

EDITS = {
    "setNode": lambda message, path, text: message.set_node(path, text),
    "setValue": lambda message, path, text: message.set_value(path, text),
    "addChild": lambda message, path, text: message.add_child(path, text),
    "insertBefore": lambda message, path, text: message.insert(path, text, after=False),
    "insertAfter": lambda message, path, text: message.insert(path, text, after=True),
    "removeFirstNode": lambda message, path, _: message.remove(path, every=False),
    "removeAllNodes": lambda message, path, _: message.remove(path, every=True),
}


def examples(name):
    """Each table row, with the message that it is about."""
    page = (ROOT / "docs" / "scripting" / f"node-paths-{name}.md").read_text()
    options, message, rows = {}, None, []
    in_table = False
    for token in MarkdownIt().enable("table").parse(page):
        if token.type == "fence" and token.info == "yaml":
            options = YAML(typ="safe").load(token.content).get("formatOptions", {})
        elif token.type == "fence" and token.info == name:
            reader = configured(name, options)
            message = reader.parse(reader.from_sample(token.content.removesuffix("\n")))
        elif token.type in ("table_open", "table_close"):
            in_table, rows = token.type == "table_open", []
        elif token.type == "tr_open":
            rows.append([])
        elif token.type == "inline" and in_table:
            rows[-1].append(re.sub(r"\A`|`\Z", "", token.content))
        elif token.type == "tr_close" and len(rows) > 1:
            yield message and message.copy(), dict(zip(rows[0], rows[-1], strict=True))


@pytest.mark.parametrize("name", FORMATS.names())
def test_every_example_gives_what_the_page_says(name):
    reads = edits = 0
    for message, row in examples(name):
        if "Values" in row:
            assert message.get_all_values(row["Path"]) == json.loads(row["Values"]), row
            reads += 1
        elif "Reads" in row:
            EDITS[row["Call"]](message, row["Path"], row["Text"])
            assert message.get_node(row["Then"]) == row["Reads"], row
            edits += 1
    assert reads > 0
    assert edits > 0
