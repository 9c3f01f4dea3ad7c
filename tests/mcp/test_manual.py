"""The manual's lists of tools and commands are the product's own."""

import re

import typer

from quayline.cli import app
from tests.support.pages import blocks
from tests.support.tool_cases import CASES


def rows(page, column):
    return [row for kind, row in blocks(page) if kind == "row" and row.get(column)]


def commands_of(group, above=()):
    for name, each in group.commands.items():
        is_group = hasattr(each, "commands")
        yield from commands_of(each, [*above, name]) if is_group else [" ".join([*above, name])]


def test_the_manual_lists_every_tool(assistant):
    listed = {row["Tool"] for row in rows("mcp/tools", "Tool")}
    assert listed == {tool.name for tool in assistant.tools()}


def test_the_manual_gives_the_access_and_right_that_the_rights_matrix_finds():
    needs = {(case.tool, case.needs.replace(" ", ", ")) for case in CASES}
    stated = {(it["Tool"], it["Access, right"]) for it in rows("mcp/tools", "Access, right")}
    assert {(tool, need) for tool, need in stated if tool} <= needs


def test_the_manual_lists_every_command():
    cells = (row["Command"] for row in rows("command-line", "Command"))
    usages = (usage for cell in cells for usage in cell.split("`, `"))
    listed = {re.match(r"[a-z-]+( [a-z][a-z-]*)?", usage)[0] for usage in usages}
    assert listed == set(commands_of(typer.main.get_command(app)))
