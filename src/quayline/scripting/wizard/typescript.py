"""Writes the script API as TypeScript declarations, for an editor's completion and checks."""

from quayline.scripting.wizard.entries import Entry, EntryParameter, entries

_OPENING = """\
// What Quayline's scripts can use. Made by: quayline script types

/** Where text is wanted, a number or a boolean is written out, and null is empty. */
type AsText = string | number | boolean | bigint | null;

/** The message as it is now. A script may assign another. */
declare let message: Message;
/** The message as it arrived. It is read-only. */
declare const source: Message;
/** In a response script, the peer's reply. */
declare const response: Message;
/** In a preprocessor, the bytes as they arrived. */
declare const bytesIn: Uint8Array;
/** In a preprocessor, what to parse in their place. */
declare let bytesOut: Message | string | Uint8Array | number[];
"""
# What the prelude's conversions also take.
_ALSO_TAKES = {"string": "AsText", "string[]": "AsText[]", "Uint8Array": "Uint8Array | number[]"}


def declarations() -> str:
    methods: dict[str, list[str]] = {}
    for entry in entries():
        if entry.object:
            methods.setdefault(entry.object, []).append(_method(entry))
    blocks = [_OPENING]
    for owner, own in methods.items():
        head = "interface Message" if owner == "message" else f"declare const {owner}:"
        blocks.append(f"{head} {{\n{''.join(own)}}}{';' * (owner != 'message')}\n")
    return "\n".join(blocks)


def _method(entry: Entry) -> str:
    parameters = entry.parameters or []
    lines = [
        entry.description,
        *(f"@param {each.name} {each.description}" for each in parameters),
        "@example",
        *entry.example.splitlines(),
        f"// {entry.example_effect or entry.example_result}",
    ]
    comment = "".join(f"   * {line}\n".replace("*/", "*\\/") for line in lines)
    signature = f"{entry.method}({', '.join(map(_parameter, parameters))}): {entry.returns}"
    return f"  /**\n{comment}   */\n  {signature};\n"


def _parameter(parameter: EntryParameter) -> str:
    members = [_ALSO_TAKES.get(each, each) for each in parameter.type.split(" | ")]
    shown = " | ".join([*members, "undefined"] if "null" in members else members)
    if parameter.repeats:
        return f"...{parameter.name}: ({shown} | ({shown})[])[]"
    return f"{parameter.name}{'?' * parameter.optional}: {shown}"
