"""`StringUtils`: the everyday functions of Apache Commons Lang 3, which take null calmly."""

import re
from collections.abc import Callable
from functools import wraps
from typing import Annotated, Any

from quayline.declarations import camel_case
from quayline.errors import InvalidError
from quayline.scripting import java_text
from quayline.scripting.declare import F, script_function
from quayline.scripting.java_text import CONTROLS_AND_SPACE, WHITESPACE, folded

Text = Annotated[str | None, "The text"]
Other = Annotated[str | None, "The text to compare it with"]
Others = Annotated[str | None, "The texts to compare it with"]
Part = Annotated[str | None, "The text to look for"]
Otherwise = Annotated[str | None, "What to give in its place"]
Characters = Annotated[str | None, "Each character to strip; by default white space"]
Separator = Annotated[str | None, "The separator"]
Separators = Annotated[str | None, "Each character that separates; by default white space"]
Length = Annotated[int, "How many characters"]
Padding = Annotated[str | None, "What to pad with"]


def _declared(title: str, arguments: str, result: Any) -> Callable[[F], F]:
    """The example is a call with these arguments. Positions count as they do in JavaScript."""

    def declare(run: F) -> F:
        @wraps(run)
        def in_java_units(*given: Any) -> Any:
            return java_text.in_characters(run(*map(java_text.in_units, given)))

        example = f"return StringUtils.{camel_case(run.__name__)}({arguments});"
        script_function("StringUtils", title, example=example, result=result)(in_java_units)
        return run

    return declare


@_declared("Check for blank text", "' '", True)
def is_blank(text: Text) -> bool:
    """Whether it is null, empty or only white space."""
    return not (text or "").strip(WHITESPACE)


@_declared("Check for more than blanks", "' a '", True)
def is_not_blank(text: Text) -> bool:
    """Whether it holds more than white space."""
    return not is_blank(text)


@_declared("Check for empty text", "' '", False)
def is_empty(text: Text) -> bool:
    """Whether it is null or empty."""
    return not text


@_declared("Check for any text", "' '", True)
def is_not_empty(text: Text) -> bool:
    """Whether it has any character, even a space."""
    return bool(text)


@_declared("Check for digits", "'36.8'", False)
def is_numeric(text: Text) -> bool:
    """Whether it has digits and nothing else: no sign and no decimal point."""
    return (text or "").isdecimal()


@_declared("Check for letters", "'Zoë'", True)
def is_alpha(text: Text) -> bool:
    """Whether it has letters and nothing else."""
    return (text or "").isalpha()


@_declared("Check for letters and digits", "'4W-12'", False)
def is_alphanumeric(text: Text) -> bool:
    """Whether it has letters or digits, and nothing else."""
    return bool(text) and all(each.isalpha() or each.isdecimal() for each in text or "")


@_declared("Compare", "'F', 'f'", False)
def equals(text: Text, other: Other) -> bool:
    """Whether the two are the same. Null equals only null."""
    return text == other


@_declared("Compare without case", "'F', 'f'", True)
def equals_ignore_case(text: Text, other: Other) -> bool:
    """Whether the two are the same but for letter case."""
    return (text and folded(text)) == (other and folded(other))


@_declared("Compare with several", "'A08', 'A01', 'A08'", True)
def equals_any(text: Text, *others: Others) -> bool:
    """Whether it is the same as any of the others."""
    return text in others


@_declared("Compare with several, without case", "'y', 'Y', 'YES'", True)
def equals_any_ignore_case(text: Text, *others: Others) -> bool:
    """Whether it is the same as any of the others but for letter case."""
    return any(equals_ignore_case(text, other) for other in others)


@_declared("Look for text", "'4W-412', 'W-'", True)
def contains(text: Text, part: Part) -> bool:
    """Whether the part is in it. False if either is null."""
    return text is not None and part is not None and part in text


@_declared("Look for text without case", "'Stat order', 'STAT'", True)
def contains_ignore_case(text: Text, part: Part) -> bool:
    """Whether the part is in it, in any letter case."""
    return contains(text and folded(text), part and folded(part))


