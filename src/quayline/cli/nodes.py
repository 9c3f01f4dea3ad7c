"""`node`: reads and changes a message file by node path, with no engine."""

import json
import re
import sys
from pathlib import Path
from typing import Annotated, Any

import typer

from quayline.cli.output import read_file
from quayline.errors import InvalidError, ParseError
from quayline.formats import FORMATS, Format

app = typer.Typer()
node = typer.Typer(no_args_is_help=True, help="Read or change a message file. Needs no engine.")
app.add_typer(node, name="node")

File = Annotated[Path, typer.Argument(help="The message, or - for standard input.")]
NodePath = Annotated[str, typer.Argument(metavar="PATH", help="A node path, such as PID-5.1.")]
FormatName = Annotated[str | None, typer.Option("--format", help="Else the file shows it.")]
Options = Annotated[
    list[str] | None,
    typer.Option(
        "--option", metavar="KEY=VALUE", help="One of formatOptions, such as encoding=latin-1."
    ),
]

_OTHER_EXTENSIONS = {"tsv": "csv", "ndjson": "json", "jsonl": "json", "cda": "xml", "er7": "hl7"}
_EXTENSIONS = {"dcm": "dicom", "txt": "text", "bin": "binary", **_OTHER_EXTENSIONS}
_OPENING = re.compile(
    rb"(?:\xef\xbb\xbf)?[\s\x05]*(?:"
    rb"(?P<hl7>(?:MSH|FHS|BHS)[^\w\s])|(?P<x12>ISA[^\w\s])|(?P<edifact>UN[ABH][^\w\s])"
    rb"|(?P<astm>(?:\x02\d)?H[^\w\s]{4})|(?P<xml><\?xml)|(?P<dicom>(?s:.{128})DICM))"
)


def format_for(
    file: Path, start: bytes, name: str | None, options: list[str] | None
) -> Format[Any]:
    """The named format, else the one whose header the file opens with, else its extension's."""
    extension = file.suffix.lower().removeprefix(".")
    by_extension = extension if extension in FORMATS.names() else _EXTENSIONS.get(extension)
    opening = _OPENING.match(start) if by_extension in (None, "text", "binary") else None
    found = name or (opening and opening.lastgroup) or by_extension
    if not found:
        remedy = f"give --format, one of: {', '.join(FORMATS.names())}"
        raise InvalidError("the file's format is not clear", place=str(file), remedy=remedy)
    chosen = FORMATS[found.lower()]
    if not options:
        return chosen()
    from quayline.validation import validate  # late: pydantic is most of this command's time

    pairs = (option.partition("=") for option in options)
    given = {key.strip(): _option_value(value) for key, _, value in pairs}
    return chosen(validate(chosen.options_type, given, place="--option"))


def _option_value(text: str) -> Any:
    try:
        return json.loads(text) if text.startswith(("[", "{")) else text
    except ValueError:
        return text


@node.command()
def get(file: File, path: NodePath, format_name: FormatName = None, option: Options = None) -> None:
    """Print the matching values, decoded, as a JSON list. A batch gives every message's."""
    data = read_file(file)
    message_format = format_for(file, data[:256], format_name, option)
    message_format.check_path(path)
    try:
        values = message_format.read_all(data, path)
    except ParseError as error:
        raise error.within(str(file)) from None
    sys.stdout.buffer.write(json.dumps(values, ensure_ascii=False).encode() + b"\n")


@node.command("set", context_settings={"ignore_unknown_options": True})  # a value may be -5
def set_value(
    file: File,
    path: NodePath,
    value: Annotated[str, typer.Argument(help="Plain text. It is escaped as the format needs.")],
    format_name: FormatName = None,
    option: Options = None,
) -> None:
    """Set the first match. The whole changed message goes to standard output."""
    data = read_file(file)
    try:
        message = format_for(file, data[:256], format_name, option).parse(data)
    except ParseError as error:
        raise error.within(str(file)) from None
    message.set_value(path, value)
    sys.stdout.buffer.write(message.to_bytes())
