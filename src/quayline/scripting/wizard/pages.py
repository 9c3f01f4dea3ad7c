"""Writes the Code Wizard's help pages.

python -m quayline.scripting.wizard.pages docs/scripting
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from quayline.scripting.api import TOPICS
from quayline.scripting.wizard.entries import EXAMPLE_MESSAGE, Entry, entries

_MARK = "<!-- Made by python -m quayline.scripting.wizard.pages. Edit the declarations. -->"
_OPTIONS_PAGE = "api-start-up-options.md"
_INTRODUCTION = """\
Every function that [scripts](scripts.md) can call, with an example that the tests run.
`quayline script types` prints the same as a `.d.ts` file for an editor, and an assistant reads it
with `get_code_wizard_reference`.

`source`, `response` and parsed messages have the methods of `message`, except `discard` and
`error`. Where text is wanted, a number or a boolean is written out. A parameter with `?` may be
left out, and one with `...` may repeat. A surplus argument is an error.

The examples run in the channel `results`, on this message:"""
_NOTES = {
    "dates": "Patterns are described in [date formats](../expressions/date-formats.md).",
    "strings": (
        "These answer as Apache Commons Lang 3.12 does, so null or undefined is never an error. "
        "Lengths and positions count as JavaScript's do, and a cut through an emoji drops it."
    ),
}


def pages() -> dict[str, str]:
    """Each one's text, by its file name."""
    made, rows = {}, []
    for module, topic in TOPICS.items():
        name = f"api-{module.replace('_', '-')}.md"
        own = [each for each in entries() if each.topic == topic]
        opening = "Part of the [Code Wizard](api-index.md), which shows the examples' message."
        blocks = (block for each in own for block in _function(each))
        made[name] = _page(topic, f"{opening} {_NOTES.get(module, '')}".strip(), *blocks)
        rows.append([f"[{topic}]({name})", ", ".join(f"`{each.method}`" for each in own)])
    options = [each for each in entries() if each.option]
    rows.append([f"[Start-up options]({_OPTIONS_PAGE})", "Those of `quayline serve`"])
    message = "```hl7\n" + EXAMPLE_MESSAGE.replace("\r", "\n") + "```"
    made["api-index.md"] = _page(
        "The Code Wizard", _INTRODUCTION, message, _table("Page|Has", rows)
    )
    made[_OPTIONS_PAGE] = _page(
        "Start-up options",
        "The [Code Wizard](api-index.md) lists these under the kind `javaOption`, the name that "
        "clients know. The engine has no JVM.",
        _table(
            "Option|Meaning|Example",
            [[f"`{each.option}`", each.description, f"`{each.example}`"] for each in options],
        ),
    )
    return made


def _function(entry: Entry) -> Iterator[str]:
    yield f"## {entry.name}"
    yield f"`{entry.signature}`" + f" gives `{entry.returns}`" * (entry.returns != "void")
    yield f"**{entry.title}.** {entry.description}"
    rows = [
        [
            f"`{each.name}`",
            f"`{each.type}`",
            each.description + f"; by default `{each.default}`" * bool(each.default),
        ]
        for each in entry.parameters or ()
    ]
    if rows:
        yield _table("Parameter|Type|Meaning", rows)
    yield f"```js\n{entry.example}\n// {entry.example_effect or entry.example_result}\n```"


def _table(headings: str, rows: list[list[str]]) -> str:
    head, *body = (
        "| " + " | ".join(cell.replace("|", "\\|") for cell in row) + " |"
        for row in (headings.split("|"), *rows)
    )
    return "\n".join([head, "|---" * len(rows[0]) + "|", *body])


def _page(title: str, *blocks: str) -> str:
    return "\n\n".join([f"# {title}", *blocks, _MARK]) + "\n"


if __name__ == "__main__":
    for file_name, text in pages().items():
        Path(sys.argv[1], file_name).write_text(text, encoding="utf-8")