@_declared("Check the start", "'ZPD', 'Z'", True)
def starts_with(text: Text, part: Part) -> bool:
    """Whether it starts with the part. Null starts only with null."""
    return text == part if text is None or part is None else text.startswith(part)


@_declared("Check the start without case", "'Test patient', 'TEST'", True)
def starts_with_ignore_case(text: Text, part: Part) -> bool:
    """Whether it starts with the part, in any letter case."""
    return starts_with(text and folded(text), part and folded(part))


@_declared("Check for several starts", "'ORU^R01', 'ORM', 'ORU'", True)
def starts_with_any(text: Text, *parts: Part) -> bool:
    """Whether it starts with any of the parts. False if it is empty."""
    return bool(text) and any(starts_with(text, part) for part in parts)


@_declared("Check the end", "'scan.pdf', '.pdf'", True)
def ends_with(text: Text, part: Part) -> bool:
    """Whether it ends with the part. Null ends only with null."""
    return text == part if text is None or part is None else text.endswith(part)


@_declared("Check the end without case", "'SCAN.PDF', '.pdf'", True)
def ends_with_ignore_case(text: Text, part: Part) -> bool:
    """Whether it ends with the part, in any letter case."""
    return ends_with(text and folded(text), part and folded(part))


@_declared("Find text", "'4W-412-B', '-'", 2)
def index_of(text: Text, part: Part, start: Annotated[int, "Where to begin, from 0"] = 0) -> int:
    """Where the part first stands, from 0, or else -1."""
    if text is None or part is None:
        return -1
    return text.find(part, min(max(start, 0), len(text)))


@_declared("Find text from the end", "'4W-412-B', '-'", 6)
def last_index_of(text: Text, part: Part) -> int:
    """Where the part last stands, from 0, or else -1."""
    return -1 if text is None or part is None else text.rfind(part)


@_declared("Count matches", "'4W-412-B', '-'", 2)
def count_matches(text: Text, part: Part) -> int:
    """How often the part stands in it, without overlaps."""
    return text.count(part) if text and part else 0


@_declared("Measure text", "null", 0)
def length(text: Text) -> int:
    """Its length, or 0 for null."""
    return len(text or "")


@_declared("Replace null", "null, 'U'", "U")
def default_string(text: Text, otherwise: Otherwise = "") -> str | None:
    """The text, unless it is null."""
    return otherwise if text is None else text


@_declared("Replace empty text", "'', 'U'", "U")
def default_if_empty(text: Text, otherwise: Otherwise) -> str | None:
    """The text, unless it is null or empty."""
    return text or otherwise


@_declared("Replace blank text", "' ', 'U'", "U")
def default_if_blank(text: Text, otherwise: Otherwise) -> str | None:
    """The text, unless it is null, empty or only white space."""
    return otherwise if is_blank(text) else text


@_declared("Trim", "' 4W '", "4W")
def trim(text: Text) -> str | None:
    """Without spaces and control characters at either end."""
    return text and text.strip(CONTROLS_AND_SPACE)


@_declared("Trim, with empty text for null", "null", "")
def trim_to_empty(text: Text) -> str:
    """As trim, but null becomes empty."""
    return trim(text) or ""


@_declared("Trim, with null for empty text", "' '", None)
def trim_to_null(text: Text) -> str | None:
    """As trim, but null if nothing is left."""
    return trim(text) or None


@_declared("Strip both ends", "'[4W]', '[]'", "4W")
def strip(text: Text, characters: Characters = None) -> str | None:
    """Without any of the characters at either end."""
    return strip_end(strip_start(text, characters), characters)


@_declared("Strip the start", "'000700', '0'", "700")
def strip_start(text: Text, characters: Characters = None) -> str | None:
    """Without any of the characters at its start."""
    return text and text.lstrip(WHITESPACE if characters is None else characters)


