"""Runs the examples on each format's help page.

A fenced block named after the format holds a message, and a `yaml` block before it its options.
The tables after it are headed `Path | Values`, or `Call | Path | Text | Then | Reads`.
"""

import json

import pytest
from ruamel.yaml import YAML

from quayline.formats import FORMATS
from tests.support.formats import configured
from tests.support.pages import blocks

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
    options, message = {}, None
    for kind, content in blocks(f"scripting/node-paths-{name}"):
        if kind == "yaml":
            options = YAML(typ="safe").load(content).get("formatOptions", {})
        elif kind == name:
            reader = configured(name, options)
            message = reader.parse(reader.from_sample(content.removesuffix("\n")))
        elif kind == "row":
            yield message and message.copy(), content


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