@_declared("Strip the end", "'Doe^Jo^^', '^'", "Doe^Jo")
def strip_end(text: Text, characters: Characters = None) -> str | None:
    """Without any of the characters at its end."""
    return text and text.rstrip(WHITESPACE if characters is None else characters)


@_declared("Delete white space", "'K1A 0B1'", "K1A0B1")
def delete_whitespace(text: Text) -> str | None:
    """Without any white space."""
    return replace_chars(text, WHITESPACE, "")


@_declared("Tidy white space", "' Mary   Ann '", "Mary Ann")
def normalize_space(text: Text) -> str | None:
    """Trimmed, and with one space for each run of white space."""
    return text and trim(" ".join(split(text) or ()).replace("\xa0", " "))


@_declared("Keep the digits", "'(555) 010-4477'", "5550104477")
def get_digits(text: Text) -> str | None:
    """Only its digits."""
    return text and "".join(filter(str.isdecimal, text))


@_declared("Upper case", "'Zoë'", "ZOË")
def upper_case(text: Text) -> str | None:
    """In capitals."""
    return text and text.upper()


@_declared("Lower case", "'ZOË'", "zoë")
def lower_case(text: Text) -> str | None:
    """In small letters."""
    return text and text.lower()


@_declared("Capitalize", "'mcKay'", "McKay")
def capitalize(text: Text) -> str | None:
    """With a capital first letter. The others stay as they are."""
    return text and java_text.one_for_one(text[0], text[0].title()) + text[1:]


@_declared("Take the start", "'20260314101500', 8", "20260314")
def left(text: Text, length: Length) -> str | None:
    """Its first characters, or as many as it has."""
    return text and text[: max(length, 0)]


@_declared("Take the end", "'5550104477', 4", "4477")
def right(text: Text, length: Length) -> str | None:
    """Its last characters, or as many as it has."""
    return text and text[max(len(text) - length, 0) :]


@_declared("Take the middle", "'20260314', 4, 2", "03")
def mid(
    text: Text, start: Annotated[int, "The first position, from 0"], length: Length
) -> str | None:
    """Some characters from a position on."""
    return text and left(text[max(start, 0) :], length)


@_declared("Take a part", "'20260314', 4, -2", "03")
def substring(
    text: Text,
    start: Annotated[int, "The first position, from 0"],
    end: Annotated[int | None, "The position after the last; by default the end"] = None,
) -> str | None:
    """The part between two positions. A negative one counts from the end."""
    return text and text[start:end]


@_declared("Take what is before", "'4W-412-B', '-'", "4W")
def substring_before(text: Text, separator: Separator) -> str | None:
    """What stands before the first separator, or all of it if there is none."""
    return text if not text or separator is None else separator and text.partition(separator)[0]


@_declared("Take what is after", "'4W-412-B', '-'", "412-B")
def substring_after(text: Text, separator: Separator) -> str | None:
    """What follows the first separator, or empty text if there is none."""
    if not text or separator == "":
        return text
    return text.partition(separator)[2] if separator else ""


@_declared("Take what is before the last", "'4W-412-B', '-'", "4W-412")
def substring_before_last(text: Text, separator: Separator) -> str | None:
    """What stands before the last separator, or all of it if there is none."""
    return text.rsplit(separator, 1)[0] if text and separator else text


@_declared("Take what is after the last", "'4W-412-B', '-'", "B")
def substring_after_last(text: Text, separator: Separator) -> str | None:
    """What follows the last separator, or empty text if there is none."""
    return text and (text.rpartition(separator)[2] if separator and separator in text else "")


@_declared("Take what is between", "'Glucose (fasting)', '(', ')'", "fasting")
def substring_between(
    text: Text,
    opening: Annotated[str | None, "What stands before it"],
    closing: Annotated[str | None, "What follows it; by default the same"] = None,
) -> str | None:
    """What stands between the first opening and the next closing, or else null."""
    if text is None or opening is None or opening not in text:
        return None
    start = text.index(opening) + len(opening)
    end = text.find(opening if closing is None else closing, start)
    return None if end < 0 else text[start:end]


@_declared("Shorten", "'Comprehensive panel', 10", "Compreh...")
def abbreviate(text: Text, length: Annotated[int, "The most characters, from 4"]) -> str | None:
    """Cut to a length, with three dots if anything was left out."""
    if text and length < 4:
        raise InvalidError("the length leaves no room for three dots", remedy="give 4 or more")
    return text[: length - 3] + "..." if text and len(text) > length else text


@_declared("Pad the start", "'7', 4, '0'", "0007")
def left_pad(text: Text, length: Length, padding: Padding = " ") -> str | None:
    """Padded at its start up to a length. Longer text stays whole."""
    return None if text is None else _filling(length - len(text), padding) + text


@_declared("Pad the end", "'7', 4", "7   ")
def right_pad(text: Text, length: Length, padding: Padding = " ") -> str | None:
    """Padded at its end up to a length. Longer text stays whole."""
    return None if text is None else text + _filling(length - len(text), padding)


def _filling(length: int, padding: str | None) -> str:
    padding = padding or " "
    return (padding * (length // len(padding) + 1))[: max(length, 0)]


@_declared("Repeat", "'^', 3", "^^^")
def repeat(text: Text, times: Annotated[int, "How often"]) -> str | None:
    """The text, several times over."""
    return text and text * times


@_declared("Replace text", "'4W-412-B', '-', '^'", "4W^412^B")
def replace(
    text: Text,
    part: Part,
    replacement: Otherwise,
    most: Annotated[int, "How many to replace; -1 for all"] = -1,
) -> str | None:
    """With each match replaced. The part is plain text, and no pattern."""
    return (
        text.replace(part, replacement, most) if text and part and replacement is not None else text
    )


@_declared("Replace characters", "'(555) 010', ' ()', '-'", "555-010")
def replace_chars(
    text: Text,
    characters: Annotated[str | None, "Each character to replace"],
    replacements: Annotated[str | None, "What each becomes, in order; the rest are deleted"],
) -> str | None:
    """With characters replaced or deleted, one for one."""
    pairs = reversed(list(enumerate(characters or "")))
    return text and text.translate(
        {ord(each): (replacements or "")[at : at + 1] for at, each in pairs}
    )


@_declared("Remove text", "'555-010-4477', '-'", "5550104477")
def remove(text: Text, part: Part) -> str | None:
    """Without any match of the part."""
    return replace(text, part, "")


@_declared("Remove a prefix", "'MRN7', 'MRN'", "7")
def remove_start(text: Text, part: Part) -> str | None:
    """Without the part, if it starts with it."""
    return text and text.removeprefix(part or "")


@_declared("Remove a suffix", "'scan.pdf', '.pdf'", "scan")
def remove_end(text: Text, part: Part) -> str | None:
    """Without the part, if it ends with it."""
    return text and text.removesuffix(part or "")


@_declared("Split", "'Doe, Jo', ', '", ["Doe", "Jo"])
def split(text: Text, separators: Separators = None) -> list[str] | None:
    """Its parts, without the empty ones."""
    parts = split_preserve_all_tokens(text, separators)
    return parts and [each for each in parts if each]


@_declared("Split, keeping empty parts", "'Doe^^Jo', '^'", ["Doe", "", "Jo"])
def split_preserve_all_tokens(text: Text, separators: Separators = None) -> list[str] | None:
    """Its parts, empty ones too, so that each keeps its position."""
    if not text:
        return None if text is None else []
    separators = WHITESPACE if separators is None else separators
    return re.split(f"[{re.escape(separators)}]", text) if separators else [text]


@_declared("Join", "['Doe', null, 'Jo'], '^'", "Doe^^Jo")
def join(
    parts: Annotated[list[str] | None, "The texts"], separator: Separator = None
) -> str | None:
    """The texts as one. A null among them counts as empty."""
    return None if parts is None else (separator or "").join(parts)
